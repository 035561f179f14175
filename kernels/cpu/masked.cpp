#include "kernels/cpu/masked.h"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/masked.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/strip-inl.h"

ACERLAB_LANES_BEGIN

using cpu::MaskedProduct;

/// Computes one panel of columns (see strip-inl.h). A row's sums stay in registers while its mask selects
/// rows of b. With three channels each load feeds three multiply-adds, so arithmetic is the bottleneck.
template <int kChannels, int kVectors>
struct MaskedPanel {
  using Sums = std::array<Strip<kVectors>, kChannels>;

  HWY_NOINLINE static void run(const MaskedProduct product, int col, int /*tail_cols*/) {
    for (int i = 0; i < product.rows; ++i) {
      const int row = product.picked != nullptr ? product.picked[i] : i;
      float* const out = product.out.at(row) + col;
      Sums sums;
#pragma GCC unroll 3
      for (int c = 0; c < kChannels; ++c) sums[c] = Strip<kVectors>::begin(product, row, col, Whole());
      if (product.adds) prefetch(out, product.out_channel_stride);
      for (int word = 0; word < product.words; ++word) add_word(product, row, word, col, sums);
#pragma GCC unroll 3
      for (int c = 0; c < kChannels; ++c) {
        if (product.adds) sums[c].add(1, Strip<kVectors>::load(out + c * product.out_channel_stride));
        if (product.relu) sums[c].rectify();
        if (product.gate) sums[c].keep_where_positive(Strip<kVectors>::load(product.gate.at(row) + col));
        sums[c].store(out + c * product.out_channel_stride, Whole());
      }
    }
  }

  HWY_INLINE static void prefetch(const float* out, std::int64_t channel_stride) {
#pragma GCC unroll 3
    for (int c = 0; c < kChannels; ++c) {
#pragma GCC unroll 16
      for (int line = 0; line < kVectors * kLanes; line += 16)
        __builtin_prefetch(out + c * channel_stride + line);
    }
  }

  /// Adds the terms that one mask word selects. It loads one vector of b at a time, to avoid register spills.
  HWY_INLINE static void add_word(const MaskedProduct& product, int row, int word, int col, Sums& sums) {
    std::array<const float*, kChannels> a{};
#pragma GCC unroll 3
    for (int c = 0; c < kChannels; ++c)
      a[c] = held(product.a.first.at(row, 64 * word) + c * product.a.stride);
    const float* const b = held(product.b.at(64 * word) + col);
    for (std::uint64_t left = *product.masks.at(row, word); left != 0; left &= left - 1) {
      const std::int64_t step = std::countr_zero(left);
      const float* const strip = held(b + step * product.b.row_stride);
      std::array<Floats, kChannels> factors;
#pragma GCC unroll 3
      for (int c = 0; c < kChannels; ++c) factors[c] = a[c][step * product.a.first.col_stride];
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) {
        const auto part = hn::LoadU(FloatTag(), strip + i * kLanes);
#pragma GCC unroll 3
        for (int c = 0; c < kChannels; ++c)
          sums[c].parts[i] = hn::MulAdd(factors[c].raw, part, sums[c].parts[i].raw);
      }
    }
  }
};
template <int kVectors>
using OneChannel = MaskedPanel<1, kVectors>;
template <int kVectors>
using AllChannels = MaskedPanel<cpu::kMaskedChannels, kVectors>;

void multiply_masked(MaskedProduct product) {
  constexpr int kShared = kLanes == 16 ? 5 : 4;  // vectors per channel
  if (product.a.count == cpu::kMaskedChannels)
    return for_each_panel<AllChannels, kShared>(product.cols, product);
  for (int channel = 0; channel < product.a.count; ++channel) {
    for_each_panel<OneChannel, kSparseVectors>(product.cols, product);
    product.a.first.data += product.a.stride;
    product.out.data += product.out_channel_stride;
  }
}

/// Adds to `out` the dot products of one row of `a` with the first `count` rows of `b` listed in `cols`.
template <int kChannels, int kCols>
HWY_INLINE void add_dots(const MaskedProduct& product, int depth, int row, const std::array<int, kCols>& cols,
                         int count) {
  std::array<Strip<kChannels>, kCols> sums{};
  for (int step = 0; step < depth; step += kLanes) {
    Strip<kChannels> a;
#pragma GCC unroll 3
    for (int c = 0; c < kChannels; ++c)
      a.parts[c] = hn::LoadU(FloatTag(), product.a.first.at(row) + c * product.a.stride + step);
#pragma GCC unroll 6
    for (int i = 0; i < kCols; ++i) sums[i].add(hn::LoadU(FloatTag(), product.b.at(cols[i]) + step), a);
  }
#pragma GCC unroll 6
  for (int i = 0; i < kCols; ++i) {
#pragma GCC unroll 3
    for (int c = 0; c < kChannels; ++c) {
      if (i < count) product.out.at(row)[c * product.out_channel_stride + cols[i]] += sum(sums[i].parts[c]);
    }
  }
}

/// With three channels this computes three columns at a time, so that six loads feed nine multiply-adds.
template <int kChannels>
HWY_NOINLINE void masked_dots(const MaskedProduct product, int depth) {
  constexpr int kCols = kChannels == 1 ? 6 : 3;
  for (int row = 0; row < product.rows; ++row) {
    for (int word = 0; word < product.words; ++word) {
      for (std::uint64_t left = *product.masks.at(row, word); left != 0;) {
        const int count = std::min(kCols, std::popcount(left));
        std::array<int, kCols> cols{};
#pragma GCC unroll 6
        for (int i = 0; i < kCols; ++i, left &= left - 1)
          cols[i] = left != 0 ? 64 * word + std::countr_zero(left) : cols[0];
        add_dots<kChannels, kCols>(product, depth, row, cols, count);
      }
    }
  }
}

void multiply_dots(MaskedProduct product, int depth) {
  if (product.a.count == cpu::kMaskedChannels) return masked_dots<cpu::kMaskedChannels>(product, depth);
  for (int channel = 0; channel < product.a.count; ++channel) {
    masked_dots<1>(product, depth);
    product.a.first.data += product.a.stride;
    product.out.data += product.out_channel_stride;
  }
}

/// Transposes a 64 × 64 bit matrix in place, by swapping ever smaller blocks across the diagonal.
HWY_INLINE void transpose_bits(std::uint64_t* words) {
  std::uint64_t lower = ~std::uint64_t{0};
#pragma GCC unroll 6
  for (int half = 32; half > 0; half /= 2) {
    lower ^= lower << half;
    for (int first = 0; first < 64; first += 2 * half) {
      for (int i = first; i < first + half; ++i) {
        const std::uint64_t differ = (words[i] >> half ^ words[i + half]) & lower;
        words[i] ^= differ << half;
        words[i + half] ^= differ;
      }
    }
  }
}

/// Returns a bit mask of the non-zero elements among the first `count` ≤ 64. It reads whole vectors.
HWY_INLINE std::uint64_t nonzero_bits(const float* x, int count) {
  std::uint64_t off = 0;
#pragma GCC unroll 8
  for (int col = 0; col < count; col += kLanes) {
    std::array<std::uint8_t, 8> bytes;  // NOLINT(*-member-init): written before read
    hn::StoreMaskBits(FloatTag(), (Whole::load_part(x + col) == 0).raw, bytes.data());
    off |= static_cast<std::uint64_t>(kLanes > 8 ? bytes[0] | bytes[1] << 8 : bytes[0]) << col;
  }
  return ~off & ~std::uint64_t{0} >> (64 - count);
}

void find_nonzero(int rows, int cols, const cpu::Channels& x, Matrix<std::uint64_t> by_row,
                  std::uint64_t* by_col) {
  for (int first = 0; first < cols; first += 64) {
    const int count = cols - first;
    for (int row = 0; row < rows; ++row) {
      std::uint64_t bits = 0;
      for (int c = 0; c < x.count; ++c) {
        const float* const part = x.first.at(row) + c * x.stride + first;
        bits |= count >= 64 ? nonzero_bits(part, 64) : nonzero_bits(part, count);
      }
      *by_row.at(row, first / 64) = bits;
    }
    if (by_col == nullptr) continue;
    for (int row = 0; row < 64; ++row) by_col[first + row] = row < rows ? *by_row.at(row, first / 64) : 0;
    transpose_bits(by_col + first);
  }
}

ACERLAB_LANES_END

#if HWY_ONCE
namespace acerlab::kernels {

HWY_EXPORT(multiply_masked);
HWY_EXPORT(multiply_dots);
HWY_EXPORT(find_nonzero);

void cpu::multiply(const MaskedProduct& product) { HWY_DYNAMIC_DISPATCH(multiply_masked)(product); }

void cpu::multiply_masked_out(const MaskedProduct& product, int depth) {
  HWY_DYNAMIC_DISPATCH(multiply_dots)(product, depth);
}

void cpu::mask_nonzero(int rows, int cols, const cpu::Channels& x, Matrix<std::uint64_t> by_row,
                       std::uint64_t* by_col) {
  HWY_DYNAMIC_DISPATCH(find_nonzero)(rows, cols, x, by_row, by_col);
}

}  // namespace acerlab::kernels
#endif
