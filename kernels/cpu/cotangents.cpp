#include "kernels/acer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/cotangents.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/cotangents-inl.h"

ACERLAB_LANES_BEGIN

/// No store can reach a copy of the op, so its strides stay in registers.
HWY_FLATTEN void cotangents_with_tables(const AcerCotangents op) {
  static_assert((4 + kMaxPayloadSlots) * kPayloadSamples <= 3 << kMaxExactSlots);
  alignas(64) std::array<float, 3 << kMaxExactSlots> tables;  // NOLINT(*-member-init): written before read
  acer_cotangents(op, tables.data());
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(AcerCotangents, cotangents_with_tables)
