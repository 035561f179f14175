// Answers worked out without our references: the mistakes that other implementations of ACER have made,
// dynamic programming, and the Retrace tests of rlax and trfl.
#include <fstream>
#include <nlohmann/json.hpp>

#include "engine/ops.h"
#include "engine/recording.h"
#include "tests/kernels/agreement.h"
#include "tests/kernels/pick.h"

namespace acerlab::test {
namespace {

using Floats = std::vector<float>;

ACERLAB_BACKEND_SUITE(KnownAnswers)

/// Each answer here takes fewer than 16 roundings of numbers up to this size.
double rounding(double size) { return 16 * FLT_EPSILON * size; }

/// A turn over summary actions. Where π is 0 the action is masked, and its logit is NaN.
struct Step {
  Floats pi, q, mu;
  int action = 0;
  float reward = 0;
  bool acted = true;
};
using Episode = std::vector<Step>;

/// Episodes as training's ops take them, followed by dead rows of NaN.
class Update {
 public:
  Update(Device device, const std::vector<Episode>& episodes, AcerScalars scalars) {
    const int width = static_cast<int>(episodes[0][0].pi.size());
    Floats logits, mask, q, mu;
    std::vector<Turn> turns;
    std::vector<Segment> segments;
    for (const Episode& episode : episodes) {
      segments.push_back({static_cast<int>(turns.size()), static_cast<int>(turns.size() + episode.size())});
      for (const Step& step : episode) {
        turns.push_back({.summary = step.action, .reward = step.reward, .acted = step.acted ? 1.0F : 0.0F});
        for (int a = 0; a < width; ++a) {
          logits.push_back(step.pi[a] > 0 ? std::log(step.pi[a]) : NAN);
          mask.push_back(step.pi[a] > 0 ? 1 : 0);
          q.push_back(step.q[a]);
          mu.push_back((step.mu.empty() ? step.pi : step.mu)[a]);
        }
      }
    }
    const int rows = segments.back().end + 2;
    const Tensor live = Tensor::filled(device, {1}, segments.back().end);
    const auto upload = [&](auto values, int cols, auto dead) {
      values.resize(rows * cols, dead);
      return Tensor::from_host(device, {rows, cols}, values).with_live(live);
    };
    scalars.reward_scale = 1;
    scalars_ = Tensor::filled(device, {1}, scalars);
    space_.has_payload = Tensor::filled(device, {width}, 0.0F);
    heads_ = {upload(logits, width, NAN), upload(q, width, NAN)};
    batch_.mask = upload(mask, width, NAN);
    batch_.mu_summary = upload(mu, width, NAN);
    batch_.turns = upload(turns, 1, Turn{.epsilon = NAN, .reward = NAN, .acted = 1});
    batch_.segments = Tensor::from_host(device, {static_cast<int>(segments.size()), 1}, segments);
    assessed_ = assess(space_, heads_, batch_);
    const auto field = [&](float Assessment::*member) { return assessed_.turns.field(member); };
    targets_ = retrace(Trace::kRetrace, scalars_, batch_,
                       {field(&Assessment::value), field(&Assessment::q_taken), field(&Assessment::pi_taken),
                        field(&Assessment::ratio)});
  }

  std::vector<double> targets() const { return values_of(flat(targets_, 0)); }
  /// On the logits, where the average policy is the current one.
  std::vector<double> cotangent(kernels::AcerChannel channel) const {
    return values_of(
        flat(acer_cotangents(space_, scalars_, batch_, {heads_, {heads_.policy}, assessed_, targets_}).policy,
             0, channel));
  }

 private:
  ActionSpace space_;
  Tensor scalars_, targets_;
  Heads heads_;
  Batch batch_;
  Assessed assessed_;
};

TEST_P(KnownAnswers, RetraceClipsTheRatioOfTheNextTurn) {
  const auto targets = [](float ratio) {
    const Step first{{0.5F, 0.5F}, {3, 4}, {0.9F, 0.1F}, 0, -1};
    const Step last{{0.5F, 0.5F}, {10, 6}, {0.5F / ratio, 1 - 0.5F / ratio}, 0, 19};
    return Update(device(), {{first, last}}, {.discount = 1}).targets();
  };
  EXPECT_TRUE(near(targets(4), {16, 19}, rounding(19)));
  EXPECT_TRUE(near(targets(0.5F), {11.5, 19}, rounding(19)));
}

TEST_P(KnownAnswers, NoGradientLeaksThroughTheCorrectionWeight) {
  // The reward equals V, which leaves the correction alone in J. Its weights are (0.4, 0) and (0.9, 0).
  const auto ascent = [](const Floats& mu) {
    return Update(device(), {{{{0.9F, 0.1F}, {1, 0}, mu, 1, 0.9F}}}, {.truncation = 5})
        .cotangent(kernels::kObjective);
  };
  EXPECT_TRUE(near(ascent({0.1F, 0.9F}), {0.004, -0.004}, rounding(1)));
  EXPECT_TRUE(near(ascent({0, 1}), {0.009, -0.009}, rounding(1)));
}

TEST_P(KnownAnswers, TheTrustRegionStepsBackAlongK) {
  const auto z = [](const Floats& g, const Floats& k) {
    const Tensor channels =
        Tensor::from_host(device(), {3, 1, 1, 2}, Floats{-g[0], -g[1], g[0], g[1], k[0], k[1]});
    project_logits(Tensor::filled(device(), {1}, AcerScalars{.trust_delta = 1}), {channels});
    return Floats{-channels.to_host()[0], -channels.to_host()[1]};
  };
  EXPECT_EQ(z({3, 1}, {1, -1}), (Floats{2.5, 1.5}));
  EXPECT_EQ(z({1, 3}, {1, -1}), (Floats{1, 3}));
  EXPECT_EQ(z({3, 1}, {0, 0}), (Floats{3, 1}));
  EXPECT_EQ(z({3e7F, 0}, {1e-7F, 0}), (Floats{3e7F, 0}));  // k·k is below 1e-12
}

TEST_P(KnownAnswers, TheAverageNetworkMoves) {
  const Tensor average = zeros(device(), {1});
  const Adam adam(Tensor::filled(device(), {1}, 1.0F), {{.average_decay = 0.99F}}, average);
  for (const double expected : {0.01, 0.0199}) {
    adam.step({zeros(device(), {1})});
    EXPECT_TRUE(near(average, expected, FLT_EPSILON));
  }
}

TEST_P(KnownAnswers, AMaskedLogitLeavesEntropyAndDivergenceFinite) {
  // The fused ops have only the gradients, and the composed update the values too.
  const Update update(device(), {{{{0.5F, 0.5F, 0}, {0, 0, NAN}}}}, {.entropy_weight = 1});
  EXPECT_TRUE(near(update.cotangent(kernels::kDescent), {0, 0, 0}, {rounding(1), rounding(1), 0}));
  EXPECT_TRUE(near(update.cotangent(kernels::kDivergence), {0, 0, 0}, 0));

  const auto log_policy = [](float masked) {
    return log_softmax(Tensor::from_host(device(), {3}, Floats{0, 0, masked}),
                       Tensor::from_host(device(), {3}, Floats{1, 1, 0}));
  };
  const Tensor log_pi = log_policy(NAN);
  const Tensor log_average = log_policy(7);
  EXPECT_TRUE(near(-sum(exp(log_pi) * log_pi), std::log(2), rounding(1)));
  EXPECT_TRUE(near(sum(exp(log_average) * (log_average - log_pi)), 0, 0));
}

TEST_P(KnownAnswers, TheSamplerNeverPicksAnImpossibleAction) {
  for (const int before : {0, 30}) {  // the second lays the weights across two warps
    Floats chances(before);
    chances.insert(chances.end(), {0, 0.5F, 0.4999999F, 0});
    const Tensor weights = Tensor::from_host(device(), {before + 4}, chances);
    const Tensor picked = Tensor::empty<int>(device(), {1});
    for (const auto& [draw, action] : {std::pair(0.0F, 1), {0.49F, 1}, {0.5F, 2}, {1.0F, 2}}) {
      launch(device(), kernels::Pick{weights.in(), draw, picked.out<int>()});
      EXPECT_EQ(picked.to_host<int>()[0], before + action) << "draw " << draw;
    }
  }
}

const Step kCostsOne{.pi = {0.5F, 0.5F}, .q = {1, 2}, .reward = -1};

TEST_P(KnownAnswers, ATargetLeavesMaskedActionsOut) {
  const Step next{.pi = {0, 1}, .q = {100, 2}, .action = 1, .reward = 2};
  EXPECT_TRUE(near(Update(device(), {{kCostsOne, next}}, {}).targets(), {0.98, 2}, rounding(2)));
}

TEST_P(KnownAnswers, NoTargetRunsIntoTheNextEpisodeOrThePadding) {
  const Episode one{kCostsOne};
  const Episode three(3, kCostsOne);
  const AcerScalars halving{.discount = 0.5F};
  EXPECT_TRUE(near(Update(device(), {one, three}, halving).targets(), {-1, -1.375, -1.25, -1}, rounding(2)));
  EXPECT_TRUE(near(Update(device(), {three, one}, halving).targets(), {-1.375, -1.25, -1, -1}, rounding(2)));
}

TEST_P(KnownAnswers, ATimeLimitIsNoEnding) {
  const Step worth_ten{.pi = {0.5F, 0.5F}, .q = {5, 15}, .acted = false};
  const Step unknown{.pi = {0.5F, 0.5F}, .q = {NAN, NAN}};
  EXPECT_TRUE(near(Update(device(), {{kCostsOne, worth_ten}}, {}).targets(), {8.9, 10}, rounding(15)));
  EXPECT_TRUE(near(Update(device(), {{kCostsOne}, {unknown}}, {}).targets()[0], -1, rounding(1)));
}

/// Two states and two actions, with no end. The behaviour mostly does what the policy would not.
struct SmallMdp {
  using Table = std::array<Floats, 2>;  // by state, then action
  static constexpr float kDiscount = 0.75F;

  double chance(int state, int action, int next) const {
    return next == 1 ? to_one[state][action] : 1 - to_one[state][action];
  }

  Table backed_up(const Table& q) const {
    Table result = reward;
    for (int i = 0; i < 16; ++i) {
      const auto [state, action, next, then] = std::array{i & 1, i >> 1 & 1, i >> 2 & 1, i >> 3};
      result[state][action] += kDiscount * chance(state, action, next) * pi[next][then] * q[next][then];
    }
    return result;
  }

  /// The mean Retrace target, over all that the behaviour can do in two turns.
  Table retraced(Device device, const Table& q) const {
    std::vector<Episode> episodes;
    std::vector<double> chances;
    const auto step = [&](int state, int action, bool acted) {
      return Step{pi[state], q[state], mu[state], action, reward[state][action], acted};
    };
    for (int i = 0; i < 32; ++i) {
      const auto [state, action, next, then, last] =
          std::array{i & 1, i >> 1 & 1, i >> 2 & 1, i >> 3 & 1, i >> 4};
      episodes.push_back({step(state, action, true), step(next, then, true), step(last, 0, false)});
      chances.push_back(chance(state, action, next) * mu[next][then] * chance(next, then, last));
    }
    const std::vector<double> targets = Update(device, episodes, {.discount = kDiscount}).targets();
    Table mean{Floats(2), Floats(2)};
    for (int i = 0; i < 32; ++i) mean[i & 1][i >> 1 & 1] += chances[i] * targets[3 * i];
    return mean;
  }

  Table pi{{{0.1F, 0.9F}, {0.8F, 0.2F}}}, mu{{{0.75F, 0.25F}, {0.125F, 0.875F}}};
  Table reward{{{0, -1}, {2, 0.5F}}}, to_one{{{0.25F, 0.875F}, {0.5F, 0.125F}}};
};

TEST_P(KnownAnswers, RetraceFromAPoorBehaviourConvergesToDynamicProgramming) {
  const SmallMdp mdp;
  constexpr double kLargest = 2 / (1 - SmallMdp::kDiscount);
  SmallMdp::Table exact{Floats(2), Floats(2)};
  SmallMdp::Table learnt = exact;
  for (int i = 0; i < 100; ++i) exact = mdp.backed_up(exact);
  // Retrace contracts by γ at least (Munos et al. 2016, theorem 1), and so do the rounding errors.
  for (int round = 1; round <= 40; ++round) {
    learnt = mdp.retraced(device(), learnt);
    const double bound = kLargest * std::pow(SmallMdp::kDiscount, round) + rounding(kLargest);
    for (const int state : {0, 1}) ASSERT_TRUE(near(learnt[state], exact[state], bound)) << "round " << round;
  }
}

/// A case from turn `first` on. Its discount varies by turn, so that is multiplied into rewards and Q
/// instead.
Episode discounted(const nlohmann::json& of, int first) {
  Episode episode;
  float scale = 1;
  for (int t = first; t <= 3; ++t) {
    Step step{.q = of["q_target"][t], .action = of["action"][t], .acted = t < 3};
    for (float& q : step.q) q *= scale;
    step.pi = t > first ? of["pi"][t].get<Floats>() : Floats(step.q.size(), 1);
    if (t > first) step.mu.assign(step.q.size(), of["mu_taken"][t]);
    if (step.acted) {
      step.reward = scale * of["reward"][t].get<float>();
      scale *= of["discount"][t].get<float>();
    }
    episode.push_back(step);
  }
  return episode;
}

TEST_P(KnownAnswers, RetraceGivesTheNumbersOfRlaxAndTrfl) {
  std::ifstream file(ACERLAB_SHARED_DIR "/acer/retrace-cases.json");
  if (!file) GTEST_SKIP() << "no acer/retrace-cases.json in " << ACERLAB_SHARED_DIR;
  const nlohmann::json cases = nlohmann::json::parse(file).at("cases");
  ASSERT_FALSE(cases.empty());
  for (const nlohmann::json& of : cases) {
    for (int t = 0; t < 3; ++t) {
      const double target =
          Update(device(), {discounted(of, t)}, {.discount = 1, .trace_lambda = of["lambda"]}).targets()[0];
      const double error = target - of["q_online"][t][of["action"][t].get<int>()].get<double>();
      EXPECT_TRUE(near(std::abs(error), std::sqrt(2 * of["expected_loss"][t].get<double>()), rounding(12)))
          << of["name"] << ", turn " << t;
    }
  }
}

}  // namespace
}  // namespace acerlab::test
