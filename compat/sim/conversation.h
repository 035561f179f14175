#include "sim/language/conversation.h"
#include "sim/simulator.h"
