#include "sim/model/vocabulary.h"
