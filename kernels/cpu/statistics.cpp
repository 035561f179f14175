#include "kernels/statistics.h"

#include <algorithm>
#include <span>

namespace acerlab::kernels {

void Sort::on_cpu() const {
  for (int learner = 0; learner < values.learners; ++learner) {
    const int count = values.live_rows(learner);
    for (int row = 0; row < count; ++row) keys(learner, row) = key(values(learner, row));
    std::ranges::sort(std::span(&keys(learner), count));
    for (int row = 0; row < count; ++row) out(learner, row) = value(keys(learner, row));
  }
}

void CumulativeSum::on_cpu() const {
  for (int learner = 0; learner < values.learners; ++learner) {
    double sum = 0;
    for (int row = 0; row < values.live_rows(learner); ++row) {
      sum += values(learner, row);
      out(learner, row) = static_cast<float>(sum);
    }
  }
}

void Summarise::on_cpu() const {
  for (int learner = 0; learner < sorted.learners; ++learner) {
    Moments total{};
    for (int row = 0; row < sorted.live_rows(learner); ++row)
      total = total + Moments::of(sorted(learner, row) - median(learner));
    moments(learner) = total;
    out(learner) = finish(learner);
  }
}

}  // namespace acerlab::kernels
