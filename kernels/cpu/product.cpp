#include "kernels/cpu/product.h"

#include <ranges>
#include <span>
#include <vector>

#include "kernels/cpu/denormals.h"
#include "kernels/cpu/threads.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/strip-inl.h"

ACERLAB_LANES_BEGIN

/// Computes a panel of columns (see strip-inl.h). Each load of b serves several rows, so it is compute-bound.
template <int kVectors>
struct DensePanel {
  static constexpr int kRows = std::min(kSums / kVectors, 8);

  /// Computes kTileRows rows from `row`, and stores all but the first `done` of them.
  template <int kTileRows>
  HWY_INLINE static void tile(const Product& product, int row, int done, int col, const auto& tail) {
    std::array<Strip<kVectors>, kTileRows> sums{};
    // Each option is tested once per tile rather than once per row, which matters when the depth is small.
    const auto for_each_row = [&](auto matrix, auto visit) HWY_ATTR {
      auto* place = matrix.at(row) + col;
#pragma GCC unroll 8
      for (int i = 0; i < kTileRows; ++i, place += matrix.row_stride) visit(i, place);
    };
    if (product.start)
      for_each_row(product.start,
                   [&](int i, const float* from) HWY_ATTR { sums[i] = Strip<kVectors>::load(from, tail); });
    const float* a = product.a.at(row);
    const float* b = product.b.data + col;
    for (int step = 0; step < product.depth; ++step, a += product.a.col_stride, b += product.b.row_stride) {
      const auto strip = Strip<kVectors>::load(b, tail);
#pragma GCC unroll 8
      for (int i = 0; i < kTileRows; ++i) sums[i].add(a[i * product.a.row_stride], strip);
    }
    if (product.addend)
      for_each_row(product.addend, [&](int i, const float* from)
                                       HWY_ATTR { sums[i].add(1, Strip<kVectors>::load(from, tail)); });
    if (product.relu) for_each_row(product.out, [&](int i, float* /*to*/) HWY_ATTR { sums[i].rectify(); });
    if (product.gate) {
      for_each_row(product.gate, [&](int i, const float* gate) HWY_ATTR {
        sums[i].keep_where_positive(Strip<kVectors>::load(gate, tail));
      });
    }
    for_each_row(product.out, [&](int i, float* to) HWY_ATTR {
      if (i >= done) sums[i].store(to, tail);
    });
  }

  /// A narrow panel waits on each row's chain of multiply-adds, so all its rows go in one tile.
  template <int kMost>
  HWY_INLINE static void few_rows(const Product& product, int col, const Chunk& tail) {
    if (product.rows == kMost) return tile<kMost>(product, 0, 0, col, tail);
    if constexpr (kMost > 1) few_rows<kMost - 1>(product, col, tail);
  }

  HWY_NOINLINE HWY_FLATTEN static void run(const Product product, int col, int tail_cols) {
    const Chunk tail(0, tail_cols);
    if (product.rows < kRows) {
      if constexpr (kVectors == 1) return few_rows<kRows - 1>(product, col, tail);
      int row = 0;
      for (; row + 2 <= product.rows; row += 2) tile<2>(product, row, 0, col, tail);
      if (row < product.rows) tile<1>(product, row, 0, col, tail);
      return;
    }
    for (int row = 0; row < product.rows; row += kRows) {
      if (kVectors > 1 && product.rows - row <= 2)
        return tile<2>(product, product.rows - 2, row + 2 - product.rows, col, tail);
      const int first = std::min(row, product.rows - kRows);  // the last tile overlaps the one before
      if (tail_cols >= kLanes) {
        tile<kRows>(product, first, row - first, col, Whole());
      } else {
        tile<kRows>(product, first, row - first, col, tail);
      }
    }
  }
};

/// Keeps a row's sums in registers while its non-zeros select rows of b. It is bound by one load per FMA.
template <int kVectors>
struct SparsePanel {
  HWY_INLINE static void rows(const SparseProduct& product, const int* picked, int col, const auto& tail) {
    const float* const b = held(product.b.data + col);
    for (int row = 0; row < product.rows; ++row) {
      auto sums = Strip<kVectors>::begin(product, row, col, tail);
      const int source = picked != nullptr ? picked[row] : row;
      const Cell* cells = product.a.cells.at(source);
      for (int i = 0, count = *product.a.counts.at(source); i < count; ++i)
        sums.add(cells[i].value,
                 Strip<kVectors>::load(held(b + cells[i].index * product.b.row_stride), tail));
      if (product.addend) sums.add(1, Strip<kVectors>::load(product.addend.at(row) + col, tail));
      sums.finish(product, row, col, tail);
    }
  }

  HWY_NOINLINE static void run(const SparseProduct product, const int* picked, int col, int tail_cols) {
    tail_cols >= kLanes ? rows(product, picked, col, Whole())
                        : rows(product, picked, col, Chunk(0, tail_cols));
  }
};

inline constexpr int kDenseVectors = kSums / 6;

void multiply_dense(const Product& product) {
  for_each_panel<DensePanel, kDenseVectors>(product.cols, product);
}

int vector_lanes() { return kLanes; }

void multiply_sparse(const SparseProduct& product, const int* picked) {
  for_each_panel<SparsePanel, kSparseVectors>(product.cols, product, picked);
}

/// The maximum depth and rows of a packed block. Processors with AVX-512 (16 lanes) have larger caches.
inline constexpr int kBlockDepth = kLanes == 16 ? 400 : 288, kBlockRows = 48;
/// The padding keeps a block's rows from mapping to the same cache set.
inline constexpr int kBlockStride = kBlockDepth + 16;

/// Copies a block of `a` to `storage` without transposing it, unless reading it in place is just as fast.
Matrix<const float> packed_left(int rows, int depth, Matrix<const float> a, float* storage) {
  const bool by_rows = a.col_stride == 1;
  if (by_rows && a.row_stride % 512 != 0) return a;
  const Matrix<float> copy{storage, by_rows ? kBlockStride : kBlockRows};
  by_rows ? cpu::pack(rows, depth, a, copy) : cpu::pack(depth, rows, a.transposed(), copy);
  return by_rows ? copy.read() : copy.read().transposed();
}

/// A cache-blocked product: a panel of b stays in L1 for a block of a, and a block of b in L2 for all of a.
void multiply_packed(const Product& whole) {
  constexpr int kCols = 256, kPanel = kDenseVectors * kLanes;
  // NOLINTBEGIN(*-member-init): written before read
  alignas(64) std::array<float, kBlockDepth * kCols> panels;
  alignas(64) std::array<float, kBlockRows * kBlockStride> block;
  // NOLINTEND(*-member-init)
  const int even_depth = whole.depth > 0 ? ceil_div(whole.depth, ceil_div(whole.depth, kBlockDepth)) : 1;
  for (int col = 0; col < whole.cols; col += kCols) {
    const int cols = std::min(kCols, whole.cols - col);
    for (int step = 0; step == 0 || step < whole.depth; step += even_depth) {
      const int depth = std::min(even_depth, whole.depth - step);
      const bool last = step + depth == whole.depth;
      for (int at = 0; at < cols; at += kPanel)
        cpu::pack(depth, std::min(kPanel, cols - at), whole.b.from(step, col + at),
                  {panels.data() + at * depth, kPanel});
      for (int row = 0; row < whole.rows; row += kBlockRows) {
        const int rows = std::min(kBlockRows, whole.rows - row);
        const Matrix<const float> a = packed_left(rows, depth, whole.a.from(row, step), block.data());
        for (int at = 0; at < cols; at += kPanel) {
          Product part = whole.part(row, rows, col + at, std::min(kPanel, cols - at));
          part.depth = depth;
          part.a = a;
          part.b = {panels.data() + at * depth, kPanel};
          if (step > 0) part.start = part.out.read();
          if (!last) part.gate = part.addend = {};
          part.relu = part.relu && last;
          multiply_dense(part);
        }
      }
    }
  }
}

ACERLAB_LANES_END

#if HWY_ONCE
namespace acerlab::kernels {

HWY_EXPORT(multiply_dense);
HWY_EXPORT(multiply_packed);
HWY_EXPORT(multiply_sparse);
HWY_EXPORT(vector_lanes);

int cpu::lanes() { return HWY_DYNAMIC_DISPATCH(vector_lanes)(); }

void cpu::multiply(const Product& product) {
  constexpr double kFitsCache = 1 << 16;     // entries of b
  constexpr double kWorthAThread = 1 << 23;  // multiply-adds
  constexpr int kWorthPacking = 12;          // rows
  const double size = static_cast<double>(product.depth) * product.cols;
  if (product.b.col_stride == 1 && (size <= kFitsCache || product.rows < kWorthPacking))
    return HWY_DYNAMIC_DISPATCH(multiply_dense)(product);
  const int threads = static_cast<int>(std::min<double>(own_threads(), size * product.rows / kWorthAThread));
  if (threads <= 1) return HWY_DYNAMIC_DISPATCH(multiply_packed)(product);

  // Every thread packs the whole of the operand that is not split, so split the longer dimension.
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

void cpu::multiply_deep(const Product& product) {
  constexpr int kMostPlain = 4096, kBlock = 1024;
  if (product.depth <= kMostPlain) return multiply(product);
  std::vector<double> sums(static_cast<std::size_t>(product.rows) * product.cols);
  for (int step = 0; step < product.depth; step += kBlock) {
    multiply(Product{product.rows, product.cols, std::min(kBlock, product.depth - step),
                     product.a.from(0, step), product.b.from(step), product.out});
    for (double* sum = sums.data(); const int row : std::views::iota(0, product.rows)) {
      for (float& entry : std::span(product.out.at(row), product.cols))
        entry = static_cast<float>(*sum++ += entry);
    }
  }
  // A product of no depth applies the addend and the ReLU.
  Product ending = product;
  ending.depth = 0;
  ending.start = product.out.read();
  if (product.addend || product.relu) multiply(ending);
}

void cpu::multiply(const SparseProduct& product, const int* picked) {
  HWY_DYNAMIC_DISPATCH(multiply_sparse)(product, picked);
}

}  // namespace acerlab::kernels
#endif
