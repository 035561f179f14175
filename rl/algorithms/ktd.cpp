// Kalman temporal differences (KTD-Q) with bonus-greedy exploration (Daubigney, Geist and Pietquin 2012): a
// Kalman filter over the parameters of Q, which observes each reward as Q(s, a) − γ·max Q(s', ·).
#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "engine/parameters.h"
#include "kernels/cpu/unscented.h"
#include "rl/algorithms/built_in.h"
#include "rl/algorithms/matrices.h"
#include "rl/algorithms/unscented.h"
#include "rl/mismatch.h"

namespace acerlab::rl {
namespace {

using Eigen::ArrayXd;
using Eigen::ArrayXXd;
using Eigen::Index;
using Eigen::MatrixXd;

/// The cost of a time step is quadratic in the number of parameters.
constexpr Index kMostParameters = 2048;

/// The paper's two forms of Q. A cell is one entry of the observation.
/// - With no hidden units, Q is linear. Each action has a bias, a weight for each cell named
///   "variable=value", and weights for three Gaussian basis functions of every other cell.
/// - Otherwise the cells and a one-hot action feed a layer of tanh units with no biases. The parameters are
///   each input's weights in turn, then the output's weights, then its bias.
class Approximator {
 public:
  Approximator(const Spaces& spaces, Index hidden)
      : hidden_(hidden), cells_(std::ssize(spaces.cells)), actions_(std::ssize(spaces.summary_actions)) {
    for (const std::string& name : spaces.cells) continuous_.push_back(name.find('=') == std::string::npos);
    features_ = 1 + cells_ + (std::ssize(kCentres) - 1) * std::ranges::count(continuous_, true);
  }

  Index hidden() const { return hidden_; }
  Index size() const { return hidden_ == 0 ? actions_ * features_ : (cells_ + actions_ + 1) * hidden_ + 1; }

  /// Calls `visit(action, images)` for each allowed action, where `images` holds its Q at each sigma point.
  /// `state` is UnscentedFilter::state(), or only its first column, the mean.
  void rate(const MatrixXd& state, double spread, const Observed& observed, auto visit) const {
    const auto points = [spread](const MatrixXd& rows) {
      return UnscentedFilter::sigma_points(rows, spread);
    };
    const auto each_action = [&](auto images) {
      for (int action = 0; action < actions_; ++action) {
        if (observed.mask[action] != 0) visit(action, ArrayXd(images(action).transpose()));
      }
    };
    if (hidden_ == 0) {
      const Eigen::RowVectorXd phi = features(observed);
      return each_action(
          [&](int action) { return points(phi * state.middleRows(action * features_, features_)); });
    }
    const auto unit = [&](Index input) { return state.middleRows(input * hidden_, hidden_); };
    MatrixXd from_cells = MatrixXd::Zero(hidden_, state.cols());
    for (const auto [index, value] : observed.cells) {
      const Index nonzero = std::min(state.cols(), 1 + (index + 1) * hidden_);  // `state` is triangular
      from_cells.leftCols(nonzero) += double{value} * unit(index).leftCols(nonzero);
    }
    const ArrayXXd bias = points(state.bottomRows(1));
    each_action([&](int action) {
      ArrayXXd images = bias;
      kernels::cpu::add_sigma_point_values({.units = static_cast<int>(hidden_),
                                            .offsets = static_cast<int>(state.cols() - 1),
                                            .spread = spread,
                                            .from_cells = transposed(from_cells),
                                            .from_action = transposed(unit(cells_ + action)),
                                            .output = transposed(unit(cells_ + actions_))},
                                           images.data());
      return images;
    });
  }

 private:
  static constexpr std::array kCentres{0.0, 0.5, 1.0};
  static constexpr double kWidth = 0.25;

  static kernels::Matrix<const double> transposed(const auto& block) {
    return {block.data(), block.outerStride()};
  }

  Eigen::RowVectorXd features(const Observed& observed) const {
    std::vector<double> dense(cells_);
    for (const auto [index, value] : observed.cells) dense[index] = value;
    std::vector phi{1.0};
    for (Index i = 0; i < cells_; ++i) {
      if (!continuous_[i]) {
        phi.push_back(dense[i]);
        continue;
      }
      for (const double centre : kCentres)
        phi.push_back(std::exp(-std::pow((dense[i] - centre) / kWidth, 2) / 2));
    }
    return Eigen::Map<const Eigen::RowVectorXd>(phi.data(), features_);
  }

  Index hidden_, cells_, actions_, features_;
  std::vector<bool> continuous_;
};

Approximator checked(const Spaces& spaces, Index hidden) {
  if (!spaces.payload_slots.empty())
    throw Mismatch("ktd takes no payloads", Mismatch::Remedy::kNoPayloads, "use summary actions");
  Approximator q(spaces, hidden);
  if (q.size() > kMostParameters)
    throw Mismatch(fmt::format("ktd takes at most {} parameters, and {} cells with {} hidden units make {}",
                               kMostParameters, spaces.cells.size(), hidden, q.size()),
                   Mismatch::Remedy::kFewerInputs, "use fewer of either");
  return q;
}

/// Identical hidden units would stay identical, so a network starts from random weights.
Eigen::VectorXd first_mean(const Approximator& q, const Settings& settings, std::uint64_t seed) {
  Eigen::VectorXd mean = Eigen::VectorXd::Zero(q.size());
  kernels::Random random(seed, Purpose::kWeights, 0);
  for (double& weight : mean) weight = q.hidden() > 0 ? settings.weight_deviation * normal(random) : 0;
  return mean;
}

/// No realistic return needs a weight this large, so exceeding it counts as divergence.
constexpr double kLargestWeight = 1e6;

class Ktd : public HostLearner {
 public:
  Ktd(const Spaces& spaces, const Settings& settings, const LearnerSettings& learner)
      : q_(checked(spaces, static_cast<Index>(hyperparameter(settings, learner, "ktd-units")))),
        filter_(first_mean(q_, settings, learner.seed), hyperparameter(settings, learner, "prior-variance"),
                hyperparameter(settings, learner, "sigma-spread")),
        discount_(learner.acer.discount),
        process_noise_(hyperparameter(settings, learner, "process-noise")),
        reward_noise_(hyperparameter(settings, learner, "reward-noise")),
        bonus_(hyperparameter(settings, learner, "bonus")),
        bonus_midpoint_(hyperparameter(settings, learner, "bonus-midpoint")),
        largest_weight_(kLargestWeight * std::max(learner.acer.reward_scale, 1.0F)) {}

  Action explore(const Observed& observed, kernels::Random& /*random*/) const override {
    std::vector<ActionValue> values;
    rate(observed, [&](int action, const ArrayXd& images) {
      const auto [mean, variance] = filter_.moments(images);
      const double deviation = std::sqrt(std::max(variance, 0.0));
      values.push_back({{action, 0}, mean + bonus_ * deviation / (bonus_midpoint_ + deviation)});
    });
    return best_of(values);
  }

  void learn(const Experience& turn) override {
    filter_.predict(process_noise_);
    Observed taken{turn.before.cells, std::vector<float>(turn.before.mask.size())};
    taken.mask[turn.action.summary] = 1;
    ArrayXd images;
    rate(taken, [&](int /*action*/, const ArrayXd& q) { images = q; });
    if (turn.status != Status::kTerminal) {
      ArrayXd best = ArrayXd::Constant(images.size(), -HUGE_VAL);
      rate(turn.after, [&](int /*action*/, const ArrayXd& q) { best = best.max(q); });
      images -= discount_ * best;
    }
    filter_.correct(images, turn.reward, reward_noise_);
  }

  /// The filter uses doubles, so it can diverge long before any number overflows.
  bool diverged() const override {
    return !filter_.state().allFinite() || filter_.state().col(0).cwiseAbs().maxCoeff() > largest_weight_;
  }

  ArrayFile policy() const override {
    ArrayFile file;
    file.set("hidden_units", {1}, std::vector{static_cast<int>(q_.hidden())});
    store(file, "mean", MatrixXd(filter_.state().col(0)));
    return file;
  }
  ArrayFile checkpoint() const override {
    ArrayFile file;
    store(file, "mean_and_factor", filter_.state());
    return file;
  }
  void restore(const ArrayFile& file) override {
    filter_.state() = load(file, "mean_and_factor", q_.size(), q_.size() + 1);
  }

 private:
  void rate(const Observed& observed, const std::function<void(int, const ArrayXd&)>& visit) const {
    q_.rate(filter_.state(), filter_.spread(), observed, visit);
  }

  Approximator q_;
  UnscentedFilter filter_;
  double discount_, process_noise_, reward_noise_, bonus_, bonus_midpoint_, largest_weight_;
};

std::unique_ptr<HostLearner> start(const Spaces& spaces, const Settings& settings,
                                   const LearnerSettings& learner) {
  return std::make_unique<Ktd>(spaces, settings, learner);
}

QFunction read_policy(const Spaces& spaces, const ArrayFile& file) {
  const int hidden = file.get<int>("hidden_units", {1}).front();
  if (hidden < 0) file.fail("its count of hidden units is negative; use an undamaged copy");
  const Approximator q(spaces, hidden);
  return [q, mean = load(file, "mean", q.size())](const Observed& observed) {
    std::vector<ActionValue> values;
    q.rate(mean, 0, observed, [&](int action, const ArrayXd& image) {
      values.push_back({{action, 0}, image[0]});
    });
    return values;
  };
}

void set_defaults(Defaults& own) {
  own.settings.weight_deviation = 0.3F;
  own.learner.acer.discount = 0.7F;
  own.inputs = Defaults::Inputs::kFewest;
  own.payloads = false;
}

}  // namespace

Algorithm ktd() {
  return {.name = "ktd",
          .host = {start, read_policy},
          .features = {Feature::kDiscount, Feature::kRewardScale, Feature::kRandomWeights},
          .set_defaults = set_defaults,
          .knobs = {{"ktd-units", "Hidden units of Q; 0 for the linear form", 0, 0, 256, true},
                    {"prior-variance", "Of each parameter, at the start", 0.01, 1e-9},
                    {"process-noise", "Eta: each turn scales the covariance by 1 + eta", 0, 0, 1},
                    {"reward-noise", "The variance of a scaled reward about its prediction", 0.01, 1e-9},
                    {"sigma-spread", "Alpha of the unscented transform; 1 is the plain one", 1, 1e-3, 1},
                    {"bonus", "Beta, the most that doubt adds to Q when exploring", 0.6},
                    {"bonus-midpoint", "Beta 0, the deviation of Q that earns half the bonus", 0.1, 1e-9}}};
}

}  // namespace acerlab::rl
