#include "sim/domains/text.h"
