#include "sim/domains/restaurants.h"
