#include "sim/model/goal_list.h"
