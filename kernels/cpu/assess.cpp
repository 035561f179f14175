#include "kernels/acer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/assess.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/assess-inl.h"

ACERLAB_ON_CPU(AssessTurns, assess_turns)
