#include "sim/model/spaces.h"
