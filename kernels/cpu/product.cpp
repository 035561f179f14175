#include "kernels/cpu/product.h"

#include <type_traits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/product.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"

ACERLAB_LANES_BEGIN

/// The registers that hold sums; the rest hold operands.
inline constexpr int kSums = kLanes == 16 ? 24 : 12;

/// A row of a panel of columns, in registers. Only its last vector may be partly outside the matrix.
template <int kVectors>
struct Strip {
  HWY_INLINE static Strip load(const float* row, const Chunk& tail) {
    Strip strip;
#pragma GCC unroll 16
    for (int i = 0; i < kVectors - 1; ++i) strip.parts[i] = hn::LoadU(FloatTag(), row + i * kLanes);
    strip.parts[kVectors - 1] = tail.load_part(row + (kVectors - 1) * kLanes);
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
    if (product.gate) {
      const Strip gate = load(product.gate.at(row) + col, tail);
#pragma GCC unroll 16
      for (int i = 0; i < kVectors; ++i) parts[i] = select(gate.parts[i] > 0, parts[i], 0);
    }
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
      tile<kRows>(product, first, row - first, col, tail);
    }
  }
};

/// A row's sums stay in registers while its cells pick strips of b. A load for each multiply-add sets the
/// pace.
template <int kVectors>
struct SparsePanel {
  HWY_NOINLINE static void run(const SparseProduct product, int col, int tail_cols) {
    const Chunk tail(0, tail_cols);
    for (int row = 0; row < product.rows; ++row) {
      auto sums = Strip<kVectors>::begin(product, row, col, tail);
      const Cell* cells = product.a.cells.at(row);
      for (int i = 0, count = *product.a.counts.at(row); i < count; ++i)
        sums.add(cells[i].value, Strip<kVectors>::load(product.b.at(cells[i].index) + col, tail));
      sums.finish(product, row, col, tail);
    }
  }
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

void multiply_sparse(const SparseProduct& product) {
  for_each_panel<SparsePanel, kSparseVectors>(product.cols, product);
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
HWY_EXPORT(multiply_sparse);
HWY_EXPORT(scatter);
HWY_EXPORT(sum_rows);

void cpu::multiply(const Product& product) { HWY_DYNAMIC_DISPATCH(multiply_dense)(product); }
void cpu::multiply(const SparseProduct& product) { HWY_DYNAMIC_DISPATCH(multiply_sparse)(product); }
void cpu::add_transposed(int rows, int cols, SparseMatrix a, Matrix<const float> b, Matrix<float> out) {
  HWY_DYNAMIC_DISPATCH(scatter)(rows, cols, a, b, out);
}

void cpu::add_rows(int rows, int cols, Matrix<const float> from, float* out) {
  HWY_DYNAMIC_DISPATCH(sum_rows)(rows, cols, from, out);
}

void cpu::pack(int rows, int cols, Matrix<const float> from, Matrix<float> to) {
  for (int row = 0; row < rows; ++row) {
    for (int col = 0; col < cols; ++col) to.at(row)[col] = *from.at(row, col);
  }
}

}  // namespace acerlab::kernels
#endif
