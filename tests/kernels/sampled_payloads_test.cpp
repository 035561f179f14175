// The `slots` head with more payloads than can be visited.
#include <cmath>

#include "engine/ops.h"
#include "engine/views.h"
#include "tests/kernels/cases.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(SampledPayloads)

constexpr int kTurns = 6;

TurnProblem slots_problem(Device device, int slots) {
  return make_problem(device, TurnCase{{"", {kTurns, {kTurns}, {kTurns}}}, 7, slots, PayloadHead::kSlots});
}

/// One channel of both policy heads' cotangents, side by side.
std::vector<float> cotangents(const TurnProblem& problem, int channel, int batch_number = 0) {
  const Device device = problem.targets.device();
  const DrawKey key{Tensor::filled(device, {1}, std::uint64_t{7}), Tensor::filled(device, {1}, batch_number)};
  const Assessed assessed = assess(problem.space, problem.heads, problem.turns);
  const Heads found = acer_cotangents(problem.space, problem.scalars, problem.turns,
                                      {problem.heads, problem.average, assessed, problem.targets, key});
  const auto of = [channel](const Tensor& head) {
    return slice(head, kChannels, channel, channel + 1).with_live({});
  };
  return concat({of(found.policy), of(found.payload_policy)}).to_host();
}

/// Gives the exact problem a μ_p of independent slots, spelled out, and the sampled one its factors.
void sample_behaviour(TurnProblem& exact, TurnProblem& sampled) {
  const int slots = exact.space.slots;
  std::vector<float> factors;
  std::vector<float> table;
  for (int row = 0; row < kTurns; ++row) {
    for (int slot = 0; slot < slots; ++slot)
      factors.push_back(0.1F + 0.2F * static_cast<float>((row + slot) % 5));
    for (int payload = 0; payload < 1 << slots; ++payload) {
      float& mu = table.emplace_back(1);
      for (int slot = 0; slot < slots; ++slot) {
        mu *= (payload >> slot & 1) != 0 ? factors[row * slots + slot] : 1 - factors[row * slots + slot];
      }
    }
  }
  const Device device = exact.targets.device();
  exact.turns.mu_payload = Tensor::from_host(device, {kTurns, 1 << slots}, table);
  sampled.turns.mu_payload = Tensor::from_host(device, {kTurns, slots}, factors);
}

TEST_P(SampledPayloads, EstimateTheBiasCorrectionWithoutBias) {
  constexpr int kBatches = 150;
  for (const bool greedy : {true, false}) {
    TurnProblem exact = slots_problem(device(), 9);
    exact.scalars.assign(
        std::vector{AcerScalars{.truncation = 0.5F}});  // so that many payloads are corrected
    TurnProblem sampled = exact;
    sampled.space.samples = kernels::kPayloadSamples;
    if (!greedy) sample_behaviour(exact, sampled);

    const std::vector<float> expected = cotangents(exact, kernels::kObjective);
    std::vector<double> miss(expected.size());
    std::vector<double> squares(expected.size());
    for (int batch = 0; batch < kBatches; ++batch) {
      const std::vector<float> found = cotangents(sampled, kernels::kObjective, batch);
      for (std::size_t i = 0; i < found.size(); ++i) {
        miss[i] += (found[i] - expected[i]) / kBatches;
        squares[i] += std::pow(found[i] - expected[i], 2) / kBatches;
      }
    }
    // 4.5 standard errors of the mean, or 0.37 of one estimate's; and rounding.
    std::vector<double> tolerance;
    for (const double square : squares) tolerance.push_back(4.5 * std::sqrt(square / kBatches) + 1e-6);
    EXPECT_TRUE(near(miss, std::vector<double>(miss.size()), tolerance));
    EXPECT_GT(std::ranges::max(squares), 1e-5) << "nothing was sampled";
    EXPECT_TRUE(
        near(cotangents(sampled, kernels::kDivergence), cotangents(exact, kernels::kDivergence), 1e-7));
  }
}

TEST_P(SampledPayloads, LeaveValueRatioAndEntropyExactForSixtySlots) {
  constexpr int kSlots = 60;
  constexpr std::uint64_t kTaken = 0x0a5a'0000'f00f'0003;
  std::vector<float> logits;
  std::vector<float> q;
  double value = 0.25;
  double q_taken = 0.25;
  double pi_taken = 1;
  double entropy = 0;
  for (int slot = 0; slot < kSlots; ++slot) {
    logits.push_back(static_cast<float>(slot % 7 - 3) / 2);
    q.push_back(static_cast<float>(slot % 5 - 1) / 8);
    const double stated = 1 / (1 + std::exp(-static_cast<double>(logits.back())));
    const bool bit = (kTaken >> slot & 1U) != 0;
    value += (stated - 0.5) * q.back();
    q_taken += (bit ? 0.5 : -0.5) * q.back();
    pi_taken *= bit ? stated : 1 - stated;
    entropy -= stated * std::log(stated) + (1 - stated) * std::log(1 - stated);
  }
  const auto one = [](auto entry) { return Tensor::filled(device(), {1}, entry); };
  const Heads heads{one(0.0F), one(0.25F), Tensor::from_host(device(), {kSlots}, logits),
                    Tensor::from_host(device(), {kSlots}, q)};
  const Turns turns{.mask = one(1.0F), .turns = one(Turn{.payload = kTaken, .epsilon = 0.5F, .acted = 1})};
  const Assessment found = assess({{kSlots, PayloadHead::kSlots, true}, one(1.0F)}, heads, turns)
                               .turns.to_host<Assessment>()
                               .front();

  constexpr double kRounding = kSlots * 0x1p-23;  // relative, over 60 terms
  const double ratio = pi_taken / (0.5 * 0x1p-60);
  EXPECT_TRUE(near({found.value, found.q_taken, found.payload_entropy}, {value, q_taken, entropy},
                   {4 * kRounding, 4 * kRounding, entropy * kRounding}));
  EXPECT_TRUE(near(found.ratio, ratio, -std::log(pi_taken) * ratio * kRounding));
}

}  // namespace
}  // namespace acerlab::test
