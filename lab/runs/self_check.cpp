#include "lab/runs/self_check.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "engine/error.h"
#include "rl/learner.h"
#include "rl/trainer.h"

namespace acerlab::lab {
namespace {

constexpr int kSteps = 3;  // the trust region is idle until the weights have left their average
constexpr int kLeastEpisodesPerStep = 4;  // three steps then fill more than one tile of rows
constexpr int kMostTestEpisodes = 256;    // an evaluation plays no more at once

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

/// The actions of one test episode.
using Actions = std::vector<std::pair<int, std::uint64_t>>;

struct Played {
  rl::Evaluation evaluation;
  std::vector<Actions> episodes;
};

/// Evaluates all the policies, and gives the tests of the first and the last.
std::array<Played, 2> test(Device device, const rl::Environment& environment,
                           const std::vector<rl::Policy>& policies, const std::vector<std::uint64_t>& seeds,
                           int episodes) {
  std::array<Played, 2> tests;
  const auto note = [&](int learner, int /*episode*/, std::span<const rl::Action> actions) {
    Actions taken;
    for (const auto [summary, payload] : actions) taken.emplace_back(summary, payload);
    if (learner == 0) tests.front().episodes.push_back(taken);
    if (learner == std::ssize(policies) - 1) tests.back().episodes.push_back(taken);
  };
  const auto evaluations = rl::evaluate(device, environment, policies, seeds, episodes, note);
  tests.front().evaluation = evaluations.front();
  tests.back().evaluation = evaluations.back();
  return tests;
}

// Where two logits tie within rounding the devices may part ways, which happens in about one episode of
// 10,000. An episode that went another way can move a mean by its whole range.
void compare(const Played& expected, const Played& actual, Device device) {
  const auto count = static_cast<double>(expected.episodes.size());
  double others = 0;
  for (std::size_t i = 0; i < expected.episodes.size(); ++i)
    others += expected.episodes[i] != actual.episodes.at(i) ? 1 : 0;
  if (others > std::ceil(kTolerance * count))
    throw std::runtime_error(fmt::format("in {} of {} test episodes the actions on {} differ from the CPU's",
                                         others, count, device.name()));
  for (const auto score : {&rl::Evaluation::success, &rl::Evaluation::reward, &rl::Evaluation::turns}) {
    const float right = (expected.evaluation.*score).mean;
    if (others > 0 || std::abs((actual.evaluation.*score).mean - right) <= 1e-5 * (1 + std::abs(right)))
      continue;
    throw std::runtime_error(
        fmt::format("with the same actions, the test scores on {} differ from the CPU's", device.name()));
  }
}

/// A snapshot evaluates a copy of the learners on another stream.
void check_copy(const rl::Trainer& trainer, int episodes) {
  const auto copy = trainer.copy(rl::Trainer::CopyFor::kSnapshot);
  const auto reward = [](const rl::Evaluation& evaluation) { return evaluation.reward.mean; };
  if (copy && !std::ranges::equal(copy->evaluate(episodes), trainer.evaluate(episodes), {}, reward, reward))
    throw std::runtime_error("a copy of the learners scores otherwise than they do");
}

/// Why the device fails, or nothing.
std::optional<std::string> failure_of(Device device, const rl::Environment& environment,
                                      const rl::Settings& settings, RunSize size) {
  try {
    environment.check_against_cpu(device);
    check_training(device, environment, settings, size);
    return {};
  } catch (const InputError&) {
    throw;
  } catch (const std::runtime_error& error) {
    return error.what();
  }
}

/// After some faults, such as an illegal address, every later call of CUDA in the process fails.
bool responds(Device device) {
  try {
    device.synchronize();
    return true;
  } catch (const kernels::cuda::Fault&) {
    return false;
  }
}

}  // namespace

GpuLost::GpuLost(const std::string& hardware, const std::string& cause)
    : std::runtime_error(
          fmt::format("the tuned kernels failed the start-up check of {}: {}; this process can no longer "
                      "use the GPU, so start another with --kernels plain",
                      hardware, cause)),
      failure(cause) {}

void check_training(Device device, const rl::Environment& environment, rl::Settings settings, RunSize size) {
  // The room for a batch decides the kernels, so that stays as it is in the run. On-policy, a step is a
  // batch.
  settings = rl::in_effect(settings);
  settings.batch_episodes = std::min(settings.batch_episodes, settings.replay_episodes);
  settings.episodes_per_step =
      std::max(settings.episodes_per_step, std::min(kLeastEpisodesPerStep, settings.batch_episodes));
  settings.updates_per_step = 1;
  settings.replay_episodes = std::max(settings.batch_episodes, settings.episodes_per_step);
  // Keeps activations near 1 at any width, and so gradients well above Adam's epsilon.
  const auto widest = static_cast<float>(std::ranges::max(settings.architecture.hidden));
  settings.weight_deviation = 1 / std::sqrt(widest);
  // Every action is random, so that both devices play the same episodes even if two logits nearly tie. The
  // last learner's trust region binds. Its δ is not 0, because in the first update k is only rounding noise,
  // and the step back along it would differ between correct devices.
  std::vector<rl::LearnerSettings> learners(size.learners, {.exploration = {.start = 1, .end = 1}});
  for (std::size_t i = 0; i < learners.size(); ++i) learners[i].seed = i + 1;
  learners.back().acer = {.truncation = 1, .trust_delta = 1e-3F};

  rl::Trainer reference(Device::cpu(), environment, settings, {learners.front(), learners.back()}, 1);
  rl::Trainer trial(device, environment, settings, learners, 1);
  const std::vector<rl::Policy> first = reference.policies();
  reference.train(kSteps * settings.episodes_per_step);
  trial.train(kSteps * settings.episodes_per_step);

  const std::vector<rl::Policy> expected = reference.policies();
  const std::vector<rl::Policy> all = trial.policies();
  const std::vector actual{all.front(), all.back()};
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double share = distance(expected[i], actual[i]) / distance(expected[i], first[i]);
    if (share <= kTolerance) continue;
    throw std::runtime_error(
        fmt::format("after {} updates the weights on {} differ from the CPU's by {:.1f}% of their change, "
                    "where {:g}% is allowed",
                    kSteps, device.name(), 100 * share, 100 * kTolerance));
  }

  const int episodes = std::min(size.test_episodes, kMostTestEpisodes);
  const auto on_cpu = test(Device::cpu(), environment, actual, reference.seeds(), episodes);
  const auto on_device = test(device, environment, all, trial.seeds(), episodes);
  for (std::size_t i = 0; i < on_cpu.size(); ++i) compare(on_cpu[i], on_device[i], device);
  check_copy(trial, 1);
}

Device self_check(Device device, const rl::Environment& environment, const rl::Settings& settings,
                  RunSize size, const Callbacks& callbacks) {
  const std::string hardware = device.hardware();  // after a fault, CUDA would not tell
  const std::optional<std::string> failure = failure_of(device, environment, settings, size);
  if (!failure) return device;
  const Device plain = device.with_kernels(Kernels::kPlain);
  if (device.kernels() == Kernels::kPlain)
    throw std::runtime_error(
        fmt::format("the start-up check of {} failed with --kernels plain: {}; train with --device cpu",
                    hardware, *failure));
  if (!responds(plain)) throw GpuLost(hardware, *failure);
  if (failure_of(plain, environment, settings, size))
    throw std::runtime_error(
        fmt::format("the start-up check of {} failed with both sets of kernels: {}; train with --device cpu",
                    hardware, *failure));
  callbacks.announce(
      "Warning", fmt::format("the tuned kernels failed the start-up check: {}; going on with --kernels plain",
                             *failure));
  return plain;
}

}  // namespace acerlab::lab
