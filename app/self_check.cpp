#include "app/self_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <vector>

#include "rl/trainer.h"

namespace acerlab::app {
namespace {

constexpr int kSteps = 3;  // the trust region is idle until the weights have left their average
constexpr int kEpisodesPerStep = 2;

// Adam moves a weight by about the learning rate however small its gradient, so where terms cancel, rounding
// alone can send one weight the other way. No bound holds for each weight; this one is on the distance
// between the devices as a share of the distance trained, both summed over the weights. Rounding gives about
// 1e-6, and a ReLU that falls the other way for one turn under 1 / width. Other episodes give about 1.
constexpr double kTolerance = 0.01;

double distance(const rl::Policy& a, const rl::Policy& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.weights.size(); ++i) sum += std::abs(a.weights[i] - b.weights.at(i));
  return sum;
}

}  // namespace

void check_training(Device device, const rl::Environment& environment, rl::Settings settings) {
  settings.episodes_per_step = kEpisodesPerStep;
  settings.updates_per_step = 1;
  settings.batch_episodes = 2 * kEpisodesPerStep;
  settings.replay_episodes = kSteps * kEpisodesPerStep;
  // Keeps activations near 1 at any width, and so gradients well above Adam's epsilon.
  const auto widest = static_cast<float>(std::ranges::max(settings.architecture.hidden));
  settings.weight_deviation = 1 / std::sqrt(widest);
  // Every action is random, so that both devices play the same episodes even if two logits nearly tie.
  const rl::Exploration random{.start = 1, .end = 1};
  const std::vector<rl::Member> members{
      {.seed = 1, .exploration = random},
      {.seed = 2, .acer = {.truncation = 1, .trust_delta = 0}, .exploration = random}};

  rl::Trainer reference(Device::cpu(), environment, settings, members, 1);
  rl::Trainer trial(device, environment, settings, members, 1);
  const std::vector<rl::Policy> first = reference.policies();
  reference.train(kSteps * kEpisodesPerStep);
  trial.train(kSteps * kEpisodesPerStep);

  const std::vector<rl::Policy> expected = reference.policies();
  const std::vector<rl::Policy> actual = trial.policies();
  for (std::size_t i = 0; i < members.size(); ++i) {
    const double share = distance(expected[i], actual[i]) / distance(expected[i], first[i]);
    if (share <= kTolerance) continue;
    throw std::runtime_error(
        fmt::format("after {} updates the weights on {} differ from the CPU's by {:.1f}% of their change, "
                    "where {:g}% is allowed",
                    kSteps, device.name(), 100 * share, 100 * kTolerance));
  }
}

void self_check(Device device, const sim::Simulator& simulator, const rl::Settings& settings) {
  try {
    simulator.check_against_cpu(device);
    check_training(device, simulator, settings);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("the start-up check of {} failed: {}; train with --device cpu",
                                         device.hardware(), error.what()));
  }
}

}  // namespace acerlab::app
