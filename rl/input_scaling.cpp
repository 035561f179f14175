#include "rl/input_scaling.h"

#include "rl/actor_critic.h"

namespace acerlab::rl {
namespace {

/// Folds x → slope·x + intercept into the first layer. `map(shift, scale)` returns that pair for each input.
std::vector<float> absorbing(const Policy& policy, const auto& map) {
  std::vector<float> flat = policy.weights;
  if (policy.spaces.scales.empty()) return flat;
  const kernels::Layer first =
      ActorCritic(Device::cpu(), policy.spaces, policy.architecture).parameters().layers().front();
  for (int unit = 0; unit < first.out; ++unit) {
    double bias = *first.biases(flat.data()).at(0, unit);
    for (int cell = 0; cell < first.in; ++cell) {
      const auto [slope, intercept] = map(policy.spaces.shifts[cell], policy.spaces.scales[cell]);
      float& weight = *first.weights(flat.data()).at(cell, unit);
      weight = static_cast<float>(weight * slope);
      bias += weight * (intercept / slope);  // uses the rounded weight, so that a large shift cancels
    }
    *first.biases(flat.data()).at(0, unit) = static_cast<float>(bias);
  }
  return flat;
}

}  // namespace

std::vector<float> weights_for_raw_inputs(const Policy& policy) {
  return absorbing(policy, [](double shift, double scale) { return std::pair(1 / scale, -shift / scale); });
}

std::vector<float> weights_for_scaled_inputs(const Policy& policy) {
  return absorbing(policy, [](double shift, double scale) { return std::pair(scale, shift); });
}

}  // namespace acerlab::rl
