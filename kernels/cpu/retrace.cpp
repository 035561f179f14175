// Episodes are too short for wide SIMD to pay, so this is built only for the baseline instruction set.
#include "kernels/acer.h"
#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/retrace-inl.h"

void acerlab::kernels::RetraceTargets::on_cpu() const { HWY_STATIC_DISPATCH(retrace_targets)(*this); }
