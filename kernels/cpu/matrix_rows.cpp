#include "kernels/cpu/matrix_rows.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/matrix_rows.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/strip-inl.h"

ACERLAB_LANES_BEGIN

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

#if HWY_TARGET != HWY_SCALAR
/// Returns a vector whose groups of four lanes are loaded from `stride` apart.
template <class Tag>
HWY_INLINE hn::Vec<Tag> load_fours(Tag tag, const float* from, std::int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    return hn::Combine(tag, load_fours(half, from + hn::MaxLanes(half) / 4 * stride, stride),
                       load_fours(half, from, stride));
  }
}

/// Copies whole vectors of columns of a column-major matrix, from `col` on, and returns the column at which
/// it stopped. Each group of four lanes transposes its own 4 × 4 block.
template <class Tag>
HWY_INLINE int transpose_columns(Tag tag, int col, int rows, int cols, Matrix<const float> from,
                                 Matrix<float> to) {
  constexpr int kWidth = hn::MaxLanes(Tag());
  for (; col + kWidth <= cols; col += kWidth) {
    int row = 0;
    for (; row + 4 <= rows; row += 4) {
      const auto load = [&](int i)
                            HWY_ATTR { return load_fours(tag, from.at(row, col + i), 4 * from.col_stride); };
      const auto a = load(0), b = load(1), c = load(2), d = load(3);
      const auto ac_low = hn::InterleaveLower(tag, a, c), ac_high = hn::InterleaveUpper(tag, a, c);
      const auto bd_low = hn::InterleaveLower(tag, b, d), bd_high = hn::InterleaveUpper(tag, b, d);
      hn::StoreU(hn::InterleaveLower(tag, ac_low, bd_low), tag, to.at(row) + col);
      hn::StoreU(hn::InterleaveUpper(tag, ac_low, bd_low), tag, to.at(row + 1) + col);
      hn::StoreU(hn::InterleaveLower(tag, ac_high, bd_high), tag, to.at(row + 2) + col);
      hn::StoreU(hn::InterleaveUpper(tag, ac_high, bd_high), tag, to.at(row + 3) + col);
    }
    for (; row < rows; ++row) {
      for (int i = col; i < col + kWidth; ++i) to.at(row)[i] = *from.at(row, i);
    }
  }
  return col;
}
#endif

void copy_matrix(int rows, int cols, Matrix<const float> from, Matrix<float> to) {
  if (from.col_stride == 1) {
    for (int row = 0; row < rows; ++row) {
      for (const Chunk at : chunks(cols)) at.store(to.at(row), at.load(from.at(row)));
    }
    return;
  }
  int col = 0;
#if HWY_TARGET != HWY_SCALAR
  if (from.row_stride == 1) {
    col = transpose_columns(FloatTag(), col, rows, cols, from, to);
    col = transpose_columns(hn::Full128<float>(), col, rows, cols, from, to);
  }
#endif
  for (; col < cols; ++col) {
    for (int row = 0; row < rows; ++row) to.at(row)[col] = *from.at(row, col);
  }
}

void zero_rows(int rows, int cols, Matrix<float> out) {
  for (int col = 0; col < cols; col += kLanes) {
    for (int row = 0; row < rows; ++row) Whole::store(out.at(row) + col, 0);
  }
}

void spread(int rows, int cols, const int* sources, Matrix<float> x) {
  for (int row = rows - 1; row > 0 && sources[row] != row; --row) {
    const float* const from = x.at(sources[row]);
    float* const to = x.at(row);
    for (int col = 0; col < cols; col += kLanes) Whole::store(to + col, Whole::load_part(from + col));
  }
}

void one_output(int cols, float dy, const float* x, const float* weights, float* dx, float* gradient) {
  for (const Chunk at : chunks(cols)) {
    at.store(dx, at.load(dx) + select(at.load(x) > 0, dy * at.load(weights), 0));
    at.store(gradient, at.load(gradient) + dy * at.load(x));
  }
}

template <int kVectors>
struct SumPanel {
  HWY_NOINLINE static void run(int rows, Matrix<const float> from, float* out, int col, int tail_cols) {
    const Chunk tail(0, tail_cols);
    auto sums = Strip<kVectors>::load(out + col, tail);
    for (int row = 0; row < rows; ++row) sums.add(1, Strip<kVectors>::load(from.at(row) + col, tail));
    sums.store(out + col, tail);
  }
};

void sum_rows(int rows, int cols, Matrix<const float> from, float* out) {
  for_each_panel<SumPanel, kSparseVectors>(cols, rows, from, out);
}

ACERLAB_LANES_END

#if HWY_ONCE
namespace acerlab::kernels {

HWY_EXPORT(add_lists);
HWY_EXPORT(copy_matrix);
HWY_EXPORT(zero_rows);
HWY_EXPORT(spread);
HWY_EXPORT(one_output);
HWY_EXPORT(sum_rows);

void cpu::through_output(int cols, float dy, const float* x, const float* weights, float* dx,
                         float* gradient) {
  HWY_DYNAMIC_DISPATCH(one_output)(cols, dy, x, weights, dx, gradient);
}

void cpu::clear(int rows, int cols, Matrix<float> out) { HWY_DYNAMIC_DISPATCH(zero_rows)(rows, cols, out); }

void cpu::spread_rows(int rows, int cols, const int* sources, Matrix<float> x) {
  HWY_DYNAMIC_DISPATCH(spread)(rows, cols, sources, x);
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
