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

constexpr int kSteps = 3;  // the trust region has no effect until the weights differ from their average
constexpr int kLeastEpisodesPerStep = 4;  // so that the batch spans more than one kernel tile of rows
constexpr int kMostTestEpisodes = 256;    // the most episodes that an evaluation plays at once

// Adam moves a weight by about the learning rate however small its gradient, so rounding alone can flip the
// direction of a single weight. The tolerance therefore bounds the L1 distance between the devices' weights,
// relative to the L1 distance moved in training. Rounding gives about 1e-6, one flipped ReLU less than 1 /
// layer width, and training on different episodes about 1.
constexpr double kTolerance = 0.01;

double distance(const rl::Policy& a, const rl::Policy& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.weights.size(); ++i) sum += std::abs(a.weights[i] - b.weights.at(i));
  return sum;
}

using Actions = std::vector<std::pair<int, std::uint64_t>>;

struct Played {
  rl::Evaluation evaluation;
  std::vector<Actions> episodes;
};

/// Evaluates all the policies, and returns the results of the first and the last.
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

// The devices may choose different actions when two logits tie within rounding, in about 1 episode in 10,000.
// One such episode can shift a mean a lot, so scores are compared only if all actions match.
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

/// Checks that a copy of the learners, which training evaluates on another stream, scores the same.
void check_copy(const rl::Trainer& trainer, int episodes) {
  const auto copy = trainer.copy(rl::Trainer::CopyFor::kSnapshot);
  const auto reward = [](const rl::Evaluation& evaluation) { return evaluation.reward.mean; };
  if (copy && !std::ranges::equal(copy->evaluate(episodes), trainer.evaluate(episodes), {}, reward, reward))
    throw std::runtime_error("a copy of the learners scores otherwise than they do");
}

/// Runs the checks, and returns the reason if the device fails them.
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

/// Returns whether CUDA still works. After some faults, such as an illegal address, every later call fails.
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
  // Keep the run's batch capacity, because it selects the kernels. For an on-policy algorithm, the batch is
  // the episodes of one training step.
  settings = rl::effective_settings(settings);
  settings.batch_episodes = std::min(settings.batch_episodes, settings.replay_episodes);
  settings.episodes_per_step =
      std::max(settings.episodes_per_step, std::min(kLeastEpisodesPerStep, settings.batch_episodes));
  settings.updates_per_step = 1;
  settings.replay_episodes = std::max(settings.batch_episodes, settings.episodes_per_step);
  // This keeps activations near 1 at any width, and so keeps gradients well above Adam's epsilon.
  const auto widest = static_cast<float>(std::ranges::max(settings.architecture.hidden));
  settings.weight_deviation = 1 / std::sqrt(widest);
  // Every action is random, so that both devices play the same episodes even if two logits nearly tie. The
  // last learner's trust region is tight enough to be active. Its δ is not 0, because in the first update the
  // KL gradient is only rounding noise, and a projection along it would differ between correct devices.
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
  const std::string hardware = device.hardware();  // read it now, since the query fails after a CUDA fault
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
