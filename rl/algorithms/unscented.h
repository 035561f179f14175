// The unscented Kalman filter of KTD, which observes one number at a time.
#pragma once

#include <Eigen/Core>
#include <cmath>

#include "kernels/cpu/unscented.h"

namespace acerlab::rl {

/// It keeps the covariance as its Cholesky factor L, which stays valid whatever the rounding. The 2p + 1
/// sigma points are the mean, the mean plus `spread` times each column of L, and the mean minus the same.
class UnscentedFilter {
 public:
  struct Moments {
    double mean, variance;
  };

  /// The covariance starts as `variance`·I. The transform has κ = 1, β = 0 and this α, which is 1 if plain.
  UnscentedFilter(const Eigen::VectorXd& mean, double variance, double alpha)
      : state_(mean.size(), mean.size() + 1), alpha_(alpha), spread_(alpha * std::sqrt(mean.size() + 1.0)) {
    state_.setZero().col(0) = mean;
    state_.rightCols(size()).diagonal().setConstant(std::sqrt(variance));
  }

  /// [mean, L]. A linear function of the parameters acts on its rows, and `sigma_points` spells that out.
  const Eigen::MatrixXd& state() const { return state_; }
  Eigen::MatrixXd& state() { return state_; }
  double spread() const { return spread_; }

  /// A column a point. Rows of the mean alone are one point.
  static Eigen::ArrayXXd sigma_points(const Eigen::MatrixXd& rows, double spread) {
    const Eigen::Index p = rows.cols() - 1;
    Eigen::ArrayXXd points(rows.rows(), 2 * p + 1);
    points.col(0) = rows.col(0);
    points.middleCols(1, p) = (spread * rows.rightCols(p)).colwise() + rows.col(0);
    points.rightCols(p) = (-spread * rows.rightCols(p)).colwise() + rows.col(0);
    return points;
  }

  /// Of a function, from its images of the sigma points.
  Moments moments(const Eigen::ArrayXd& images) const {
    // Taken about the first image, the sums need none of its weights, which are negative for a small α.
    const Eigen::ArrayXd offsets = images - images[0];
    const double weight = 1 / (2 * spread_ * spread_);
    const double shift = weight * offsets.sum();
    return {images[0] + shift, weight * offsets.square().sum() - alpha_ * alpha_ * shift * shift};
  }

  /// P ← (1 + η)·P. It comes before the sigma points are taken.
  void predict(double eta) {
    if (eta > 0) state_.rightCols(size()) *= std::sqrt(1 + eta);
  }

  /// Takes in an observation of the function whose images these are, made with the variance `noise`.
  ///
  /// The covariance of the parameters with the images is L·v, so P − S·K·K' = L·(I − v·v'/S)·L'. The middle
  /// term's Cholesky factor has a closed form (Carlson's), which one pass over the columns applies.
  void correct(const Eigen::ArrayXd& images, double observed, double noise) {
    const Eigen::Index p = size();
    const auto [mean, variance] = moments(images);
    const Eigen::ArrayXd v = (images.segment(1, p) - images.tail(p)) / (2 * spread_);
    double before = noise + std::max(variance - v.square().sum(), 0.0);  // S, less the v² up to column j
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
