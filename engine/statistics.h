// Order statistics and scans of a column: f32 [learners, rows, 1], with any strides. Each learner's live rows
// are taken on their own. These wait for the device, so no recorded step may call them, and have no gradient.
#pragma once

#include <vector>

#include "engine/tensor.h"
#include "kernels/statistics.h"

namespace acerlab {

using kernels::Statistics;

/// One for each learner.
std::vector<Statistics> statistics(const Tensor& column);

/// In rising order, with NaN last.
Tensor sorted(const Tensor& column);

/// Each row plus all those before it.
Tensor cumulative_sum(const Tensor& column);

}  // namespace acerlab
