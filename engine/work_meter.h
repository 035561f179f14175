// Helps an op report its FLOPs and bytes (kernels/op.h). engine/tensor.h explains learners and live rows.
#pragma once

#include <algorithm>
#include <functional>
#include <numeric>
#include <vector>

#include "engine/device.h"
#include "kernels/cuda/runtime.h"
#include "kernels/probe.h"
#include "kernels/view.h"

namespace acerlab {

/// Measures the live part of views, summed over the learners. It waits for the device to read the counts.
class WorkMeter {
 public:
  WorkMeter(Device device, kernels::Observer& observer) : device_(device), observer_(observer) {}

  /// Reports the work of one part of the op. `name` must match that part's kernels::Probe.
  void part(const char* name, kernels::Work work) { observer_.did(name, work); }

  double rows(const auto& view) const {
    const std::vector<int> each = rows_of_each(view);
    return std::accumulate(each.begin(), each.end(), 0.0);
  }
  double elements(const auto& view) const { return rows(view) * view.cols * view.channels; }
  /// Returns the bytes that the views occupy. A broadcast axis counts once.
  double bytes(const auto&... views) const { return ((stored(views) * sizeof(*views.data)) + ...); }

  /// Sums `term(number of entries in the row)` over the live rows of a sparse matrix.
  template <class Term = std::identity>
  double sum(const auto& cells, const auto& counts, Term term = {}) const {
    const std::vector<int> live = rows_of_each(cells);
    const std::vector<int> all =
        read(counts.data, counts.row(counts.learners - 1, counts.rows - 1) - counts.data + 1);
    double result = 0;
    for (int learner = 0; learner < std::ssize(live); ++learner) {
      for (int row = 0; row < live[learner]; ++row)
        result += term(all[counts.row(learner, row) - counts.data]);
    }
    return result;
  }
  /// Counts the live rows that have any entry. The row of a finished episode has none.
  double rows_in_use(const auto& cells, const auto& counts) const {
    return sum(cells, counts, [](int entries) { return entries > 0 ? 1 : 0; });
  }
  /// Sums a contiguous view's elements, or one field of them.
  template <class Field = std::identity>
  double total(const auto& view, Field field = {}) const {
    double result = 0;
    for (const auto& element : read(view.data, std::int64_t{view.learners} * view.rows * view.cols))
      result += std::invoke(field, element);
    return result;
  }

 private:
  template <class T>
  std::vector<T> read(const T* data, std::int64_t count) const {
    if (!device_.is_cuda()) return {data, data + count};
    std::vector<T> values(count);
    kernels::cuda::download(device_.stream(), values.data(), data, count * sizeof(T));
    return values;
  }
  std::vector<int> rows_of_each(const auto& view) const {
    return view.live != nullptr ? read(view.live, view.learners) : std::vector(view.learners, view.rows);
  }
  double stored(const auto& view) const {
    if (!view) return 0;
    const auto extent = [](int size, std::int64_t stride) { return stride == 0 ? 1.0 : size; };
    return (view.row_stride == 0 ? std::min<double>(rows(view), view.learners) : rows(view)) *
           extent(view.learners, view.learner_stride) / view.learners * extent(view.cols, view.col_stride) *
           extent(view.channels, view.channel_stride);
  }

  Device device_;
  kernels::Observer& observer_;
};

/// Reports the work of an op that has just been launched to this thread's observer, if it counts work.
template <class Op>
void report_work(Device device, const Op& op) {
  if constexpr (requires(WorkMeter meter) { op.work(meter); }) {
    kernels::Observer* const observer = kernels::Observer::current();
    if (observer == nullptr || !observer->counts_work()) return;
    WorkMeter meter(device, *observer);
    observer->did(nullptr, op.work(meter));
  }
}

}  // namespace acerlab
