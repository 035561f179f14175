// Sorts, scans and summaries of each learner's live rows. On CUDA they run on Thrust, which allocates and
// waits, so unlike other ops they cannot be captured. Views have one channel and one column, and the outputs
// and workspaces are contiguous.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "kernels/view.h"

namespace acerlab::kernels {

/// With no live rows, all but the count are NaN.
struct Statistics {
  static constexpr const char* kTypeName = "statistics";
  int count;
  float mean;
  float deviation;  ///< the sample's standard deviation, over count - 1; 0 for one row
  float min, median, max;
};

/// Sums of distances from the median. That lies within a deviation of the mean, so the variance does not
/// cancel.
struct Moments {
  static constexpr const char* kTypeName = "moments";
  double sum, squares;

  ACERLAB_HD static Moments of(double distance) { return {distance, distance * distance}; }
  ACERLAB_HD Moments operator+(const Moments& other) const {
    return {sum + other.sum, squares + other.squares};
  }
};

/// Rising order, with NaN last.
struct Sort {
  ACERLAB_OP("sorted")
  In<float> values;
  Out<std::uint64_t> keys;  ///< workspace, a key a value
  Out<float> out;

  /// An integer that sorts as the float does, and back. Every NaN gets the highest.
  ACERLAB_HD static std::uint32_t key(float value) {
    if (std::isnan(value)) return ~0U;
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return bits >> 31U != 0 ? ~bits : bits | 1U << 31U;
  }
  ACERLAB_HD static float value(std::uint32_t key) {
    return std::bit_cast<float>(key >> 31U != 0 ? key ^ 1U << 31U : ~key);
  }
};

/// Each row gets the sum of the rows up to it, added in double precision.
struct CumulativeSum {
  ACERLAB_OP("cumulative_sum")
  In<float> values;
  Out<float> out;
};

struct Summarise {
  ACERLAB_OP("statistics")
  In<float> sorted;
  Out<Moments> moments;  ///< workspace, one a learner
  Out<Statistics> out;   ///< [learners, 1, 1]

  /// The learner has a live row.
  ACERLAB_HD double median(int learner) const {
    const int count = sorted.live_rows(learner);
    return (static_cast<double>(sorted(learner, (count - 1) / 2)) + sorted(learner, count / 2)) / 2;
  }

  /// Once `moments` is filled.
  ACERLAB_HD Statistics finish(int learner) const {
    constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
    const int count = sorted.live_rows(learner);
    if (count == 0) return {0, kNan, kNan, kNan, kNan, kNan};
    const auto [sum, squares] = moments(learner);
    const double variance = (squares - sum * sum / count) / (count > 1 ? count - 1 : 1);
    return {.count = count,
            .mean = static_cast<float>(median(learner) + sum / count),
            .deviation = static_cast<float>(std::sqrt(variance)),
            .min = sorted(learner, 0),
            .median = static_cast<float>(median(learner)),
            .max = sorted(learner, count - 1)};
  }
};

}  // namespace acerlab::kernels
