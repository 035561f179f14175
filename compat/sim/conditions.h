#include "sim/model/conditions.h"
#include "sim/simulator.h"
