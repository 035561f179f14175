// The ops of engine/acer.h against their references.
#include "tests/engine/errors.h"
#include "tests/kernels/agreement.h"

namespace acerlab::test {
namespace {

using kernels::kAcerChannels;
using reference::AcerTurn;
using reference::TurnHeads;

ACERLAB_BACKEND_SUITE(AcerOps)

struct HeadField {
  const char* name;
  Tensor Heads::*tensor;
  Row TurnHeads::*row;
};
constexpr std::array kHeads{HeadField{"policy", &Heads::policy, &TurnHeads::policy},
                            HeadField{"q", &Heads::q, &TurnHeads::q},
                            HeadField{"payload_policy", &Heads::payload_policy, &TurnHeads::payload_policy},
                            HeadField{"payload_q", &Heads::payload_q, &TurnHeads::payload_q}};

void expect_heads(const Heads& heads, int learner, int channel, const std::vector<TurnHeads>& expected,
                  double slack = 0) {
  for (const HeadField& head : kHeads) {
    Rows rows;
    for (const TurnHeads& turn : expected) rows.push_back(turn.*head.row);
    EXPECT_TRUE(agrees(flat(heads.*head.tensor, learner, channel), flat(rows), slack))
        << head.name << ", learner " << learner << ", channel " << channel;
  }
}

Heads cotangents_of(const TurnProblem& problem, const Heads& average) {
  const Assessed assessed = assess(problem.space, problem.heads, problem.turns);
  Heads found = acer_cotangents(problem.space, problem.scalars, problem.turns,
                                {problem.heads, average, assessed, problem.targets});
  found.q = as_floats(found.q, problem.space.summaries());
  found.payload_q = as_floats(found.payload_q, problem.space.head_width());
  return found;
}

TEST_P(AcerOps, AssessAgreesWithTheReference) {
  for_each_case(GetParam(), turn_cases(), [](const TurnCase& of, const TurnProblem& problem) {
    const Assessed assessed = assess(problem.space, problem.heads, problem.turns);
    for (int learner = 0; learner < of.extent.learners(); ++learner) {
      const auto found = entries_of<Assessment>(assessed.turns, learner);
      std::vector<TurnHeads> probabilities;
      for (const AcerTurn& turn : reference::turns_of(problem, learner)) {
        const std::size_t row = probabilities.size();
        const Row expected = turn.assessment();
        Row actual{found[row].value, found[row].q_taken, found[row].pi_taken, found[row].ratio};
        actual.resize(expected.size());
        ASSERT_TRUE(agrees(actual, expected)) << "learner " << learner << ", row " << row;
        probabilities.push_back(turn.probabilities());
      }
      expect_heads({.policy = assessed.pi_summary, .payload_policy = assessed.pi_payload}, learner, 0,
                   probabilities);
    }
  });
}

TEST_P(AcerOps, CotangentsAgreeWithTheReference) {
  for_each_case(GetParam(), turn_cases(), [](const TurnCase& of, const TurnProblem& problem) {
    const Heads with_trust = cotangents_of(problem, problem.average);
    const Heads without = cotangents_of(problem, {});
    EXPECT_EQ(without.policy.channels(), 1);
    for (int learner = 0; learner < of.extent.learners(); ++learner) {
      std::array<std::vector<TurnHeads>, kAcerChannels> expected;
      for (const AcerTurn& turn : reference::turns_of(problem, learner)) {
        auto* channel = expected.begin();
        for (TurnHeads& heads : turn.cotangents()) channel++->push_back(std::move(heads));
      }
      for (int i = 0; i < kAcerChannels; ++i) expect_heads(with_trust, learner, i, expected[i]);
      expect_heads(without, learner, 0, expected[0]);
    }
  });
}

/// One channel of a turn's cotangents, with their tolerances, but with the values of finite differences.
TurnHeads differences_of(const AcerTurn& turn, int channel) {
  TurnHeads result = turn.cotangents()[channel];
  for (const HeadField& head : kHeads) {
    const auto loss = [&](const Row& at) {
      TurnHeads moved = turn.heads();
      moved.*head.row = at;
      return turn.losses(moved)[channel];
    };
    take_differences(loss, turn.heads().*head.row, result.*head.row);
  }
  return result;
}

TEST_P(AcerOps, CotangentsAreFiniteDifferencesOfTheLosses) {
  for (const PayloadHead head : {PayloadHead::kJoint, PayloadHead::kSlots}) {
    const TurnProblem problem = make_problem(device(), TurnCase{{"", {9, {0, 9}, {0, 7}}}, 7, 3, head});
    const Heads cotangents = cotangents_of(problem, problem.average);
    for (int channel = 0; channel < kAcerChannels; ++channel) {
      std::vector<TurnHeads> expected;
      for (const AcerTurn& turn : reference::turns_of(problem, 1))
        expected.push_back(differences_of(turn, channel));
      expect_heads(cotangents, 1, channel, expected, kDifferenceError);
    }
  }
}

TEST_P(AcerOps, RetraceAgreesWithTheSumOverLaterTurns) {
  for_each_case(GetParam(), retrace_cases(), [](const RetraceCase& of, const RetraceProblem& problem) {
    for (const Trace trace : {Trace::kRetrace, Trace::kImportance, Trace::kTreeBackup, Trace::kQLambda}) {
      const Tensor targets = retrace(trace, problem.scalars, problem.batch, problem.inputs);
      for (int learner = 0; learner < of.extent.learners(); ++learner) {
        EXPECT_TRUE(agrees(flat(targets, learner), reference::retrace(trace, problem, learner)))
            << "trace " << static_cast<int>(trace) << ", learner " << learner;
      }
    }
  });
}

/// One channel of both policy heads, side by side.
Rows side_by_side(const Heads& heads, int learner, int channel) {
  Rows rows = rows_of(heads.policy, learner, channel);
  auto row = rows.begin();
  for (const Row& more : rows_of(heads.payload_policy, learner, channel)) {
    row->insert(row->end(), more.begin(), more.end());
    ++row;
  }
  return rows;
}

/// Checks `find_scales`, and that it changes the descent channel if it projects, and nothing else.
void expect_trust_region(const TrustProblem& problem, bool projects,
                         const std::function<Tensor()>& find_scales) {
  const Heads& heads = problem.cotangents;
  std::vector<std::array<Rows, kAcerChannels>> before(heads.policy.learners());
  for (int i = 0; i < std::ssize(before); ++i) {
    before[i] = {side_by_side(heads, i, 0), side_by_side(heads, i, 1), side_by_side(heads, i, 2)};
  }
  const Tensor scales = find_scales();
  for (int learner = 0; learner < std::ssize(before); ++learner) {
    auto& [descent, g, k] = before[learner];
    const float delta = entries_of<AcerScalars>(problem.scalars, learner)[0].trust_delta;
    Row expected;
    for (std::size_t row = 0; row < g.size(); ++row) {
      expected.push_back(reference::trust_scale(g[row], k[row], delta));
      if (projects) descent[row] = plus(descent[row], expected.back(), k[row]);
    }
    EXPECT_TRUE(agrees(flat(scales, learner), expected)) << "learner " << learner;
    for (int channel = 0; channel < kAcerChannels; ++channel) {
      EXPECT_TRUE(agrees(flat(side_by_side(heads, learner, channel)), flat(before[learner][channel])));
    }
  }
}

TEST_P(AcerOps, TheTrustRegionAgreesWithTheReference) {
  for_each_case(GetParam(), trust_cases(), [](const TrustCase& /*of*/, const TrustProblem& problem) {
    expect_trust_region({problem.scalars, {problem.cotangents.policy}}, false,
                        [&] { return trust_scale(problem.scalars, problem.cotangents.policy); });
    expect_trust_region(problem, true, [&] { return project_logits(problem.scalars, problem.cotangents); });
  });
}

TEST_P(AcerOps, ErrorsNameTheOpAndBothValues) {
  const TurnProblem good = make_problem(device(), named(turn_cases(), "one_slot"));
  const Tensor wide = Tensor::filled(device(), {9, 6}, 0.0F);
  const auto spoiled = [&](const std::function<void(TurnProblem&)>& spoil) {
    return [&, spoil] {
      TurnProblem problem = good;
      spoil(problem);
      cotangents_of(problem, problem.average);
    };
  };
  EXPECT_TRUE(refuses(spoiled([&](auto& p) { p.heads.q = wide; }), {"assess", "Q head", "[9, 6]", "[9, 5]"}));
  EXPECT_TRUE(refuses(spoiled([&](auto& p) { p.turns.mu_payload = wide; }), {"assess", "[9, 6]", "[9, 2]"}));
  EXPECT_TRUE(
      refuses(spoiled([](auto& p) { p.heads.payload_q = {}; }), {"assess", "payload Q head is absent"}));
  EXPECT_TRUE(refuses(spoiled([&](auto& p) { p.targets = wide; }), {"acer_cotangents", "[9, 6]", "[9, 1]"}));
  EXPECT_TRUE(
      refuses(spoiled([&](auto& p) { p.scalars = wide; }), {"acer_cotangents", "f32", "acer scalars"}));
  EXPECT_TRUE(refuses([&] { acer_cotangents({{.slots = 11, .samples = 0}}, good.scalars, good.turns, {}); },
                      {"acer_cotangents", "11 payload slots", "at most 10"}));
  EXPECT_TRUE(refuses([&] { trust_scale(good.scalars, wide); }, {"trust_scale", "[9, 6]", "[3, 1, 9, 6]"}));

  RetraceProblem turns = make_problem(device(), named(retrace_cases(), "one_row"));
  turns.inputs.ratio = wide;
  EXPECT_TRUE(refuses([&] { retrace(Trace::kRetrace, turns.scalars, turns.batch, turns.inputs); },
                      {"retrace", "ratio", "[9, 6]", "[1, 1]"}));
}

}  // namespace
}  // namespace acerlab::test
