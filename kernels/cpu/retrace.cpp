#include "kernels/acer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/retrace.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/retrace-inl.h"

ACERLAB_ON_CPU(RetraceTargets, retrace_targets)
