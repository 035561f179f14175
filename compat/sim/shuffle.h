#include "sim/domains/shuffle.h"
