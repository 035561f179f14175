// The ACER update (Wang et al. 2016; Weisz 2017), as docs/acer.md defines it, built from the fused ops.
#include "engine/autodiff.h"
#include "engine/views.h"
#include "rl/algorithms/built_in.h"
#include "rl/diagnostics.h"

namespace acerlab::rl {
namespace {

/// Backpropagates the first `channels` of the heads' stacked gradients to the weights, in one pass.
Tensor pull_back(const Heads& heads, const Heads& cotangents, int channels, const Tensor& weights) {
  std::vector<Seed> seeds;
  for (const auto head : {&Heads::policy, &Heads::q, &Heads::payload_policy, &Heads::payload_q}) {
    const Tensor& cotangent = cotangents.*head;
    if (!cotangent) continue;
    seeds.push_back({heads.*head, slice(cotangent, kChannels, 0, std::min(channels, cotangent.channels()))});
  }
  return backward(seeds, {weights}).front();
}

TrustGradients trust_gradients(const ActorCritic& model, const ActorCritic::Pass& pass,
                               const Heads& cotangents, const Tensor& weights) {
  if (!pass.saved)
    return TrustGradients::of(pull_back(pass.outputs.heads, cotangents, kernels::kAcerChannels, weights), {});
  const auto& [policy, q, payload_policy, payload_q] = cotangents;
  return Network::trust_gradients(*pass.saved, model.space().master
                                                   ? std::vector{policy, payload_policy, q, payload_q}
                                                   : std::vector{policy, q});
}

Descent descent(const UpdateInputs& inputs) {
  const auto& [model, batch, current, average_weights, scalars, settings, hyperparameters, intermediates] =
      inputs;
  const TrustRegion trust_region = settings.trust_region;
  const Tensor weights = variable(current);
  const ActorCritic::Pass pass =
      model.forward({batch.observation, batch.payload_rows, weights,
                     trust_region == TrustRegion::kOff ? Tensor() : average_weights});
  const auto& [heads, average] = pass.outputs;

  const Assessed assessed = assess(model.space(), heads, batch);
  const Tensor targets = retrace(settings.trace, scalars, batch,
                                 {.value = assessed.turns.field(&Assessment::value),
                                  .q_taken = assessed.turns.field(&Assessment::q_taken),
                                  .pi_taken = assessed.turns.field(&Assessment::pi_taken),
                                  .ratio = assessed.turns.field(&Assessment::ratio)});
  diagnose(inputs, {heads, average, assessed.turns.field(&Assessment::q_taken),
                    assessed.turns.field(&Assessment::ratio)});
  const Heads cotangents =
      acer_cotangents(model.space(), scalars, batch, {heads, average, assessed, targets, batch.key});

  if (trust_region == TrustRegion::kParameter) {
    const auto [gradient, divergence, products] = trust_gradients(model, pass, cotangents, weights);
    const Tensor scale = trust_scale(scalars, model.actor_part(products));
    return {{gradient, divergence, scale}, targets, scale};
  }
  const Tensor scale = trust_region == TrustRegion::kState ? project_logits(scalars, cotangents) : Tensor();
  return {{pull_back(heads, cotangents, 1, weights)}, targets, scale};
}

}  // namespace

Algorithm acer() {
  using enum Feature;
  return {.name = "acer",
          .engine = {.descent = descent, .visits_payloads = false, .persistent = true},
          .features = {kDiscount, kLambda, kTraces, kTruncation, kTrustRegion, kAverageNetwork, kActing,
                       kEntropy, kCritic}};
}

}  // namespace acerlab::rl
