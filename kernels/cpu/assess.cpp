#include "kernels/acer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/assess.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/assess-inl.h"

ACERLAB_LANES_BEGIN

/// Takes the op by value: stores cannot alias a local copy, so the compiler keeps its strides in registers.
HWY_FLATTEN void assess_a_copy(const AssessTurns op) { assess_turns(op); }

ACERLAB_LANES_END

ACERLAB_ON_CPU(AssessTurns, assess_a_copy)
