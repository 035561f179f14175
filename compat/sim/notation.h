#include "sim/language/notation.h"
#include "sim/simulator.h"
