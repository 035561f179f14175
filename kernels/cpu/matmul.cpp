#include "kernels/matmul.h"

#include <algorithm>
#include <array>

#include "kernels/cpu/product.h"

namespace acerlab::kernels {
namespace {

/// Takes b in blocks that fit L1, each packed so that its columns are contiguous.
void multiply_in_blocks(const Product& whole) {
  constexpr int kBlock = 64;
  alignas(64) std::array<float, kBlock * kBlock> storage;  // NOLINT(*-member-init): written before read
  const Matrix<float> block{storage.data(), kBlock};
  for (int col = 0; col < whole.cols; col += kBlock) {
    const int cols = std::min(kBlock, whole.cols - col);
    const Matrix<float> out = whole.out.from(0, col);
    for (int step = 0; step == 0 || step < whole.depth; step += kBlock) {
      const int depth = std::min(kBlock, whole.depth - step);
      cpu::pack(depth, cols, whole.b.from(step, col), block);
      cpu::multiply(Product{whole.rows, cols, depth, whole.a.from(0, step), block.read(), out,
                            step == 0 ? Matrix<const float>() : out.read()});
    }
  }
}

}  // namespace

void Matmul::on_cpu() const {
  for (int channel = 0; channel < out.channels; ++channel) {
    for (int learner = 0; learner < out.learners; ++learner) {
      const Matrix<const float> left = matrix(a, learner, channel);
      const Matrix<const float> right = matrix(b, learner, channel);
      multiply_in_blocks({out.live_rows(learner), out.cols, transpose_a ? a.live_rows(learner) : a.cols,
                          transpose_a ? left.transposed() : left, transpose_b ? right.transposed() : right,
                          matrix(out, learner, channel)});
    }
  }
}

}  // namespace acerlab::kernels
