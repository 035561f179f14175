#include "sim/domains/table.h"
