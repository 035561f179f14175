#include "sim/language/words.h"
#include "sim/simulator.h"
