// The composed update against the fused one, on what no workload file holds: truncated segments, and learners
// that differ in their batches and their settings.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/ops.h"
#include "engine/views.h"
#include "rl/algorithm.h"
#include "rl/per_learner.h"
#include "rl/replay.h"
#include "rl/update.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(Composed)

constexpr int kInputs = 5, kSummaries = 4;

/// Summary actions 0 and 2 take a payload, if there are slots.
rl::Spaces spaces_of(int slots) {
  return {std::vector<std::string>(kInputs),    1,
          std::vector<std::string>(kSummaries), {slots > 0, false, slots > 0, false},
          std::vector<std::string>(slots),      4};
}

/// Every other episode is truncated. Its last row names an action that is masked, and that μ never takes.
std::vector<rl::HostEpisode> episodes(int count, int payloads, rl::Acting acting) {
  kernels::Random random(count, kernels::Purpose::kTraining, 0);
  std::vector<rl::HostEpisode> all(count);
  for (int i = 0; i < count; ++i) {
    for (int t = 0; t < 2 + i % 3; ++t) {
      rl::HostTurn& host = all[i].emplace_back();
      const bool informs = random.chance(0.6F);
      const int summary = informs ? 1 + random.below(3) : 1;
      const auto payload = static_cast<std::uint64_t>(summary == 2 ? random.below(payloads) : 0);
      host.cells = {{random.below(kInputs), 1}};
      host.mask = {0, 1, informs ? 1.0F : 0.0F, 1};
      host.turn = {payload, 0, summary, 3, 0.3F, 20 * random.uniform() - 5, 1};
      if (acting == rl::Acting::kSampled) {
        host.mu_summary = {0, 0.25F, 0, 0.75F};
        host.mu_payload.assign(payloads > 1 ? payloads : 0, 1.0F / payloads);
      }
    }
    if (i % 2 == 0) all[i].back().turn = {.greedy_summary = 1, .epsilon = 0, .acted = 0};
  }
  return all;
}

/// To the precision of the largest entry, since each is a sum of terms of either sign.
void expect_same(const Tensor& composed, const Tensor& fused) {
  const std::vector<float> expected = widen_rows(fused, {}).to_host();
  const float size = std::abs(std::ranges::max(expected, {}, [](float x) { return std::abs(x); }));
  EXPECT_GT(size, 0);
  EXPECT_TRUE(near(widen_rows(composed, {}), expected, 1e-4 * size));
}

Tensor gradient_of(const rl::Descent& found) {
  const auto& [gradient, correction, scale] = found.direction;
  return correction ? gradient + scale * correction : gradient;
}

TEST_P(Composed, EqualsTheFusedUpdate) {
  struct Case {
    int slots;
    PayloadHead head;
    rl::Acting acting;
    rl::Exploring exploring = rl::Exploring::kSummaryActions;
  };
  const std::vector<rl::LearnerSettings> learners{{.acer = {.truncation = 1, .trust_delta = 0}},
                                                  {.acer = {0.9F, 0.8F, 0.5F, 0.001F, 0.1F, 1, 0.2F}}};
  const Tensor scalars = rl::per_learner(device(), rl::of_each(learners, &rl::LearnerSettings::acer));
  const rl::HyperparameterValues hyperparameters(device(), {}, learners);
  rl::Intermediates intermediates;
  for (const auto& [slots, head, acting, exploring] :
       {Case{0, PayloadHead::kJoint, rl::Acting::kGreedy},
        {2, PayloadHead::kJoint, rl::Acting::kSampled},
        {3, PayloadHead::kSlots, rl::Acting::kGreedy},
        {2, PayloadHead::kJoint, rl::Acting::kGreedy, rl::Exploring::kMasterActions}}) {
    const rl::Spaces spaces = spaces_of(slots);
    rl::ActorCritic model(device(), spaces, {{9}, head});
    model.explore(exploring);
    rl::Replay replay(spaces, model.space(), {.acting = acting, .batch_episodes = 6, .replay_episodes = 6},
                      rl::per_learner<std::uint64_t>(device(), {1, 2}));
    replay.assign(0, episodes(6, 1 << slots, acting));
    replay.assign(1, episodes(3, 1 << slots, acting));
    const Batch batch = replay.sample();
    const Tensor weights = model.parameters().initial(device(), {1, 2}, 0.7F);
    const Tensor average = model.actor_part(model.parameters().initial(device(), {3, 4}, 0.7F));

    for (const auto region : {rl::TrustRegion::kParameter, rl::TrustRegion::kState, rl::TrustRegion::kOff}) {
      SCOPED_TRACE(fmt::format("{} slots, trust region {}", slots, static_cast<int>(region)));
      const rl::Settings settings{.trust_region = region};
      const rl::UpdateInputs inputs{model,   batch,    weights,         average,
                                    scalars, settings, hyperparameters, intermediates};
      const rl::Descent composed = rl::algorithm_named("acer-composed").engine.descent(inputs);
      const rl::Descent fused = rl::algorithm_named("acer").engine.descent(inputs);
      expect_same(composed.targets, fused.targets);
      expect_same(gradient_of(composed), gradient_of(fused));
      if (region != rl::TrustRegion::kOff) expect_same(composed.trust_scale, fused.trust_scale);
    }
  }
}

}  // namespace
}  // namespace acerlab::test
