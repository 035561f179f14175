#include "sim/domains/quantities.h"
