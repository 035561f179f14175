#include "kernels/cpu/product.h"

#include <bit>

#include "kernels/cpu/denormals.h"
#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

ACERLAB_LANES_BEGIN

using cpu::MaskedProduct;

/// The registers that hold sums; the rest hold operands.
inline constexpr int kSums = kLanes == 16 ? 24 : 12;

/// A tail that the compiler knows to be whole, and so loads and stores without a mask.
HWY_INLINE Chunk whole() { return {0, kLanes}; }

/// A row of a panel of columns, in registers. Only its last vector may be partly outside the matrix.
template <int kVectors>
struct Strip {
  HWY_INLINE static Strip load(const float* row, const Chunk& tail = whole()) {
    Strip strip;
#pragma GCC unroll 16
    for (int i = 0; i < kVectors - 1; ++i) strip.parts[i] = hn::LoadU(FloatTag(), row + i * kLanes);
    const float* const last = row + (kVectors - 1) * kLanes;
    strip.parts[kVectors - 1] = __builtin_constant_p(tail.last()) ? tail.load(last) : tail.load_part(last);
    return strip;
  }

  HWY_INLINE void store(float* row, const Chunk& tail) const {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors - 1; ++i) hn::StoreU(parts[i].raw, FloatTag(), row + i * kLanes);
    tail.store(row + (kVectors - 1) * kLanes, parts[kVectors - 1]);
  }
  HWY_INLINE void add(Floats factor, const Strip& other) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) parts[i] = hn::MulAdd(factor.raw, other.parts[i].raw, parts[i].raw);
  }

  HWY_INLINE void keep_where_positive(const Strip& gate) {
#pragma GCC unroll 16
    for (int i = 0; i < kVectors; ++i) parts[i] = select(gate.parts[i] > 0, parts[i], 0);
  }

  template <class AnyProduct>
  HWY_INLINE static Strip begin(const AnyProduct& product, int row, int col, const Chunk& tail) {
    return product.start ? load(product.start.at(row) + col, tail) : Strip();
  }
  template <class AnyProduct>
  HWY_INLINE void finish(const AnyProduct& product, int row, int col, const Chunk& tail) {
    if (product.relu) {
#pragma GCC unroll 16
      for (Floats& part : parts) part = relu(part);
    }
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

/// Each step loads one strip of b and broadcasts a column of a, so the multiply-adds set the pace.
template <int kVectors>
struct DensePanel {
  static constexpr int kRows = std::min(kSums / kVectors, 8);

  /// Stores all but the first `done` of its rows.
  template <int kTileRows>
  HWY_INLINE static void tile(const Product& product, int row, int done, int col, const Chunk& tail) {
    std::array<Strip<kVectors>, kTileRows> sums;
#pragma GCC unroll 8
    for (int i = 0; i < kTileRows; ++i) sums[i] = Strip<kVectors>::begin(product, row + i, col, tail);
    const float* a = product.a.at(row);
    const float* b = product.b.data + col;
    for (int step = 0; step < product.depth; ++step, a += product.a.col_stride, b += product.b.row_stride) {
      const auto strip = Strip<kVectors>::load(b, tail);
#pragma GCC unroll 8
      for (int i = 0; i < kTileRows; ++i) sums[i].add(a[i * product.a.row_stride], strip);
    }
#pragma GCC unroll 8
    for (int i = 0; i < kTileRows; ++i) {
      if (i >= done) sums[i].finish(product, row + i, col, tail);
    }
  }

  HWY_NOINLINE static void run(const Product product, int col, int tail_cols) {
    const Chunk tail(0, tail_cols);
    if (product.rows < kRows) {
      int row = 0;
      for (; row + 2 <= product.rows; row += 2) tile<2>(product, row, 0, col, tail);
      if (row < product.rows) tile<1>(product, row, 0, col, tail);
      return;
    }
    for (int row = 0; row < product.rows; row += kRows) {
      const int first = std::min(row, product.rows - kRows);  // the last tile overlaps the one before
      if (tail_cols >= kLanes) {
        tile<kRows>(product, first, row - first, col, whole());
      } else {
        tile<kRows>(product, first, row - first, col, tail);
      }
    }
  }
};

/// A row's sums stay in registers while its cells pick strips of b. A load for each multiply-add sets the
/// pace.
template <int kVectors>
struct SparsePanel {
  HWY_INLINE static void rows(const SparseProduct& product, const int* picked, int col, const Chunk& tail) {
    for (int row = 0; row < product.rows; ++row) {
      auto sums = Strip<kVectors>::begin(product, row, col, tail);
      const int source = picked != nullptr ? picked[row] : row;
      const Cell* cells = product.a.cells.at(source);
      for (int i = 0, count = *product.a.counts.at(source); i < count; ++i)
        sums.add(cells[i].value, Strip<kVectors>::load(product.b.at(cells[i].index) + col, tail));
      sums.finish(product, row, col, tail);
    }
  }

  HWY_NOINLINE static void run(const SparseProduct product, const int* picked, int col, int tail_cols) {
    tail_cols >= kLanes ? rows(product, picked, col, whole())
                        : rows(product, picked, col, Chunk(0, tail_cols));
  }
};

/// A row's sums stay in registers while its mask picks strips of b. With three channels, each strip serves
/// three multiply-adds, which then set the pace.
template <int kChannels>
struct Masked {
  template <int kVectors>
  struct Panel {
    using Sums = Strip<kVectors>;

    HWY_NOINLINE static void run(const MaskedProduct product, int col, int /*tail_cols*/) {
      for (int row = 0; row < product.rows; ++row) {
        float* const out = product.out.at(product.targets != nullptr ? product.targets[row] : row) + col;
        std::array<Sums, kChannels> sums;
#pragma GCC unroll 3
        for (int c = 0; c < kChannels; ++c)
          sums[c] = product.adds ? Sums::load(out + c * product.out_channel_stride) : Sums();
        for (int word = 0; word < product.words; ++word) {
          const float* const a = product.a.at(row, 64 * word);
          const float* const b = product.b.at(64 * word) + col;
          for (std::uint64_t left = *product.masks.at(row, word); left != 0; left &= left - 1) {
            const std::int64_t step = std::countr_zero(left);
            add(sums, a + step * product.a.col_stride, product.a_channel_stride,
                b + step * product.b.row_stride);
          }
        }
#pragma GCC unroll 3
        for (int c = 0; c < kChannels; ++c) {
          if (product.gate) sums[c].keep_where_positive(Sums::load(product.gate.at(row) + col));
          sums[c].store(out + c * product.out_channel_stride, whole());
        }
      }
    }

    /// A vector of b at a time, since the registers have room for no more.
    HWY_INLINE static void add(std::array<Sums, kChannels>& sums, const float* a, std::int64_t a_stride,
                               const float* b) {
      std::array<Floats, kChannels> factors;
#pragma GCC unroll 3
      for (int c = 0; c < kChannels; ++c) factors[c] = a[c * a_stride];
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) {
        const auto part = hn::LoadU(FloatTag(), b + i * kLanes);
#pragma GCC unroll 3
        for (int c = 0; c < kChannels; ++c)
          sums[c].parts[i] = hn::MulAdd(factors[c].raw, part, sums[c].parts[i].raw);
      }
    }
  };
};

/// A strip of b stays in registers while its row's cells pick strips of the result. Stores set the pace.
template <int kVectors>
struct ScatterPanel {
  HWY_NOINLINE static void run(int rows, SparseMatrix a, Matrix<const float> b, Matrix<float> out, int col,
                               int tail_cols) {
    const Chunk tail(0, tail_cols);
    for (int row = 0; row < rows; ++row) {
      const auto strip = Strip<kVectors>::load(b.at(row) + col, tail);
      const Cell* cells = a.cells.at(row);
      for (int i = 0, count = *a.counts.at(row); i < count; ++i) {
        float* target = out.at(cells[i].index) + col;
        auto sums = Strip<kVectors>::load(target, tail);
        sums.add(cells[i].value, strip);
        sums.store(target, tail);
      }
    }
  }
};

template <int kVectors>
struct SumPanel {
  HWY_NOINLINE static void run(int rows, Matrix<const float> from, float* out, int col, int tail_cols) {
    const Chunk tail(0, tail_cols);
    auto sums = Strip<kVectors>::load(out + col, tail);
    for (int row = 0; row < rows; ++row) sums.add(1, Strip<kVectors>::load(from.at(row) + col, tail));
    sums.store(out + col, tail);
  }
};

inline constexpr int kDenseVectors = kSums / 6;
inline constexpr int kSparseVectors = kLanes == 1 ? 4 : 9;

void multiply_dense(const Product& product) {
  for_each_panel<DensePanel, kDenseVectors>(product.cols, product);
}

int vector_lanes() { return kLanes; }

void multiply_sparse(const SparseProduct& product, const int* picked) {
  for_each_panel<SparsePanel, kSparseVectors>(product.cols, product, picked);
}

void multiply_masked(MaskedProduct product) {
  if (product.channels == cpu::kMaskedChannels)
    return for_each_panel < Masked<cpu::kMaskedChannels>::Panel,
           kLanes == 16 ? 5 : 4 > (product.cols, product);
  for (int channel = 0; channel < product.channels; ++channel) {
    for_each_panel<Masked<1>::Panel, kSparseVectors>(product.cols, product);
    product.a.data += product.a_channel_stride;
    product.out.data += product.out_channel_stride;
  }
}

void find_positive(int rows, int cols, Matrix<const float> x, Matrix<std::uint64_t> by_row,
                   std::uint64_t* by_col) {
  std::fill_n(by_col, cols, 0);
  for (int row = 0; row < rows; ++row) {
    for (int first = 0; first < cols; first += 64) {
      std::uint64_t mask = 0;
      for (const Chunk at : Chunk(first, std::min(first + 64, cols))) {
        std::array<std::uint8_t, 8> bytes{};
        hn::StoreMaskBits(FloatTag(), (at.load(x.at(row)) > 0).raw, bytes.data());
        mask |= std::bit_cast<std::uint64_t>(bytes) << (at.first() - first);
      }
      *by_row.at(row, first / 64) = mask;
      for (; mask != 0; mask &= mask - 1) by_col[first + std::countr_zero(mask)] |= std::uint64_t{1} << row;
    }
  }
}

/// A panel of b stays in L1 while a block of a passes it, and a block of b stays in L2 while all of a does.
void multiply_packed(const Product& whole) {
  constexpr int kDepth = 256, kCols = 256, kRows = 48, kPanel = kDenseVectors * kLanes;
  constexpr int kRowStride = kDepth + 16;  // so that the rows of a do not fall into one set of the cache
  // NOLINTBEGIN(*-member-init): written before read
  alignas(64) std::array<float, kDepth * kCols> panels;
  alignas(64) std::array<float, kRows * kRowStride> block;
  // NOLINTEND(*-member-init)
  for (int col = 0; col < whole.cols; col += kCols) {
    const int cols = std::min(kCols, whole.cols - col);
    for (int step = 0; step == 0 || step < whole.depth; step += kDepth) {
      const int depth = std::min(kDepth, whole.depth - step);
      const bool last = step + depth == whole.depth;
      for (int at = 0; at < cols; at += kPanel)
        cpu::pack(depth, std::min(kPanel, cols - at), whole.b.from(step, col + at),
                  {panels.data() + at * depth, kPanel});
      for (int row = 0; row < whole.rows; row += kRows) {
        const int rows = std::min(kRows, whole.rows - row);
        // A is copied as it lies, by rows or by columns.
        const bool by_rows = whole.a.col_stride == 1;
        const Matrix<float> a{block.data(), by_rows ? kRowStride : kRows};
        const Matrix<const float> source = whole.a.from(row, step);
        by_rows ? cpu::pack(rows, depth, source, a) : cpu::pack(depth, rows, source.transposed(), a);
        for (int at = 0; at < cols; at += kPanel) {
          Product part = whole.part(row, rows, col + at, std::min(kPanel, cols - at));
          part.depth = depth;
          part.a = by_rows ? a.read() : a.read().transposed();
          part.b = {panels.data() + at * depth, kPanel};
          if (step > 0) part.start = part.out.read();
          if (!last) part.gate = {};
          part.relu = part.relu && last;
          multiply_dense(part);
        }
      }
    }
  }
}

void add_lists(int rows, int cols, const int* firsts, const int* nexts, int end, Matrix<const float> from,
               Matrix<float> out) {
  for (int i = 0; i < rows; ++i) {
    float* const sums = out.at(i);
    for (const Chunk at : chunks(cols))
      hn::StoreU(at.load(from.at(firsts[i])).raw, FloatTag(), sums + at.first());
    for (int row = nexts[firsts[i]]; row < end; row = nexts[row]) {
      for (const Chunk at : chunks(cols))
        hn::StoreU(hn::Add(hn::LoadU(FloatTag(), sums + at.first()), at.load(from.at(row)).raw), FloatTag(),
                   sums + at.first());
    }
  }
}

void copy_matrix(int rows, int cols, Matrix<const float> from, Matrix<float> to) {
  if (from.col_stride == 1) {
    for (int row = 0; row < rows; ++row) {
      for (const Chunk at : chunks(cols)) at.store(to.at(row), at.load(from.at(row)));
    }
    return;
  }
  // Eight columns at a time, so that a transposed matrix is read as so many streams.
  constexpr int kStreams = 8;
  for (int first = 0; first < cols; first += kStreams) {
    for (int row = 0; row < rows; ++row) {
      const float* const source = from.at(row, first);
      for (int col = 0; col < std::min(kStreams, cols - first); ++col)
        to.at(row)[first + col] = source[col * from.col_stride];
    }
  }
}

void scatter(int rows, int cols, SparseMatrix a, Matrix<const float> b, Matrix<float> out) {
  for_each_panel<ScatterPanel, kSparseVectors>(cols, rows, a, b, out);
}

void sum_rows(int rows, int cols, Matrix<const float> from, float* out) {
  for_each_panel<SumPanel, kSparseVectors>(cols, rows, from, out);
}

ACERLAB_LANES_END

#if HWY_ONCE
namespace acerlab::kernels {

HWY_EXPORT(multiply_dense);
HWY_EXPORT(multiply_packed);
HWY_EXPORT(multiply_sparse);
HWY_EXPORT(multiply_masked);
HWY_EXPORT(find_positive);
HWY_EXPORT(add_lists);
HWY_EXPORT(copy_matrix);
HWY_EXPORT(vector_lanes);
HWY_EXPORT(scatter);
HWY_EXPORT(sum_rows);

int cpu::lanes() { return HWY_DYNAMIC_DISPATCH(vector_lanes)(); }

void cpu::multiply(const Product& product) {
  constexpr double kFitsCache = 1 << 15;     // entries of b
  constexpr double kWorthAThread = 1 << 23;  // multiply-adds
  constexpr int kWorthPacking = 12;          // rows
  const double size = static_cast<double>(product.depth) * product.cols;
  if (product.b.col_stride == 1 && (size <= kFitsCache || product.rows < kWorthPacking))
    return HWY_DYNAMIC_DISPATCH(multiply_dense)(product);
  const int threads = static_cast<int>(std::min<double>(own_threads(), size * product.rows / kWorthAThread));
  if (threads <= 1) return HWY_DYNAMIC_DISPATCH(multiply_packed)(product);

  // Each thread packs all of the factor that is not cut, so the longer side is.
  const bool by_cols = product.cols >= product.rows;
  const int length = by_cols ? product.cols : product.rows;
  const int share = round_up(ceil_div(length, threads), by_cols ? 64 : 24);
  parallel_for(ceil_div(length, share), threads, [&](int i) {
    const FlushDenormals flush;
    const int first = i * share, count = std::min(share, length - first);
    HWY_DYNAMIC_DISPATCH(multiply_packed)
    (by_cols ? product.part(0, product.rows, first, count) : product.part(first, count, 0, product.cols));
  });
}

void cpu::multiply(const SparseProduct& product, const int* picked) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse)(product, picked);
}
void cpu::multiply(const MaskedProduct& product) { HWY_DYNAMIC_DISPATCH(multiply_masked)(product); }

void cpu::mask_positive(int rows, int cols, Matrix<const float> x, Matrix<std::uint64_t> by_row,
                        std::uint64_t* by_col) {
  HWY_DYNAMIC_DISPATCH(find_positive)(rows, cols, x, by_row, by_col);
}

void cpu::add_transposed(int rows, int cols, SparseMatrix a, Matrix<const float> b, Matrix<float> out) {
  HWY_DYNAMIC_DISPATCH(scatter)(rows, cols, a, b, out);
}

void cpu::add_rows(int rows, int cols, Matrix<const float> from, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(rows, cols, from, out);
}

void cpu::sum_lists(int rows, int cols, const int* firsts, const int* nexts, int end,
                    Matrix<const float> from, Matrix<float> out) {
  HWY_DYNAMIC_DISPATCH(add_lists)(rows, cols, firsts, nexts, end, from, out);
}

void cpu::pack(int rows, int cols, Matrix<const float> from, Matrix<float> to) {
  HWY_DYNAMIC_DISPATCH(copy_matrix)(rows, cols, from, to);
}

}  // namespace acerlab::kernels
#endif
