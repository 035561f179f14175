// Building blocks of the CPU's matrix products. A *panel* is a range of columns a few SIMD vectors wide, and
// a *strip* is one row of a panel, held in registers. Highway includes this file once per instruction set.
#if defined(ACERLAB_STRIP_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACERLAB_STRIP_INL_H
#undef ACERLAB_STRIP_INL_H
#else
#define ACERLAB_STRIP_INL_H
#endif

#include "kernels/cpu/lanes-inl.h"

ACERLAB_LANES_BEGIN

/// The number of vector registers used as accumulators; the rest hold operands.
inline constexpr int kSums = kLanes == 16 ? 24 : 12;
/// The most vectors per strip in a loop that holds only one strip.
inline constexpr int kSparseVectors = kLanes == 1 ? 4 : 9;

/// Pins an address in a register. The compiler would otherwise recompute it at each use.
HWY_INLINE const float* held(const float* address) {
  asm("" : "+r"(address));
  return address;
}

/// Accesses a strip's last vector without a mask, when it is full. A partial one is accessed through a Chunk.
struct Whole {
  HWY_INLINE static Floats load_part(const float* row) { return hn::LoadU(FloatTag(), row); }
  HWY_INLINE static void store(float* row, Floats values) { hn::StoreU(values.raw, FloatTag(), row); }
};

/// Only the last vector of a strip may extend past the edge of the matrix.
template <int kVectors>
struct Strip {
  template <class Tail = Whole>
  HWY_INLINE static Strip load(const float* row, const Tail& tail = {}) {
    Strip strip;
#pragma GCC unroll 16
    for (int i = 0; i < kVectors - 1; ++i) strip.parts[i] = hn::LoadU(FloatTag(), row + i * kLanes);
    strip.parts[kVectors - 1] = tail.load_part(row + (kVectors - 1) * kLanes);
    return strip;
  }

  HWY_INLINE void store(float* row, const auto& tail) const {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors - 1; ++i) hn::StoreU(parts[i].raw, FloatTag(), row + i * kLanes);
    tail.store(row + (kVectors - 1) * kLanes, parts[kVectors - 1]);
  }
  HWY_INLINE void add(Floats factor, const Strip& other) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) parts[i] = hn::MulAdd(factor.raw, other.parts[i].raw, parts[i].raw);
  }

  HWY_INLINE void rectify() {
#pragma GCC unroll 16
    for (Floats& part : parts) part = relu(part);
  }
  HWY_INLINE void keep_where_positive(const Strip& gate) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) parts[i] = select(gate.parts[i] > 0, parts[i], 0);
  }

  HWY_INLINE static Strip begin(const auto& product, int row, int col, const auto& tail) {
    return product.start ? load(product.start.at(row) + col, tail) : Strip();
  }
  HWY_INLINE void finish(const auto& product, int row, int col, const auto& tail) {
    if (product.relu) rectify();
    if (product.gate) keep_where_positive(load(product.gate.at(row) + col, tail));
    store(product.out.at(row) + col, tail);
  }

  std::array<Floats, kVectors> parts;
};

/// Calls `Panel<vectors>::run(args...)`, for 1 to kMost vectors.
template <template <int> class Panel, int kMost, class... Args>
HWY_INLINE void run_panel(int vectors, const Args&... args) {
  if constexpr (kMost > 1) {
    if (vectors < kMost) return run_panel<Panel, kMost - 1>(vectors, args...);
  }
  Panel<kMost>::run(args...);
}

/// Splits the columns into panels of nearly equal width, at most kMost vectors each.
template <template <int> class Panel, int kMost, class... Args>
HWY_INLINE void for_each_panel(int cols, const Args&... args) {
  int col = 0;
  for (int panels = ceil_div(cols, kMost * kLanes); panels > 0; --panels) {
    const int vectors = ceil_div(cols - col, panels * kLanes);
    run_panel<Panel, kMost>(vectors, args..., col, cols - col - (vectors - 1) * kLanes);
    col += vectors * kLanes;
  }
}

ACERLAB_LANES_END

#endif
