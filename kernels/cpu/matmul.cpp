#include "kernels/matmul.h"

#include "kernels/cpu/product.h"

namespace acerlab::kernels {

void Matmul::on_cpu() const {
  for (int channel = 0; channel < out.channels; ++channel) {
    for (int learner = 0; learner < out.learners; ++learner) {
      const Matrix<const float> left = matrix(a, learner, channel);
      const Matrix<const float> right = matrix(b, learner, channel);
      cpu::multiply_deep(Product{out.live_rows(learner), out.cols,
                                 transpose_a ? a.live_rows(learner) : a.cols,
                                 transpose_a ? left.transposed() : left,
                                 transpose_b ? right.transposed() : right, matrix(out, learner, channel)});
    }
  }
}

}  // namespace acerlab::kernels
