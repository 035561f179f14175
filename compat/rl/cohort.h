#include "rl/learner_group.h"
