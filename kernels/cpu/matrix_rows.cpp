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

void copy_matrix(int rows, int cols, Matrix<const float> from, Matrix<float> to) {
  if (from.col_stride == 1) {
    for (int row = 0; row < rows; ++row) {
      for (const Chunk at : chunks(cols)) at.store(to.at(row), at.load(from.at(row)));
    }
    return;
  }
  // A transposed source is read four columns at a time and transposed in 4 × 4 blocks.
  for (int first = 0; first < cols; first += 4) {
    int row = 0;
#if HWY_TARGET != HWY_SCALAR
    const hn::Full128<float> four;
    for (; from.row_stride == 1 && first + 4 <= cols && row + 4 <= rows; row += 4) {
      const auto a = hn::LoadU(four, from.at(row, first)), b = hn::LoadU(four, from.at(row, first + 1));
      const auto c = hn::LoadU(four, from.at(row, first + 2)), d = hn::LoadU(four, from.at(row, first + 3));
      const auto ac_low = hn::InterleaveLower(four, a, c), ac_high = hn::InterleaveUpper(four, a, c);
      const auto bd_low = hn::InterleaveLower(four, b, d), bd_high = hn::InterleaveUpper(four, b, d);
      hn::StoreU(hn::InterleaveLower(four, ac_low, bd_low), four, to.at(row) + first);
      hn::StoreU(hn::InterleaveUpper(four, ac_low, bd_low), four, to.at(row + 1) + first);
      hn::StoreU(hn::InterleaveLower(four, ac_high, bd_high), four, to.at(row + 2) + first);
      hn::StoreU(hn::InterleaveUpper(four, ac_high, bd_high), four, to.at(row + 3) + first);
    }
#endif
    for (; row < rows; ++row) {
      for (int col = first; col < std::min(first + 4, cols); ++col) to.at(row)[col] = *from.at(row, col);
    }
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
