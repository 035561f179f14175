// An unscented Kalman filter with scalar observations, for rl/algorithms/ktd.cpp.
#pragma once

#include <Eigen/Core>
#include <cmath>

#include "kernels/cpu/unscented.h"

namespace acerlab::rl {

/// Stores the covariance P of p parameters as its Cholesky factor L, which stays valid under rounding. The 2p
/// + 1 sigma points are the mean, and the mean plus and minus `spread` times each column of L.
class UnscentedFilter {
 public:
  struct Moments {
    double mean, variance;
  };

  /// P starts as `variance`·I. The transform uses κ = 1, β = 0 and this α; α = 1 is the unscaled transform.
  UnscentedFilter(const Eigen::VectorXd& mean, double variance, double alpha)
      : state_(mean.size(), mean.size() + 1), alpha_(alpha), spread_(alpha * std::sqrt(mean.size() + 1.0)) {
    state_.setZero().col(0) = mean;
    state_.rightCols(size()).diagonal().setConstant(std::sqrt(variance));
  }

  /// Returns the matrix [mean, L]. Apply a linear function to it, then expand that with `sigma_points`.
  const Eigen::MatrixXd& state() const { return state_; }
  Eigen::MatrixXd& state() { return state_; }
  double spread() const { return spread_; }

  /// Expands rows of [mean, L] to one column per sigma point. The mean alone gives a single point.
  static Eigen::ArrayXXd sigma_points(const Eigen::MatrixXd& rows, double spread) {
    const Eigen::Index p = rows.cols() - 1;
    Eigen::ArrayXXd points(rows.rows(), 2 * p + 1);
    points.col(0) = rows.col(0);
    points.middleCols(1, p) = (spread * rows.rightCols(p)).colwise() + rows.col(0);
    points.rightCols(p) = (-spread * rows.rightCols(p)).colwise() + rows.col(0);
    return points;
  }

  /// Returns a function's mean and variance, given its values (`images`) at the sigma points.
  Moments moments(const Eigen::ArrayXd& images) const {
    // Centring on the first value removes the central point's weights, which are negative for a small α.
    const Eigen::ArrayXd offsets = images - images[0];
    const double weight = 1 / (2 * spread_ * spread_);
    const double shift = weight * offsets.sum();
    return {images[0] + shift, weight * offsets.square().sum() - alpha_ * alpha_ * shift * shift};
  }

  /// Adds process noise: P ← (1 + η)·P. Call this before taking the sigma points.
  void predict(double eta) {
    if (eta > 0) state_.rightCols(size()) *= std::sqrt(1 + eta);
  }

  /// Updates on an observation, with variance `noise`, of the function whose sigma-point values are `images`.
  /// With innovation variance S, gain K and cross-covariance L·v, P becomes P − S·K·K' = L·(I − v·v'/S)·L'.
  /// The middle term's Cholesky factor has a closed form (Carlson's), applied in one pass over the columns.
  void correct(const Eigen::ArrayXd& images, double observed, double noise) {
    const Eigen::Index p = size();
    const auto [mean, variance] = moments(images);
    const Eigen::ArrayXd v = (images.segment(1, p) - images.tail(p)) / (2 * spread_);
    double before = noise + std::max(variance - v.square().sum(), 0.0);  // S minus v[i]² for all i ≤ j
    Eigen::VectorXd covariance = Eigen::VectorXd::Zero(p);               // L·v, over the columns after j
    for (Eigen::Index j = p - 1; j >= 0; --j) {
      const double after = before + v[j] * v[j];
      const double keep = std::sqrt(before / after);
      const double shed = v[j] * keep / before;
      kernels::cpu::downdate_column(static_cast<int>(p - j), keep, shed, v[j], &state_(j, j + 1),
                                    &covariance[j]);
      before = after;
    }
    state_.col(0) += (observed - mean) / before * covariance;
  }

 private:
  Eigen::Index size() const { return state_.rows(); }

  Eigen::MatrixXd state_;
  double alpha_, spread_;
};

}  // namespace acerlab::rl
