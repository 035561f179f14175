#include "kernels/acer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/trust.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/trust-inl.h"

ACERLAB_ON_CPU(TrustScale, trust_scales)
