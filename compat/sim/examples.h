#include "sim/language/examples.h"
