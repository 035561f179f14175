#include "kernels/diagnostics.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/diagnostics.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/diagnostics-inl.h"

ACERLAB_ON_CPU(AddDiagnostics, add_diagnostics)
