#include "sim/language/sentences.h"
#include "sim/simulator.h"
