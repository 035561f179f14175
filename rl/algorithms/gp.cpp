// Episodic sparse GP-SARSA (Weisz 2017, 2.3.3 and 3.9), which is also the GPTD of Daubigney et al. 2012.
// rl/actions.h explains summary actions and payloads.
//
// At the end of an episode, the recursion equals GP regression on each turn's discounted return, with
// independent noise. The kernel is 0 between summary actions, so each has its own posterior and dictionary of
// support points, and a turn's cost is quadratic in the size of one dictionary only.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/parameters.h"
#include "rl/actions.h"
#include "rl/algorithms/built_in.h"
#include "rl/algorithms/matrices.h"

namespace acerlab::rl {
namespace {

using Cells = std::vector<kernels::Cell>;
using Eigen::Index;
using Eigen::MatrixXd;
using Eigen::VectorXd;

double squared_length(const Cells& cells) {
  double total = 0;
  for (const auto [index, value] : cells) total += double{value} * value;
  return total;
}

/// The covariance function between two observations.
struct Kernel {
  double self(const Cells& x) const { return scale * scale * (width > 0 ? 1 : squared_length(x)); }

  double scale;
  double width;  ///< length scale of a Gaussian kernel, or 0 for the linear kernel
};

/// Returns one row per payload: a constant 1 and then the payload's bits, normalised to unit length.
MatrixXd unit_payloads(int slots) {
  MatrixXd units = MatrixXd::Ones(1 << slots, slots + 1);
  for (int payload = 0; payload < units.rows(); ++payload) {
    for (int slot = 0; slot < slots; ++slot) units(payload, slot + 1) = payload >> slot & 1;
  }
  units.rowwise().normalize();
  return units;
}

/// The posterior of one summary action's Q: mean k'α and variance k(x, x) − k'Ck, where k holds the kernel
/// between x and each dictionary point. The kernel is linear in the payload's unit vector u, so k = B·u for a
/// matrix B, and one product with B serves every payload.
class Posterior {
 public:
  Posterior(Kernel kernel, int cells, int slots)
      : kernel_(kernel), units_(unit_payloads(slots)), points_(0, cells), payloads_(0, slots + 1) {}

  /// Returns the mean of Q for each payload.
  VectorXd means(const Cells& x) const { return means_of(between(x)); }
  /// Draws Q independently for each payload, with the standard deviation multiplied by `boldness`.
  VectorXd draw(const Cells& x, double boldness, kernels::Random& random) const {
    const MatrixXd b = between(x);
    // C is symmetric, so in a quadratic form twice its lower triangle replaces both triangles.
    MatrixXd cb = c_.triangularView<Eigen::StrictlyLower>() * b;
    cb = 2 * cb + c_.diagonal().asDiagonal() * b;
    const MatrixXd explained = units_ * MatrixXd(b.transpose() * cb);
    VectorXd draws = means_of(b);
    for (Index p = 0; p < draws.size(); ++p) {
      const double variance = kernel_.self(x) - explained.row(p).dot(units_.row(p));
      draws[p] += boldness * std::sqrt(std::max(variance, 0.0)) * normal(random);
    }
    return draws;
  }

  /// Adds the point to the dictionary if that is not full and leaves more than `threshold` of the point's
  /// prior variance unexplained. Otherwise the update uses the point's projection on the dictionary.
  void observe(const Cells& x, Index payload, double value, double noise, double threshold, int capacity) {
    const VectorXd unit = units_.row(payload);
    VectorXd k = between(x) * unit;
    VectorXd g = factor_.triangularView<Eigen::Lower>().solve(k);
    if (const double unexplained = kernel_.self(x) - g.squaredNorm();
        unexplained > threshold && size() < capacity) {
      admit(x, unit, g, unexplained);
      k.conservativeResize(size());
      k[size() - 1] = kernel_.self(x);
      g = VectorXd::Unit(size(), size() - 1);
    } else {
      factor_.transpose().triangularView<Eigen::Upper>().solveInPlace(g);
    }
    const VectorXd c = g - c_.selfadjointView<Eigen::Lower>() * k;
    const double precision = 1 / (noise + k.dot(c));
    alpha_ += (value - k.dot(alpha_)) * precision * c;
    c_.selfadjointView<Eigen::Lower>().rankUpdate(c, precision);
  }

  bool finite() const { return alpha_.allFinite(); }

  /// Saves what the mean needs and, if `whole`, also what further learning needs.
  void save(ArrayFile& file, const std::string& prefix, bool whole) const {
    store(file, prefix + "points", points_);
    store(file, prefix + "squared_lengths", squared_lengths_);
    store(file, prefix + "payloads", payloads_);
    store(file, prefix + "alpha", alpha_);
    if (!whole) return;
    store(file, prefix + "factor", factor_);
    store(file, prefix + "c", c_);
  }
  void restore(const ArrayFile& file, const std::string& prefix, bool whole) {
    const Index count = stored_rows(file, prefix + "alpha");
    points_ = load<Eigen::MatrixXf>(file, prefix + "points", count, points_.cols());
    squared_lengths_ = load(file, prefix + "squared_lengths", count);
    payloads_ = load(file, prefix + "payloads", count, payloads_.cols());
    alpha_ = load(file, prefix + "alpha", count);
    if (!whole) return;
    factor_ = load(file, prefix + "factor", count, count);
    c_ = load(file, prefix + "c", count, count);
  }

 private:
  Index size() const { return alpha_.size(); }

  /// Returns the matrix B of the class comment.
  MatrixXd between(const Cells& x) const {
    VectorXd k = VectorXd::Zero(size());
    for (const auto [index, value] : x) k += double{value} * points_.col(index).cast<double>();
    if (const double width = kernel_.width; width > 0)
      k = exp(((2 * k - squared_lengths_).array() - squared_length(x)) / (2 * width * width));
    k *= kernel_.scale * kernel_.scale;
    return k.asDiagonal() * payloads_;
  }

  VectorXd means_of(const MatrixXd& b) const { return units_ * VectorXd(b.transpose() * alpha_); }

  /// `row` is the point's row of the Cholesky factor, without the diagonal entry.
  void admit(const Cells& x, const VectorXd& unit, const VectorXd& row, double unexplained) {
    const Index last = size();
    points_.conservativeResizeLike(Eigen::MatrixXf::Zero(last + 1, points_.cols()));
    payloads_.conservativeResize(last + 1, Eigen::NoChange);
    for (VectorXd* list : {&squared_lengths_, &alpha_})
      list->conservativeResizeLike(VectorXd::Zero(last + 1));
    for (MatrixXd* square : {&factor_, &c_})
      square->conservativeResizeLike(MatrixXd::Zero(last + 1, last + 1));
    for (const auto [index, value] : x) points_(last, index) = value;
    squared_lengths_[last] = squared_length(x);
    payloads_.row(last) = unit;
    factor_.row(last).head(last) = row;
    factor_(last, last) = std::sqrt(unexplained);
  }

  Kernel kernel_;
  MatrixXd units_;
  // The dictionary, with one row per point.
  Eigen::MatrixXf points_;
  VectorXd squared_lengths_;
  MatrixXd payloads_;
  MatrixXd factor_;  // Cholesky factor of the Gram matrix; an updated inverse would accumulate rounding error
  VectorXd alpha_;
  MatrixXd c_;  // C; only the lower triangle is stored
};

struct Process {
  Process(const Spaces& spaces, Kernel prior) : kernel(prior) {
    const int slots = static_cast<int>(spaces.payload_slots.size());
    require_few_payloads({slots}, "GP-SARSA");
    for (const bool has_payload : spaces.has_payload)
      actions.emplace_back(kernel, static_cast<int>(spaces.cells.size()), has_payload ? slots : 0);
  }

  /// Lists the allowed actions with their values. `rate(posterior)` returns one value per payload.
  std::vector<ActionValue> values(const Observed& observed, auto rate) const {
    std::vector<ActionValue> all;
    for (int summary = 0; summary < std::ssize(actions); ++summary) {
      if (observed.mask[summary] == 0) continue;
      const VectorXd own = rate(actions[summary]);
      for (std::uint64_t payload = 0; const double q : own) all.push_back({{summary, payload++}, q});
    }
    return all;
  }
  std::vector<ActionValue> operator()(const Observed& observed) const {
    return values(observed, [&](const Posterior& action) { return action.means(observed.cells); });
  }

  ArrayFile save(bool whole) const {
    ArrayFile file;
    file.set("kernel", {2}, std::vector{kernel.scale, kernel.width});
    for (std::size_t i = 0; i < actions.size(); ++i) actions[i].save(file, prefix(i), whole);
    return file;
  }
  void restore(const ArrayFile& file, bool whole) {
    for (std::size_t i = 0; i < actions.size(); ++i) actions[i].restore(file, prefix(i), whole);
  }
  static std::string prefix(std::size_t action) { return fmt::format("action.{}.", action); }

  Kernel kernel;
  std::vector<Posterior> actions;
};

class GpSarsa : public HostLearner {
 public:
  GpSarsa(const Spaces& spaces, const Settings& settings, const LearnerSettings& learner)
      : process_(spaces, {hyperparameter(settings, learner, "kernel-scale"),
                          hyperparameter(settings, learner, "kernel-width")}),
        discount_(learner.acer.discount),
        noise_(std::pow(hyperparameter(settings, learner, "return-noise"), 2)),
        threshold_(hyperparameter(settings, learner, "dictionary-threshold")),
        boldness_(hyperparameter(settings, learner, "boldness")),
        capacity_(static_cast<int>(hyperparameter(settings, learner, "dictionary-size"))) {}

  Action explore(const Observed& observed, kernels::Random& random) const override {
    return best_of(process_.values(
        observed, [&](const Posterior& action) { return action.draw(observed.cells, boldness_, random); }));
  }

  void learn(const Experience& turn) override {
    episode_.push_back({turn.before.cells, turn.action, turn.reward});
    if (turn.status == Status::kRunning) return;
    double to_come = 0;
    if (turn.status == Status::kTruncated)
      to_come = std::ranges::max(process_(turn.after), {}, &ActionValue::q).q;
    for (auto step = episode_.rbegin(); step != episode_.rend(); ++step)
      to_come = step->gain += discount_ * to_come;
    for (const auto& [cells, action, gain] : episode_)
      process_.actions[action.summary].observe(cells, static_cast<Index>(action.payload), gain, noise_,
                                               threshold_, capacity_);
    episode_.clear();
  }

  bool diverged() const override { return !std::ranges::all_of(process_.actions, &Posterior::finite); }
  ArrayFile policy() const override { return process_.save(false); }
  ArrayFile checkpoint() const override { return process_.save(true); }
  void restore(const ArrayFile& file) override { process_.restore(file, true); }

 private:
  struct Step {
    Cells cells;
    Action action;
    double gain;  ///< the reward, replaced by the discounted return when the episode ends
  };

  Process process_;
  double discount_, noise_, threshold_, boldness_;
  int capacity_;
  std::vector<Step> episode_;
};

std::unique_ptr<HostLearner> start(const Spaces& spaces, const Settings& settings,
                                   const LearnerSettings& learner) {
  return std::make_unique<GpSarsa>(spaces, settings, learner);
}

QFunction read_policy(const Spaces& spaces, const ArrayFile& file) {
  const std::vector<double> kernel = file.get<double>("kernel", {2});
  if (!(kernel[0] > 0 && kernel[1] >= 0 && std::isfinite(kernel[0] + kernel[1])))
    file.fail("its kernel's scale or width is out of range; use an undamaged copy");
  Process process(spaces, {kernel[0], kernel[1]});
  process.restore(file, false);
  return process;
}

std::vector<Hyperparameter> gp_settings(Kernel kernel, double threshold, double boldness) {
  return {
      {"kernel-scale", "The prior's deviation, at an observation of length 1", kernel.scale, 1e-3, 1e3},
      {"kernel-width", "Length scale of a Gaussian kernel; 0 for the linear one", kernel.width},
      {"return-noise", "Sigma, the deviation of a return about Q", 5, 1e-3},
      {"boldness", "Factor on Q's deviation in the draws that explore", boldness},
      {"dictionary-threshold", "Nu, the unexplained variance past which a point is kept", threshold, 1e-9},
      {"dictionary-size", "The most points that a summary action keeps", 1000, 1, 20'000, true}};
}

void set_gp_defaults(Defaults& own) {
  own.learner.acer.reward_scale = 1;
  own.inputs = Defaults::Inputs::kFew;
}

void set_gptd_defaults(Defaults& own) {
  set_gp_defaults(own);
  own.inputs = Defaults::Inputs::kFewest;
  own.payloads = false;
}

}  // namespace

Algorithm gp() {
  return {.name = "gp",
          .host = {start, read_policy},
          .features = {Feature::kDiscount},
          .set_defaults = set_gp_defaults,
          .knobs = gp_settings({1, 0}, 0.001, 3)};
}

Algorithm gptd() {
  return {.name = "gptd",
          .host = {start, read_policy},
          .features = {Feature::kDiscount},
          .set_defaults = set_gptd_defaults,
          .knobs = gp_settings({4, 1}, 0.1, 1)};
}

}  // namespace acerlab::rl
