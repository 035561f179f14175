// Generates the built-in workloads (bench/workload.h), which need no input file.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "bench/workload.h"
#include "engine/error.h"
#include "engine/ops.h"
#include "engine/views.h"
#include "rl/actor_critic.h"

namespace acerlab::bench {
namespace {

using kernels::Random;

/// Returns zero-mean uniform noise with the given standard deviation.
float noise(Random& random, float deviation) {
  return (2 * random.uniform() - 1) * std::sqrt(3.0F) * deviation;
}

int any_allowed(std::span<const float> mask, Random& random) {
  while (true) {
    const int action = random.below(static_cast<int>(mask.size()));
    if (mask[action] > 0) return action;
  }
}

void append_one_hot(std::vector<float>& rows, int width, int index) {
  rows.resize(rows.size() + width);
  rows[rows.size() - width + index] = 1;
}

void add_batch(const sim::Simulator& simulator, int dialogues, ArrayFile& file) {
  constexpr std::array kEpsilons{0.0F, 0.05F, 0.5F, 0.95F};
  const rl::Spaces& spaces = simulator.spaces();
  const auto inputs = std::ssize(spaces.cells);
  const auto summaries = static_cast<int>(spaces.summary_actions.size());
  const int payloads = 1 << spaces.payload_slots.size();
  Random random(0, rl::Purpose::kExploration, 0);
  std::vector<float> beliefs, rewards, epsilons, mu_summary, mu_payload;
  std::vector<std::uint8_t> masks;
  std::vector<int> offsets{0}, summary, payload;

  for (int dialogue = 0; dialogue < dialogues; ++dialogue) {
    const float epsilon = kEpsilons[dialogue % kEpsilons.size()];
    const auto add_turn = [&](std::span<const kernels::Cell> belief, std::span<const float> mask) {
      beliefs.resize(beliefs.size() + inputs);
      for (const auto [index, value] : belief) beliefs[beliefs.size() - inputs + index] = value;
      masks.insert(masks.end(), mask.begin(), mask.end());
      const int greedy_summary = any_allowed(mask, random);
      const int greedy_payload = random.below(payloads);
      append_one_hot(mu_summary, summaries, greedy_summary);
      append_one_hot(mu_payload, payloads, greedy_payload);
      const bool explores = random.chance(epsilon);
      summary.push_back(explores ? any_allowed(mask, random) : greedy_summary);
      payload.push_back(!spaces.has_payload[summary.back()] ? 0
                        : explores                          ? random.below(payloads)
                                                            : greedy_payload);
      epsilons.push_back(epsilon);
      rewards.push_back(-1);
    };
    const sim::Transcript played = simulator.play(sim::Baseline::kHandcrafted, 0, dialogue, add_turn);
    rewards.back() += played.reward + static_cast<float>(played.turns);
    offsets.push_back(static_cast<int>(rewards.size()));
  }

  const int turns = offsets.back();
  file.set("has_payload", {summaries},
           std::vector<std::uint8_t>(spaces.has_payload.begin(), spaces.has_payload.end()));
  file.set("batch.offsets", {dialogues + 1}, offsets);
  file.set("batch.belief", {turns, inputs}, beliefs);
  file.set("batch.mask", {turns, summaries}, masks);
  file.set("batch.summary", {turns}, summary);
  file.set("batch.reward", {turns}, rewards);
  file.set("batch.epsilon", {turns}, epsilons);
  file.set("batch.mu_summary", {turns, summaries}, mu_summary);
  if (spaces.payload_slots.empty()) return;
  file.set("batch.payload", {turns}, payload);
  file.set("batch.mu_payload", {turns, payloads}, mu_payload);
}

/// Adds He-initialised weights, and an average network far enough from them to activate the trust region.
void add_network(const rl::ActorCritic& model, ArrayFile& file) {
  constexpr float kBiasDeviation = 0.1F;
  constexpr float kDrift = 0.3F;
  Random random(0, rl::Purpose::kWeights, 0);
  std::vector<float> weights(model.parameters().size());
  std::vector<float> average(weights.size());
  for (const kernels::Layer& layer : model.parameters().layers()) {
    for (int row = 0; row <= layer.in; ++row) {
      const float deviation = row < layer.in ? std::sqrt(2 / static_cast<float>(layer.in)) : kBiasDeviation;
      for (int col = 0; col < layer.out; ++col) {
        const float weight = *layer.weights(weights.data()).at(row, col) = noise(random, deviation);
        *layer.weights(average.data()).at(row, col) = weight + noise(random, kDrift * deviation);
      }
    }
  }
  model.parameters().store(weights, "params.", file);
  model.parameters().store(std::span(average).first(model.actor_size()), "average.", file);
}

/// Nudges the biases until no ReLU input is within rounding of zero. At such an input two correct
/// implementations give different gradients, and a wide network usually has at least one.
void avoid_kinks(int depth, ArrayFile& file) {
  constexpr float kMargin = 1e-5F;
  const auto matrix = [&](const std::string& name) {
    const ArrayFile::Sizes& sizes = file.sizes(name);
    return Tensor::from_host(Device::cpu(), {static_cast<int>(sizes[0]), static_cast<int>(sizes[1])},
                             file.get(name, sizes));
  };
  Tensor x = matrix("batch.belief");
  for (int layer = 0; layer < depth; ++layer) {
    const std::string name = fmt::format("params.trunk.{}.", layer);
    x = matmul(x, transpose(matrix(name + "weight")));
    const std::vector<float> by_unit = transpose(x).to_host();
    std::vector<float> biases = file.get(name + "bias", {x.cols()});
    auto inputs = by_unit.begin();
    for (float& bias : biases) {
      const auto at_kink = [&](float input) { return std::abs(input + bias) < kMargin; };
      while (std::any_of(inputs, inputs + x.rows(), at_kink)) bias += 2 * kMargin;
      inputs += x.rows();
    }
    file.set(name + "bias", {x.cols()}, biases);
    x = relu(x + Tensor::from_host(Device::cpu(), {1, x.cols()}, biases));
  }
}

}  // namespace

ArrayFile builtin_workload(const sim::Simulator& simulator, const rl::Settings& settings) {
  const rl::Architecture& architecture = settings.architecture;
  if (const auto slots = std::ssize(simulator.spaces().payload_slots); slots > kernels::kMaxExactSlots)
    throw InputError("a workload has at most {} payload slots, and this domain has {}; give --train",
                     kernels::kMaxExactSlots, slots);
  ArrayFile file;
  file.metadata["payload_head"] = architecture.payload_head == rl::PayloadHead::kJoint ? "joint" : "slots";
  add_network(rl::ActorCritic(Device::cpu(), simulator.spaces(), architecture), file);
  add_batch(simulator, settings.batch_episodes, file);
  avoid_kinks(static_cast<int>(architecture.hidden.size()), file);
  return file;
}

}  // namespace acerlab::bench
