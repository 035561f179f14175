// GP-SARSA, KTD and eNAC against the dense algebra that they stand for.
#include <Eigen/Cholesky>
#include <bit>

#include "rl/algorithms/unscented.h"
#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using rl::Observed;
using rl::Status;

constexpr int kCells = 3;

Numbers numbers(const MatrixXd& matrix) { return std::vector(matrix.data(), matrix.data() + matrix.size()); }
MatrixXd solve(const MatrixXd& a, const MatrixXd& b) { return a.llt().solve(b); }

VectorXd dense(const std::vector<kernels::Cell>& cells, int size = kCells) {
  VectorXd x = VectorXd::Zero(size);
  for (const auto [index, value] : cells) x[index] = value;
  return x;
}

/// The second of two actions takes any payload.
rl::Spaces spaces_with(int slots) {
  return {
      {"a=1", "b=1", "c"}, kCells, {"ask", "tell"}, {false, slots > 0}, std::vector<std::string>(slots), 9};
}

Observed any_observation(kernels::Random& random) {
  return {{{0, random.uniform()}, {1, random.uniform()}, {2, random.uniform()}}, {1, 1}};
}

struct HostSettings {
  rl::Settings settings;
  std::map<std::string, double> knobs;
};

/// A learner on the host, and its greedy policy's Q.
struct OnHost {
  OnHost(const HostSettings& given, int slots, float discount)
      : spaces(spaces_with(slots)),
        host(rl::algorithm_named(given.settings.algorithm).host),
        learner(host.start(spaces, given.settings, {.acer = {.discount = discount}, .knobs = given.knobs})) {}

  std::vector<rl::ActionValue> q(const Observed& observed) const {
    return host.read_policy(spaces, learner->policy())(observed);
  }

  rl::Spaces spaces;
  rl::OnHost host;
  std::unique_ptr<rl::HostLearner> learner;
};

HostSettings gp_settings(double scale, double width, double room = 1000) {
  return {.settings = {.algorithm = "gp"},
          .knobs = {{"kernel-scale", scale},
                    {"kernel-width", width},
                    {"return-noise", 5},
                    {"boldness", 3},
                    {"dictionary-threshold", 1e-9},
                    {"dictionary-size", room}}};
}

TEST(GpSarsa, TwoOrthogonalTurnsHaveTheKnownPosterior) {
  const Observed first{{{0, 1}}, {1, 0}};
  const Observed second{{{1, 1}}, {1, 0}};
  const OnHost gp(gp_settings(1, 0), 0, 1);
  gp.learner->learn({first, {}, -1, Status::kRunning, second});
  gp.learner->learn({second, {}, 19, Status::kTerminal, first});
  EXPECT_TRUE(near({gp.q(first)[0].q, gp.q(second)[0].q}, {18.0 / 26, 19.0 / 26}, 1e-14));
  // The variances are 1 − C.
  EXPECT_TRUE(
      near(gp.learner->checkpoint().get<double>("action.0.c", {2, 2}), {1.0 / 26, 0, 0, 1.0 / 26}, 1e-14));

  // A turn that is cut short returns its reward and the best Q of what follows.
  const Observed third{{{2, 1}}, {1, 0}};
  gp.learner->learn({third, {}, 2, Status::kTruncated, second});
  EXPECT_TRUE(near(gp.q(third)[0].q, (2 + 19.0 / 26) / 26, 1e-14));
}

TEST(GpSarsa, AFullDictionaryTakesTheProjectionOfANewPoint) {
  const Observed kept{{{0, 1}}, {1, 0}};
  const Observed aslant{{{0, 2}, {1, 7}}, {1, 0}};
  const OnHost gp(gp_settings(1, 0, 1), 0, 1);
  gp.learner->learn({kept, {}, 3, Status::kTerminal, kept});
  gp.learner->learn({aslant, {}, 6, Status::kTerminal, kept});
  // Regression on the first cell alone: (1·3 + 2·6) / (1 + 4 + 25).
  EXPECT_TRUE(near({gp.q(kept)[0].q, gp.q(aslant)[0].q}, {0.5, 1}, 1e-14));
}

TEST(GpSarsa, EqualsBatchRegressionOfTheReturns) {
  struct Point {
    VectorXd x;
    rl::Action action;
  };
  constexpr double kScale = 4;
  constexpr float kDiscount = 0.9F;
  for (const auto& pair : {std::pair(0.0, 0), {0.4, 0}, {0.0, 2}, {0.4, 2}}) {
    const double width = pair.first;
    const int slots = pair.second;
    const auto kernel = [&](const Point& a, const Point& b) {
      if (a.action.summary != b.action.summary) return 0.0;
      const auto bits = [](std::uint64_t payload) { return std::popcount(payload) + 1.0; };
      const double cosine = bits(a.action.payload & b.action.payload) /
                            std::sqrt(bits(a.action.payload) * bits(b.action.payload));
      return kScale * kScale * cosine *
             (width > 0 ? std::exp(-(a.x - b.x).squaredNorm() / (2 * width * width)) : a.x.dot(b.x));
    };
    const OnHost gp(gp_settings(kScale, width), slots, kDiscount);
    kernels::Random random(1, rl::Purpose::kTraining, 0);
    std::vector<Point> points;
    MatrixXd returns = MatrixXd::Zero(36, 1);
    for (int turns = 1; turns <= 8; ++turns) {
      for (int t = 0; t < turns; ++t) {
        const Observed observed = any_observation(random);
        const int summary = random.below(2);
        const rl::Action action{summary, static_cast<std::uint64_t>(summary * random.below(1 << slots))};
        const double reward = 20 * random.uniform() - 5;
        gp.learner->learn(
            {observed, action, reward, t + 1 < turns ? Status::kRunning : Status::kTerminal, observed});
        for (int back = 0; back <= t; ++back)
          returns(std::ssize(points) - back) += std::pow(double{kDiscount}, back) * reward;
        points.push_back({dense(observed.cells), action});
      }
    }
    const auto with_all = [&](const Point& point) {
      VectorXd k(points.size());
      for (int i = 0; i < k.size(); ++i) k[i] = kernel(point, points[i]);
      return k;
    };
    MatrixXd gram = 25 * MatrixXd::Identity(36, 36);
    for (int i = 0; i < 36; ++i) gram.col(i) += with_all(points[i]);

    // The variances show in which action the draws that explore prefer.
    for (int trial = 0; trial < 20; ++trial) {
      const Observed observed = any_observation(random);
      std::vector<rl::ActionValue> values = gp.q(observed);
      ASSERT_EQ(values.size(), 1 + (1 << slots));
      kernels::Random same = random;
      for (auto& [action, q] : values) {
        const Point point{dense(observed.cells), action};
        const VectorXd weights = solve(gram, with_all(point));
        EXPECT_TRUE(near(q, weights.dot(returns.col(0)), 1e-7));
        q += 3 * std::sqrt(kernel(point, point) - weights.dot(with_all(point))) * normal(same);
      }
      const rl::Action drawn = gp.learner->explore(observed, random);
      EXPECT_EQ(std::pair(drawn.summary, drawn.payload),
                std::pair(best_of(values).summary, best_of(values).payload));
    }
  }
}

MatrixXd covariance_of(const MatrixXd& state) {
  const MatrixXd factor = state.rightCols(state.rows());
  return factor.lazyProduct(factor.transpose());
}

TEST(Ktd, TheFilterGivesTheKnownValues) {
  const auto points = [](const rl::UnscentedFilter& filter) {
    return rl::UnscentedFilter::sigma_points(filter.state(), filter.spread());
  };
  rl::UnscentedFilter one(VectorXd::Zero(1), 10, 1);
  one.correct(points(one).row(0), 20, 1);
  EXPECT_TRUE(near({one.state()(0), covariance_of(one.state())(0)}, {200.0 / 11, 10.0 / 11}, 1e-13));

  rl::UnscentedFilter noisy(VectorXd::Zero(1), 1, 1);
  noisy.predict(1);
  noisy.correct(points(noisy).row(0), 3, 1);
  EXPECT_TRUE(near({noisy.state()(0), covariance_of(noisy.state())(0)}, {2, 2.0 / 3}, 1e-14));

  rl::UnscentedFilter three(VectorXd::Zero(3), 1, 1);
  const Eigen::ArrayXXd w = points(three);
  const Eigen::ArrayXd images = w.row(0) - w.row(1).max(w.row(2));
  EXPECT_TRUE(near({three.moments(images).mean, three.moments(images).variance + 1}, {-0.5, 2.75}, 1e-14));
  three.correct(images, 1, 1);
  EXPECT_TRUE(near(numbers(11 * three.state().col(0)), {6, -3, -3}, 1e-13));
  EXPECT_TRUE(near(numbers(11 * covariance_of(three.state()).diagonal()), {7, 10, 10}, 1e-13));
}

HostSettings ktd_settings(int units, double alpha) {
  return {.settings = {.algorithm = "ktd", .weight_deviation = 0.5F},
          .knobs = {{"ktd-units", units},
                    {"prior-variance", 2},
                    {"process-noise", 0.01},
                    {"reward-noise", 3},
                    {"sigma-spread", alpha},
                    {"bonus", 20},
                    {"bonus-midpoint", 4}}};
}

MatrixXd state_of(const OnHost& ktd, int size) {
  const std::vector values = ktd.learner->checkpoint().get<double>("mean_and_factor", {size + 1, size});
  return Eigen::Map<const MatrixXd>(values.data(), size, size + 1);
}

TEST(Ktd, TheLinearFormEqualsTheKalmanFilter) {
  constexpr int kSize = 12;
  const auto features = [](const Observed& observed, int action) {
    const VectorXd x = dense(observed.cells);
    const auto bump = [&](double centre) { return std::exp(-8 * (x[2] - centre) * (x[2] - centre)); };
    VectorXd phi = VectorXd::Zero(kSize);
    for (int i = 6 * action; const double value : {1.0, x[0], x[1], bump(0), bump(0.5), bump(1)})
      phi[i++] = value;
    return phi;
  };
  const OnHost ktd(ktd_settings(0, 1), 0, 0.5F);
  VectorXd w = VectorXd::Zero(kSize);
  MatrixXd p = 2 * MatrixXd::Identity(kSize, kSize);
  kernels::Random random(2, rl::Purpose::kTraining, 0);
  for (int t = 0; t < 30; ++t) {
    const Observed before = any_observation(random);
    std::vector<rl::ActionValue> hopes;
    for (const int action : {0, 1}) {
      const VectorXd phi = features(before, action);
      const double deviation = std::sqrt(phi.dot(p.lazyProduct(phi)));
      EXPECT_TRUE(near(ktd.q(before)[action].q, w.dot(phi), 1e-11));
      hopes.push_back({{action, 0}, w.dot(phi) + 20 * deviation / (4 + deviation)});
    }
    if (t > 0) {  // at first they tie
      EXPECT_EQ(ktd.learner->explore(before, random).summary, best_of(hopes).summary);
    }

    // With one action allowed next, the max is linear too.
    Observed after = any_observation(random);
    const int action = random.below(2);
    const int next = random.below(2);
    after.mask[1 - next] = 0;
    const auto status = static_cast<Status>(t % 3);
    const double reward = random.uniform();
    ktd.learner->learn({before, {action, 0}, reward, status, after});
    const VectorXd h =
        features(before, action) - (status == Status::kTerminal ? 0 : 0.5) * features(after, next);
    p *= 1.01;
    const VectorXd ph = p.lazyProduct(h);
    w += ph * (reward - w.dot(h)) / (h.dot(ph) + 3);
    p -= ph.lazyProduct(ph.transpose()) / (h.dot(ph) + 3);
  }
  EXPECT_TRUE(near(numbers(covariance_of(state_of(ktd, kSize))), numbers(p), 1e-12));
}

TEST(Ktd, TheNetworkEqualsTheUnscentedFilterSpelledOut) {
  constexpr int kUnits = 2, kSize = (kCells + 2 + 1) * kUnits + 1;
  constexpr double kAlpha = 0.7, kScale = kAlpha * kAlpha * (kSize + 1);
  const auto q = [](const VectorXd& w, const Observed& observed, int action) {
    double total = w[kSize - 1];
    for (int unit = 0; unit < kUnits; ++unit) {
      double input = w[(kCells + action) * kUnits + unit];
      for (const auto [index, value] : observed.cells) input += value * w[index * kUnits + unit];
      total += w[(kCells + 2) * kUnits + unit] * std::tanh(input);
    }
    return total;
  };
  const OnHost ktd(ktd_settings(kUnits, kAlpha), 0, 0.5F);
  VectorXd w = state_of(ktd, kSize).col(0);
  MatrixXd p = 2 * MatrixXd::Identity(kSize, kSize);
  kernels::Random random(3, rl::Purpose::kTraining, 0);
  for (int t = 0; t < 10; ++t) {
    const Observed before = any_observation(random);
    const Observed after = any_observation(random);
    ktd.learner->learn({before, {t % 2, 0}, 1, Status::kRunning, after});

    p *= 1.01;
    const MatrixXd root = MatrixXd(kScale * p).llt().matrixL();
    MatrixXd offsets(kSize, 2 * kSize + 1);
    offsets << VectorXd::Zero(kSize), root, -root;
    VectorXd weights = VectorXd::Constant(2 * kSize + 1, 1 / (2 * kScale));
    weights[0] = 1 - kSize / kScale;
    VectorXd y(2 * kSize + 1);
    for (int j = 0; j < y.size(); ++j) {
      const VectorXd point = w + offsets.col(j);
      y[j] = q(point, before, t % 2) - 0.5 * std::max(q(point, after, 0), q(point, after, 1));
    }
    const double mean = weights.dot(y);
    y.array() -= mean;
    const VectorXd weighted = weights.cwiseProduct(y);
    const double s = weighted.dot(y) + (1 - kAlpha * kAlpha) * y[0] * y[0] + 3;
    const VectorXd gain = offsets.lazyProduct(weighted) / s;
    w += gain * (1 - mean);
    p -= s * gain.lazyProduct(gain.transpose());
    EXPECT_TRUE(near(ktd.q(after)[1].q, q(w, after, 1), 1e-10));
  }
  EXPECT_TRUE(near(numbers(covariance_of(state_of(ktd, kSize))), numbers(p), 1e-10));
}

/// Q of cashing in and of moving on, at each of three places in a row, after many random turns. A move costs
/// 0.1, and works with the chance `grip`, or else leads to the start, as any does from the last place.
std::vector<double> learned_on_a_chain(int units, float grip) {
  const OnHost ktd({.settings = {.algorithm = "ktd", .weight_deviation = 0.3F},
                    .knobs = {{"ktd-units", units}, {"prior-variance", grip < 1 ? 0.3 : 0.01}}},
                   0, 0.9F);
  const auto at = [](int place) { return Observed{{{place, 1}}, {1, 1}}; };
  kernels::Random random(1, rl::Purpose::kTables, 0);
  for (int turn = 0; turn < 3000; ++turn) {
    const int place = random.below(3), next = random.chance(grip) ? (place + 1) % 3 : 0;
    ktd.learner->learn(
        random.chance(0.5F)
            ? rl::Experience{at(place), {0, 0}, place == 2 ? 1.0F : 0, Status::kTerminal, at(0)}
            : rl::Experience{at(place), {1, 0}, -0.1F, Status::kRunning, at(next)});
  }
  std::vector<double> q;
  for (int place = 0; place < 3; ++place) {
    for (const rl::ActionValue& action : ktd.q(at(place))) q.push_back(action.q);
  }
  return q;
}

TEST(Ktd, BothFormsFindTheOptimalQOfACertainChain) {
  for (const int units : {0, 4})
    EXPECT_TRUE(near(learned_on_a_chain(units, 1), {0, 0.62, 0, 0.8, 1, 0.458}, 0.015)) << units;
}

// The optimal Q of the three moves is then 0.165, 0.425 and 0.049. But the filter minimises the squared
// residual, to which the variance of the next value adds. These solve that problem's normal equations.
TEST(Ktd, UnderChanceItFindsTheLeastResidualAndNotTheOptimalQ) {
  EXPECT_TRUE(near(learned_on_a_chain(0, 0.5F), {0, 0.708, 0, 0.728, 0.977, 0.538}, 0.02));
}

ACERLAB_BACKEND_SUITE(Enac)

/// Σ log π(a_t) under one hidden layer and a policy head.
double log_likelihood(const std::vector<kernels::Layer>& layers, const VectorXd& flat,
                      const rl::HostEpisode& episode) {
  const auto apply = [&](const kernels::Layer& layer, const VectorXd& x) {
    VectorXd y(layer.out);
    for (int out = 0; out < layer.out; ++out) {
      y[out] = *layer.biases(flat.data()).at(0, out);
      for (int in = 0; in < layer.in; ++in) y[out] += x[in] * *layer.weights(flat.data()).at(in, out);
    }
    return y;
  };
  double total = 0;
  for (const rl::HostTurn& host : episode) {
    if (host.turn.acted == 0) continue;
    const VectorXd logits = apply(layers[1], apply(layers[0], dense(host.cells, layers[0].in)).cwiseMax(0));
    double mass = 0;
    for (int action = 0; action < logits.size(); ++action)
      mass += host.mask[action] * std::exp(logits[action]);
    total += logits[host.turn.summary] - std::log(mass);
  }
  return total;
}

constexpr double kRidge = 0.05;

/// Only the second learner has kRidge.
std::vector<rl::LearnerSettings> two_ridges() {
  std::vector learners{learner_settings(0), learner_settings(1)};
  learners[1].knobs["ridge"] = kRidge;
  return learners;
}

/// Takes a step, which must be the natural gradient of an explicit Fisher matrix of all that replay then
/// holds. It gives each episode's importance weight.
VectorXd expect_natural_step(rl::Population& population) {
  constexpr double kNudge = 1e-6;
  const rl::LearnerSettings own = learner_settings(1);
  const std::vector<float> before = weights_of(population)[1];
  population.step();
  const std::vector<float> after = weights_of(population)[1];

  // The flat weights are mostly padding.
  const std::vector<kernels::Layer>& layers = population.learner().model().parameters().layers();
  std::vector<int> places;
  for (const kernels::Layer& layer : layers) {
    for (int i = 0; i < (layer.in + 1) * layer.out; ++i)
      places.push_back(layer.offset + i / layer.out * layer.stride() + i % layer.out);
  }
  const VectorXd flat = Eigen::Map<const Eigen::VectorXf>(before.data(), std::ssize(before)).cast<double>();
  const std::vector<rl::HostEpisode> episodes = population.replay().episodes(1);
  MatrixXd psi(places.size(), episodes.size());
  VectorXd returns = VectorXd::Zero(psi.cols()), weights = returns;
  for (int n = 0; n < psi.cols(); ++n) {
    double ratio = std::exp(log_likelihood(layers, flat, episodes[n]));
    for (const auto& [cells, mask, turn, mu, mu_payload] : episodes[n]) {
      returns[n] += own.acer.reward_scale * turn.reward;
      const auto choices = static_cast<double>(std::ranges::count(mask, 1.0F));
      if (turn.acted != 0) ratio /= turn.epsilon / choices + (1 - turn.epsilon) * mu[turn.summary];
    }
    weights[n] = std::min<double>(ratio, own.acer.truncation);
    for (int i = 0; i < psi.rows(); ++i) {
      const VectorXd nudge = kNudge * VectorXd::Unit(flat.size(), places[i]);
      psi(i, n) = (log_likelihood(layers, flat + nudge, episodes[n]) -
                   log_likelihood(layers, flat - nudge, episodes[n])) /
                  (2 * kNudge);
    }
  }
  const VectorXd shares = weights / weights.sum();
  psi.colwise() -= VectorXd(psi.lazyProduct(shares));
  const MatrixXd weighted = psi * shares.asDiagonal();
  MatrixXd fisher = weighted.lazyProduct(psi.transpose());
  fisher.diagonal().array() += kRidge;
  const MatrixXd natural = solve(fisher, weighted.lazyProduct(returns));

  std::vector<double> taken;
  for (const int place : places) taken.push_back((after[place] - before[place]) / own.adam.learning_rate);
  EXPECT_GT(natural.norm(), 0.1);
  // A weight below 4 rounds by 1.2e-7, and the rate is 0.02. The solve multiplies float errors by under 100.
  EXPECT_TRUE(near(taken, numbers(natural), 1e-4));
  return weights;
}

TEST_P(Enac, AStepIsTheNaturalGradientOfAnExplicitFisherMatrix) {
  const Corridor corridor({.doors = 1, .limits = {2, 3, 4}, .on_host = true, .slots = 0});
  const rl::Settings settings{.algorithm = "enac",
                              .architecture = {{3}},
                              .weight_deviation = 0.7F,
                              .episodes_per_step = 20};  // more than one sweep's channels
  rl::Population population(device(), corridor, settings, two_ridges());
  EXPECT_TRUE(near(numbers(expect_natural_step(population)), std::vector(20, 1.0), 1e-5));
}

TEST_P(Enac, OffPolicyItWeighsEachEpisodeByItsTruncatedRatio) {
  const Corridor corridor({.doors = 1, .limits = {2, 3, 4}, .on_host = true, .slots = 0});
  const rl::Settings settings{.algorithm = "enac-er",
                              .architecture = {{3}},
                              .weight_deviation = 0.7F,
                              .acting = rl::Acting::kSampled,
                              .batch_episodes = 20,
                              .replay_episodes = 20,
                              .episodes_per_step = 12};  // so replay is first part full, and then overflows
  rl::Population population(device(), corridor, settings, two_ridges());
  const VectorXd first = expect_natural_step(population);
  EXPECT_EQ(first.size(), 12);
  EXPECT_EQ(first.maxCoeff(), learner_settings(1).acer.truncation);
  EXPECT_LT(first.minCoeff(), 0.8);
  EXPECT_EQ(expect_natural_step(population).size(), 20);
}

TEST_P(Enac, ACapOfZeroWeighsEpisodesAlikeAsDoesAnyCapBelowTheirRatios) {
  const Corridor corridor({.doors = 1, .limits = {2, 3, 4}, .on_host = true, .slots = 0});
  const rl::Settings settings{.algorithm = "enac-er",
                              .architecture = {{3}},
                              .batch_episodes = 20,
                              .replay_episodes = 20,
                              .episodes_per_step = 12};
  std::vector learners(2, learner_settings(1));
  learners[0].acer.truncation = 0;
  learners[1].acer.truncation = 1e-6F;
  rl::Population population(device(), corridor, settings, learners);
  const std::vector<float> first = weights_of(population)[0];
  population.step();
  EXPECT_NE(weights_of(population)[0], first);
  EXPECT_EQ(weights_of(population)[0], weights_of(population)[1]);
}

}  // namespace
}  // namespace acerlab::test
