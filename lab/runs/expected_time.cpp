// All times are in seconds. The CPU's are rounded measurements, and the GPU's are estimates for an H100 based
// on docs/performance.md. They only need to be accurate enough to pick the faster device.
#include "lab/runs/expected_time.h"

#include "lab/settings/config.h"
#include "rl/learner.h"

namespace acerlab::lab {
namespace {

/// The time to create the CUDA context, load the kernels and check the GPU against the CPU.
constexpr double kGpuStart = 1;
// The time to play one episode of kTypicalTurns time steps.
constexpr double kCpuEpisode = 20e-6, kGpuEpisode = 0.6e-6;
constexpr double kTypicalTurns = 8;
// The time to update on one typical episode, per multiply-add in the network's forward pass.
constexpr double kCpuUpdate = 0.5e-9, kGpuUpdate = 4e-12;
/// A GPU's minimum time per training step, and the round trip that each step of a CPU environment adds.
constexpr double kGpuStep = 400e-6, kGpuHostTurn = 60e-6;
/// A network that runs as a graph takes this many times as long for a GPU's step and for its updates.
constexpr double kGraphOnGpu = 4;

double multiply_adds(const rl::Spaces& spaces, const rl::Settings& settings) {
  const rl::ActorCritic model(Device::cpu(), spaces, settings.architecture);
  if (model.shared() == nullptr) return model.parameters().size();
  return model.shared()->topology().multiply_adds(1, static_cast<double>(spaces.cells.size()));
}

}  // namespace

ExpectedTime expected_training_time(const Config& config, int seeds, const rl::Environment& environment) {
  if (rl::algorithm_named(config.training.algorithm).runs_on_host()) return {};
  const rl::Spaces& spaces = environment.spaces();
  const rl::Settings settings = rl::effective_settings(config.training);
  const double turns = spaces.segment > 0 ? spaces.segment : kTypicalTurns;
  const double trained = config.steps ? *config.steps / turns : config.episodes;
  const double steps = trained / settings.episodes_per_step;
  const double episodes = trained + 1.0 * config.eval_episodes * config.length() / config.eval_every;
  const double updates = steps * settings.updates_per_step *
                         std::min(settings.batch_episodes, settings.replay_episodes) * turns / kTypicalTurns *
                         multiply_adds(spaces, settings);
  const double step_on_gpu = kGpuStep + (environment.recordable() ? 0 : turns * kGpuHostTurn);
  const double on_gpu = steps * step_on_gpu + seeds * (episodes * kGpuEpisode + updates * kGpuUpdate);
  return {seeds, episodes * kCpuEpisode + updates * kCpuUpdate,
          kGpuStart + on_gpu * (settings.architecture.is_graph() ? kGraphOnGpu : 1)};
}

ExpectedTime expected_testing_time(int policies, int episodes) {
  return {policies, episodes * kCpuEpisode, kGpuStart + 1.0 * policies * episodes * kGpuEpisode};
}

}  // namespace acerlab::lab
