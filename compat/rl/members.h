#include "rl/per_learner.h"
