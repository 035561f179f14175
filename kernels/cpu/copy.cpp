#include "kernels/copy.h"

#include <algorithm>
#include <cstring>
#include <span>

namespace acerlab::kernels {

void Copy::on_cpu() const {
  const int run = from.col_stride == 1 && to.col_stride == 1 ? to.cols : 1;
  for (int channel = 0; channel < to.channels; ++channel) {
    for (int learner = 0; learner < to.learners; ++learner) {
      for (int row = 0, rows = live_rows(learner); row < rows; ++row) {
        for (int col = 0; col < to.cols; col += run)
          std::memcpy(element(to, channel, learner, row, col), element(from, channel, learner, row, col),
                      static_cast<std::size_t>(run) * element_bytes);
      }
    }
  }
}

void ToDense::on_cpu() const {
  for (int channel = 0; channel < out.channels; ++channel) {
    for (int learner = 0; learner < out.learners; ++learner) {
      for (int row = 0, rows = out.live_rows(learner); row < rows; ++row) {
        float* const dense = out.row(learner, row, channel);
        std::fill_n(dense, out.cols, 0.0F);
        for (const auto [col, value] :
             std::span(cells.row(learner, row, channel), *counts.row(learner, row, channel)))
          dense[col] = value;
      }
    }
  }
}

}  // namespace acerlab::kernels
