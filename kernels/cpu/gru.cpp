#include "kernels/gru.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/gru.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/softmax-inl.h"

#include "kernels/rows/gru-inl.h"

ACERLAB_ON_CPU(GruForward, gru_forward)
ACERLAB_ON_CPU(GruBackward, gru_backward)
