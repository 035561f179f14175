#include "sim/model/model.h"
#include "sim/simulator.h"
