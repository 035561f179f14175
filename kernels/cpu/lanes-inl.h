// The CPU implementation of the lanes of kernels/rows/README.md: the elements of one Highway SIMD vector.
// Highway includes this file once per instruction set, hence the toggling include guard.
#if defined(ACERLAB_LANES_INL_H) == defined(HWY_TARGET_TOGGLE)
#ifdef ACERLAB_LANES_INL_H
#undef ACERLAB_LANES_INL_H
#else
#define ACERLAB_LANES_INL_H
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <cstdint>
#include <cstring>

#define ACERLAB_LANES HWY_INLINE
#define ACERLAB_UNROLL _Pragma("GCC unroll 8")
#define ACERLAB_LANES_BEGIN \
  HWY_BEFORE_NAMESPACE();   \
  namespace acerlab::kernels::HWY_NAMESPACE {
#define ACERLAB_LANES_END \
  }                       \
  HWY_AFTER_NAMESPACE();

ACERLAB_LANES_BEGIN

namespace hn = hwy::HWY_NAMESPACE;
using FloatTag = hn::ScalableTag<float>;
using IntTag = hn::ScalableTag<std::int32_t>;
inline constexpr int kLanes = static_cast<int>(hn::MaxLanes(FloatTag()));

struct Floats {
  Floats() = default;
  // NOLINTBEGIN(google-explicit-constructor): a number stands for itself in every lane, as on the GPU
  HWY_INLINE Floats(float value) : raw(hn::Set(FloatTag(), value)) {}
  HWY_INLINE Floats(hn::Vec<FloatTag> vector) : raw(vector) {}
  // NOLINTEND(google-explicit-constructor)
  hn::Vec<FloatTag> raw;
};

struct Flags {
  hn::Mask<FloatTag> raw;
};

HWY_INLINE Floats operator+(Floats a, Floats b) { return hn::Add(a.raw, b.raw); }
HWY_INLINE Floats operator-(Floats a, Floats b) { return hn::Sub(a.raw, b.raw); }
HWY_INLINE Floats operator*(Floats a, Floats b) { return hn::Mul(a.raw, b.raw); }
HWY_INLINE Floats operator/(Floats a, Floats b) { return hn::Div(a.raw, b.raw); }
HWY_INLINE Floats operator-(Floats a) { return hn::Neg(a.raw); }
HWY_INLINE void operator+=(Floats& a, Floats b) { a = a + b; }
HWY_INLINE void operator*=(Floats& a, Floats b) { a = a * b; }
HWY_INLINE Flags operator<(Floats a, Floats b) { return {hn::Lt(a.raw, b.raw)}; }
HWY_INLINE Flags operator>(Floats a, Floats b) { return b < a; }
HWY_INLINE Flags operator<=(Floats a, Floats b) { return {hn::Le(a.raw, b.raw)}; }
HWY_INLINE Flags operator==(Floats a, Floats b) { return {hn::Eq(a.raw, b.raw)}; }
HWY_INLINE Flags operator&&(Flags a, Flags b) { return {hn::And(a.raw, b.raw)}; }
HWY_INLINE Flags operator!(Flags a) { return {hn::Not(a.raw)}; }

HWY_INLINE Floats select(Flags where, Floats yes, Floats no) {
  return hn::IfThenElse(where.raw, yes.raw, no.raw);
}
HWY_INLINE Floats max(Floats a, Floats b) { return hn::Max(a.raw, b.raw); }
HWY_INLINE Floats min(Floats a, Floats b) { return hn::Min(a.raw, b.raw); }
HWY_INLINE Floats abs(Floats x) { return hn::Abs(x.raw); }
HWY_INLINE Floats floor(Floats x) { return hn::Floor(x.raw); }
HWY_INLINE Floats sqrt(Floats x) { return hn::Sqrt(x.raw); }
/// Propagates NaN, so that a fault stays visible.
HWY_INLINE Floats relu(Floats x) { return select(x < 0, 0, x); }

/// Splits exp(x) into 2^n and the rest, which is within 2 ulp. `rounded` has n + `bias` in its lowest bits.
struct Exponential {
  HWY_INLINE Exponential(Floats x, float bias) {
    constexpr float kLog2E = 1.44269504F, kLn2High = 0.693359375F, kLn2Low = -2.12194440e-4F;
    const float rounder = 0x1.8p23F + bias;
    const auto fma = [](Floats a, Floats b, Floats c)
                         HWY_ATTR { return Floats(hn::MulAdd(a.raw, b.raw, c.raw)); };
    rounded = fma(x, kLog2E, rounder);
    const Floats n = rounded - rounder;
    const Floats r = fma(n, -kLn2Low, fma(n, -kLn2High, x)), r2 = r * r;
    const Floats tail =
        fma(fma(fma(r, 1.F / 5040, 1.F / 720), r2, fma(r, 1.F / 120, 1.F / 24)), r2, fma(r, 1.F / 6, 0.5F));
    rest = fma(tail, r2, r) + 1;
  }
  /// Returns the lowest bits of `rounded` as the exponent field of a float.
  HWY_INLINE hn::Vec<IntTag> exponent() const {
    return hn::ShiftLeft<23>(hn::BitCast(IntTag(), rounded.raw));
  }

  Floats rounded, rest;
};

/// Computes exp(x) for x ≤ 0, and gives 0 for x below −87.
HWY_INLINE Floats exp_below_zero(Floats x) {
  const Exponential parts(x, 127);
  return select(x < -87, 0, parts.rest * Floats(hn::BitCast(FloatTag(), parts.exponent())));
}
/// Results below the smallest normal number are 0, as they are anyway while denormals are flushed.
HWY_INLINE Floats exp(Floats x) {
  constexpr float kOverflow = 88.72283F, kUnderflow = -87.3365F;
  const Exponential parts(x, 0);
  const Floats scaled =
      hn::BitCast(FloatTag(), hn::Add(hn::BitCast(IntTag(), parts.rest.raw), parts.exponent()));
  return select(x < kUnderflow, 0, select(x <= kOverflow, scaled, x * HUGE_VALF));
}
// Highway's log is valid only on a limited range, so this adds IEEE's edge cases.
HWY_INLINE Floats log(Floats x) {
  const Floats edge = select(x == 0, -HUGE_VALF, select(x < 0, NAN, x));
  return select(x > 0 && x < HUGE_VALF, hn::Log(FloatTag(), x.raw), edge);
}
/// Highway has no pow, so this calls std::pow for each lane.
HWY_INLINE Floats power(Floats x, Floats exponent) {
  std::array<float, kLanes> bases{}, exponents{};
  hn::StoreU(x.raw, FloatTag(), bases.data());
  hn::StoreU(exponent.raw, FloatTag(), exponents.data());
  for (int i = 0; i < kLanes; ++i) bases[i] = std::pow(bases[i], exponents[i]);
  return hn::LoadU(FloatTag(), bases.data());
}
HWY_INLINE Floats tanh(Floats x) { return select(x == x, hn::Tanh(FloatTag(), x.raw), x); }  // NOLINT

HWY_INLINE float sum(Floats x) { return hn::GetLane(hn::SumOfLanes(FloatTag(), x.raw)); }
HWY_INLINE float largest(Floats x) { return hn::GetLane(hn::MaxOfLanes(FloatTag(), x.raw)); }
HWY_INLINE float last_lane(Floats x) { return hn::GetLane(hn::Reverse(FloatTag(), x.raw)); }

/// Returns a bit mask in which bit i is the flag of lane i.
HWY_INLINE std::uint32_t lanes_where(Flags flags) {
  std::array<std::uint8_t, 8> bytes{};
  hn::StoreMaskBits(FloatTag(), flags.raw, bytes.data());
  return kLanes > 8 ? bytes[0] | bytes[1] << 8U : bytes[0];
}

/// Moves lane i − by to lane i, and sets the first `by` lanes to `fill`.
HWY_INLINE Floats shift_up(Floats x, int by, float fill) {
  const auto from = hn::IndicesFromVec(FloatTag(), hn::Max(hn::Iota(IntTag(), -by), hn::Zero(IntTag())));
  return select({hn::FirstN(FloatTag(), by)}, fill, hn::TableLookupLanes(x.raw, from));
}

/// Returns whether this lane should store a result that all lanes share. One CPU thread runs all the lanes.
HWY_INLINE constexpr bool leads() { return true; }
/// Makes each lane's stores visible to the other lanes.
HWY_INLINE void sync_lanes() {}

/// Maps the lanes to consecutive elements of a row of `size`, from `start`. It accesses nothing past the row.
class Chunk {
 public:
  HWY_INLINE Chunk(int start, int size) : start_(start), size_(size) {}

  /// The lanes cover the indices [first, last).
  HWY_INLINE int first() const { return start_; }
  HWY_INLINE int last() const { return start_ + count(); }

  HWY_INLINE Flags inside() const {
    return {whole() ? hn::FirstN(FloatTag(), kLanes) : hn::FirstN(FloatTag(), count())};
  }
  HWY_INLINE Floats index() const { return hn::ConvertTo(FloatTag(), indices()); }
  HWY_INLINE Flags is(int index) const { return as_flags(hn::Eq(indices(), hn::Set(IntTag(), index))); }
  /// Returns whether this bit of each lane's index is set.
  HWY_INLINE Flags bit(int bit) const {
    return as_flags(hn::TestBit(indices(), hn::Set(IntTag(), 1 << bit)));
  }

  /// Returns whether each lane's index is in the bit set.
  HWY_INLINE Flags among(std::uint64_t set) const {
    const auto own_bit = hn::Shl(hn::Set(IntTag(), 1), hn::Iota(IntTag(), 0));
    return as_flags(hn::TestBit(hn::Set(IntTag(), static_cast<std::int32_t>(set >> start_)), own_bit));
  }

  /// Lanes past the end of the row get zero.
  HWY_INLINE Floats load(const float* row) const {
    return whole() ? hn::LoadU(FloatTag(), row + start_) : load_part(row);
  }
  /// A branch-free version of `load`, for inner loops.
  HWY_INLINE Floats load_part(const float* row) const {
#if HWY_TARGET <= HWY_AVX2 && HWY_ARCH_X86
    return hn::MaskedLoad(inside().raw, FloatTag(), row + start_);
#else
    return gather([row](int i) { return row[i]; });
#endif
  }
  HWY_INLINE void store(float* row, Floats values) const {
    whole() ? hn::StoreU(values.raw, FloatTag(), row + start_) : store_part(row, values);
  }
  /// Stores a chunk that is known to reach past the end of the row.
  HWY_INLINE void store_part(float* row, Floats values) const {
#if HWY_TARGET == HWY_AVX2  // store in pieces: AMD's masked store takes about twenty cycles
    float* const to = row + start_;
    const int left = count();
    __m128 part = _mm256_castps256_ps128(values.raw.raw);
    if ((left & 4) != 0) {
      _mm_storeu_ps(to, part);
      part = _mm256_extractf128_ps(values.raw.raw, 1);
    }
    if ((left & 2) != 0) {
      _mm_storeu_si64(to + (left & 4), _mm_castps_si128(part));
      part = _mm_movehl_ps(part, part);
    }
    if ((left & 1) != 0) _mm_store_ss(to + (left & 6), part);
#elif HWY_TARGET < HWY_AVX2 && HWY_ARCH_X86
    hn::BlendedStore(values.raw, inside().raw, FloatTag(), row + start_);
#else
    scatter(values, [row](int i, float value) { row[i] = value; });
#endif
  }

  /// Returns `read(index)` in each lane, or zero past the end of the row.
  template <class Read>
  HWY_INLINE Floats gather(Read read) const {
    std::array<float, kLanes> values{};
    for (int lane = 0; lane < count(); ++lane) values[lane] = read(start_ + lane);
    return hn::LoadU(FloatTag(), values.data());
  }
  /// Calls `write(index, value)` for each lane inside the row.
  template <class Write>
  HWY_INLINE void scatter(Floats lanes, Write write) const {
    std::array<float, kLanes> values{};
    hn::StoreU(lanes.raw, FloatTag(), values.data());
    for (int lane = 0; lane < count(); ++lane) write(start_ + lane, values[lane]);
  }

  // A Chunk is also a range over itself and the following chunks of the row, for use in range-based loops.
  HWY_INLINE Chunk begin() const { return *this; }
  HWY_INLINE int end() const { return size_; }
  HWY_INLINE Chunk operator*() const { return *this; }
  HWY_INLINE void operator++() { start_ += kLanes; }
  HWY_INLINE bool operator!=(int end) const { return start_ < end; }

 private:
  HWY_INLINE int count() const { return std::min(size_ - start_, kLanes); }
  HWY_INLINE bool whole() const { return HWY_LIKELY(size_ - start_ >= kLanes); }
  HWY_INLINE hn::Vec<IntTag> indices() const {
    return hn::Add(hn::Iota(IntTag(), 0), hn::Set(IntTag(), start_));
  }
  HWY_INLINE static Flags as_flags(hn::Mask<IntTag> mask) { return {hn::RebindMask(FloatTag(), mask)}; }

  int start_, size_;
};

HWY_INLINE Chunk chunks(int size) { return {0, size}; }

/// Calls `body` once for each index below `size`. On a GPU the calls are divided among the lanes.
template <class Body>
HWY_INLINE void for_each_index(int size, Body body) {
  for (int i = 0; i < size; ++i) body(i);
}

/// Totals the per-lane partial sums that a `for_each_index` accumulated. The CPU has only one.
HWY_INLINE float sum_over_indices(float own) { return own; }

template <class T>
HWY_INLINE void copy_row(T* to, const T* from, int size) {
  // The rows are short, so a call of memmove would cost more than the copy.
  static_assert(sizeof(T) % sizeof(float) == 0);
  for (const Chunk at : chunks(size * static_cast<int>(sizeof(T) / sizeof(float))))
    at.store(reinterpret_cast<float*>(to), at.load(reinterpret_cast<const float*>(from)));
}

/// Calls `body(learner, row)` for each live row of a view (see kernels/view.h).
template <class View, class Body>
HWY_INLINE HWY_FLATTEN void for_each_row(const View& view, Body body) {
  for (int learner = 0; learner < view.learners; ++learner) {
    for (int row = 0, rows = view.live_rows(learner); row < rows; ++row) body(learner, row);
  }
}

ACERLAB_LANES_END

/// Defines `Op::on_cpu` to call `function(op)`, compiled for the best instruction set that the processor has.
#undef ACERLAB_ON_CPU
#if HWY_ONCE
#define ACERLAB_ON_CPU(Op, function)                                 \
  namespace acerlab::kernels {                                       \
  HWY_EXPORT(function);                                              \
  void Op::on_cpu() const { HWY_DYNAMIC_DISPATCH(function)(*this); } \
  }
#else
#define ACERLAB_ON_CPU(Op, function)
#endif

#endif
