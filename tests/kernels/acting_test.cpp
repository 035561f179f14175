// Choosing actions, and keeping the score.
#include "kernels/acting.h"

#include "engine/recording.h"
#include "tests/kernels/agreement.h"

namespace acerlab::test {
namespace {

using kernels::Action;
using kernels::Exploration;
using kernels::Outcome;
using kernels::Status;
using kernels::Tally;

ACERLAB_BACKEND_SUITE(ActingOps)

/// What training adds to a choice. Each learner's episodes are numbered on from those of the one before.
struct TrainingHooks {
  Exploration exploration;
  bool sampled = false;
  std::uint64_t seed = 1;
  int first = 0, turn = 0;
};

/// With `training`, the choice also replaces the problem's turns and μ.
Tensor choose(TurnProblem& problem, const std::optional<TrainingHooks>& training = {}) {
  Turns& turns = problem.turns;
  const Device device = turns.mask.device();
  const auto each = [&](auto value) { return Tensor::filled(device, {turns.mask.learners(), 1, 1}, value); };
  const auto mu = [&](bool wanted, int cols) {
    return wanted ? Tensor::empty(device, turns.rows().with(kCols, cols)).with_live(turns.mask.live())
                  : Tensor();
  };
  Tensor actions = Tensor::empty<Action>(device, turns.rows());
  kernels::ChooseActions op{.space = problem.space.view(),
                            .heads = problem.heads.in(),
                            .mask = turns.mask.in(),
                            .actions = actions.out<Action>()};
  std::array<Tensor, 3> inputs;
  if (training) {
    std::vector<int> firsts(turns.mask.learners());
    for (int i = 0; i < std::ssize(firsts); ++i) firsts[i] = training->first + i * turns.mask.rows();
    inputs = {each(training->exploration), each(training->seed),
              Tensor::from_host(device, {turns.mask.learners(), 1, 1}, firsts)};
    turns.turns = Tensor::empty<Turn>(device, turns.rows());
    turns.mu_summary = mu(training->sampled, problem.space.summaries());
    turns.mu_payload = mu(training->sampled && problem.space.master, problem.space.payloads());
    op = {op.space,
          op.heads,
          op.mask,
          inputs[0].in<Exploration>(),
          inputs[1].in<std::uint64_t>(),
          inputs[2].in<int>(),
          training->turn,
          op.actions,
          turns.turns.out<Turn>(),
          turns.mu_summary.out(),
          turns.mu_payload.out()};
  }
  launch(device, op);
  device.synchronize();
  return actions;
}

/// Many episodes that all stand at the first turn of a case.
TurnProblem repeated(Device device, const TurnCase& of, int rows) {
  TurnProblem problem = make_problem(device, of);
  problem.average = {};
  for (Tensor* tensor : {&problem.turns.mask, &problem.turns.turns, &problem.heads.policy, &problem.heads.q,
                         &problem.heads.payload_policy, &problem.heads.payload_q, &problem.targets}) {
    if (*tensor) *tensor = tensor->strided({rows, tensor->cols()}, {0, 0, 0, 0, 0, 0, 1});
  }
  return problem;
}

TEST_P(ActingOps, GreedyActionsAreTheLikeliestAllowed) {
  for_each_case(GetParam(), turn_cases(), [](const TurnCase& of, TurnProblem problem) {
    const Tensor actions = choose(problem);
    for (int learner = 0; learner < of.extent.learners(); ++learner) {
      const std::vector<Action> chosen = entries_of<Action>(actions, learner);
      auto action = chosen.begin();
      for (const reference::AcerTurn& turn : reference::turns_of(problem, learner)) {
        const auto [summary, payload] = turn.actions()[turn.greedy()];
        ASSERT_EQ(action->summary, summary);
        ASSERT_EQ(action++->payload, std::max(payload, 0));
      }
    }
  });
}

TEST_P(ActingOps, TiesAndNaNGoToTheFirstAllowedAction) {
  TurnProblem problem = make_problem(device(), TurnCase{{"", {1, {1}, {0}}}, 70});
  std::vector<float> mask(70);
  mask[37] = mask[38] = mask[69] = 1;
  problem.turns.mask.assign(mask);
  for (const float logit : {0.0F, NAN, -INFINITY}) {
    problem.heads.policy.assign(std::vector(70, logit));
    EXPECT_EQ(choose(problem).to_host<Action>()[0].summary, 37) << logit;
    const Action sampled = choose(problem, TrainingHooks{{0, 0}, true}).to_host<Action>()[0];
    EXPECT_EQ(mask.at(sampled.summary), 1) << logit;
  }
}

TEST_P(ActingOps, SampledActingNotesPiAsMu) {
  for_each_case(GetParam(), turn_cases(), [](const TurnCase& of, TurnProblem problem) {
    choose(problem, TrainingHooks{{0, 0}, true});
    for (int learner = 0; learner < of.extent.learners(); ++learner) {
      for (const reference::AcerTurn& turn : reference::turns_of(problem, learner)) {
        ASSERT_TRUE(agrees({1}, {turn.assessment().back()})) << "ρ";
      }
    }
  });
}

TEST_P(ActingOps, ActionsFollowTheMuThatIsNoted) {
  const Case first_turn{"", {1, {1}, {1}}};
  for (const TurnCase& of : {TurnCase{first_turn, 40, -1, PayloadHead::kJoint, false, 0.5F, 1},
                             TurnCase{first_turn, 3, 2, PayloadHead::kJoint, false, 1, 1},
                             TurnCase{first_turn, 3, 3, PayloadHead::kSlots, false, 1, 1},
                             TurnCase{first_turn, 7, 2, PayloadHead::kJoint, false, 0.7F, 1, true}}) {
    for (const bool sampled : {false, true}) {
      TurnProblem problem = repeated(device(), of, 1000);
      const std::vector<Action> actions =
          choose(problem, TrainingHooks{{0.4F, 0.4F}, sampled}).to_host<Action>();
      const std::vector<Turn> noted = problem.turns.turns.to_host<Turn>();
      const std::vector<reference::AcerTurn> turns = reference::turns_of(problem, 0);
      std::vector<double> chances;
      for (const auto action : turns[0].actions()) chances.push_back(turns[0].behaviour(action).value);
      std::vector<int> counts(chances.size());
      for (std::size_t row = 0; row < turns.size(); ++row) {
        const auto [summary, payload] = turns[row].actions()[turns[row].taken()];
        ASSERT_EQ(
            std::tuple(actions[row].summary, actions[row].payload, noted[row].summary, noted[row].payload),
            std::tuple(summary, std::max(payload, 0), summary, std::max(payload, 0)));
        ++counts[turns[row].taken()];
      }
      EXPECT_TRUE(fits(counts, chances))
          << of.summaries << " actions, " << of.slots << " slots, sampled " << sampled;
    }
  }
}

TEST_P(ActingOps, ExplorationDependsOnSeedEpisodeAndTurnAlone) {
  const auto explore = [](Device on, std::uint64_t seed, int first, int turn) {
    TurnProblem problem =
        repeated(on, TurnCase{{"", {1, {1}, {1}}}, 70, 10, PayloadHead::kSlots}, 20 - first);
    std::vector<std::pair<int, std::uint64_t>> chosen;
    for (const Action action :
         choose(problem, TrainingHooks{{1, 1}, false, seed, first, turn}).to_host<Action>()) {
      chosen.emplace_back(action.summary, action.payload);
    }
    return std::vector(chosen.end() - 10, chosen.end());
  };
  const auto usual = explore(device(), 1, 0, 0);
  EXPECT_EQ(explore(Device::cpu(), 1, 0, 0), usual);
  EXPECT_EQ(explore(device(), 1, 7, 0), usual);
  EXPECT_NE(explore(device(), 1 + (1ULL << 32U), 0, 0), usual);
  EXPECT_NE(explore(device(), 1, 0, 1), usual);
}

TEST_P(ActingOps, EpsilonFallsInALineAndStaysAtItsEnd) {
  TurnProblem problem = make_problem(device(), TurnCase{{"", {3, {3, 3}, {0, 0}}}, 2});
  const auto epsilons = [&](Exploration exploration, int first) {
    choose(problem, TrainingHooks{.exploration = exploration, .first = first});
    return problem.turns.turns.field(&Turn::epsilon);
  };
  EXPECT_TRUE(near(epsilons({1, 0.25F, 4}, 0), {1, 0.75, 0.5, 0.25, 0.25, 0.25}, FLT_EPSILON));
  EXPECT_TRUE(near(epsilons({}, 3998), {0.95 / 3999, 0, 0, 0, 0, 0}, FLT_EPSILON));
  EXPECT_TRUE(near(epsilons({1, 0.5F, 1}, 0), std::vector(6, 0.5), 0));
}

TEST_P(ActingOps, TheTallyCountsOnlyRunningEpisodes) {
  constexpr int kEpisodes = 40;
  const auto length = [](int i) { return i >= kEpisodes ? 1 : i == 2 ? 3 : i == 33 ? 2 : 1; };
  const Tensor scores = Tensor::empty<Tally>(device(), {2, kEpisodes, 1});
  const Tensor live = Tensor::empty<int>(device(), {2, 1, 1});
  for (int turn = 0; turn < 3; ++turn) {
    std::vector<Outcome> outcomes;
    for (int i = 0; i < 2 * kEpisodes; ++i) {
      const Status ending = i % 2 == 0 ? Status::kTerminal : Status::kTruncated;
      outcomes.push_back(turn < length(i) - 1    ? Outcome{-1, Status::kRunning, false}
                         : turn == length(i) - 1 ? Outcome{static_cast<float>(i), ending, i % 3 == 0}
                                                 : Outcome{NAN, Status::kRunning, i % 3 != 0});
    }
    const Tensor given = Tensor::from_host(device(), scores.shape(), outcomes);
    launch(device(), kernels::TallyTurn{given.in<Outcome>(), (turn > 0 ? scores : Tensor()).in<Tally>(),
                                        scores.out<Tally>(), live.out<int>()});
    EXPECT_EQ(live.to_host<int>(), (std::vector{std::array{34, 3, 0}[turn], 0}));
  }
  int i = 0;
  for (const Tally score : scores.to_host<Tally>()) {
    EXPECT_TRUE(near({score.reward, score.turns, score.success},
                     std::vector{i + 1 - length(i), length(i), i % 3 == 0 ? 1 : 0}, 0));
    EXPECT_EQ(score.status, i++ % 2 == 0 ? Status::kTerminal : Status::kTruncated);
  }
}

TEST_P(ActingOps, EpisodesAndTheirStepsAreCountedForEachLearner) {
  const Tensor episodes = Tensor::filled(device(), {33, 1, 1}, 5);
  const Tensor steps = Tensor::filled(device(), {33, 1, 1}, std::uint64_t{1} << 40U);
  const Tensor tallies = Tensor::filled(device(), {33, 3, 1}, kernels::Tally{.turns = 7});
  launch(device(), kernels::CountEpisodes{tallies.in<kernels::Tally>(), episodes.out<int>(),
                                          steps.out<std::uint64_t>()});
  EXPECT_EQ(episodes.to_host<int>(), std::vector(33, 8));
  EXPECT_EQ(steps.to_host<std::uint64_t>(), std::vector(33, (std::uint64_t{1} << 40U) + 21));
}

}  // namespace
}  // namespace acerlab::test
