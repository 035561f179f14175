#include "tests/engine/softplus/softplus.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "tests/engine/softplus/softplus.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "tests/engine/softplus/softplus-inl.h"

ACERLAB_ON_CPU(Softplus, softplus)
