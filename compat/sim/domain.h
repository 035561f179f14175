#include "sim/domains/domain.h"
