#include "kernels/acer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cotangents.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/cotangents-inl.h"

ACERLAB_LANES_BEGIN

/// Takes the op by value: stores cannot alias a local copy, so the compiler keeps its strides in registers.
template <class Payloads>
HWY_NOINLINE HWY_FLATTEN void cotangents_of_a_copy(const AcerCotangents op) {
  alignas(64) std::array<float, 3 << kMaxExactSlots> workspace;  // NOLINT(*-member-init): written before read
  acer_cotangents<Payloads>(op, workspace.data());
}

void all_cotangents(const AcerCotangents& op) {
  op.space.samples > 0 ? cotangents_of_a_copy<PayloadSamples>(op) : cotangents_of_a_copy<PayloadTable>(op);
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(AcerCotangents, all_cotangents)
