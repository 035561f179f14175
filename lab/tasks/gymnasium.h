// The task for an environment that runs on the CPU, such as a Gymnasium one. Training cuts its episodes into
// segments of bounded length.
#pragma once

#include <string>

#include "lab/tasks/task.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

class GymnasiumTask : public Task {
 public:
  struct Defaults {
    Settings settings;
    int probe_steps = 0;  ///< the random steps taken to measure the scales of rewards and observations
  };
  /// Returns the defaults of a new run on the environment, for the settings that are not `given`.
  static Defaults defaults(const rl::HostEnvironment& environment, const Settings& given);

  /// Applies the config's segment length and observation scaling. Throws InputError if it cannot be trained.
  GymnasiumTask(const rl::HostEnvironment& environment, const Config& config);

  const TaskKind& kind() const override { return kGymnasiumTask; }
  const rl::Environment& environment() const override { return environment_; }
  const rl::Environment& reproducible_environment() const override { return noise_; }
  std::string name() const override;
  std::string description() const override;

 private:
  std::string id_;
  rl::HostEnvironment environment_, noise_;
};

/// Returns a log line on the random steps counted in `Defaults::probe_steps`, or none if `steps` is 0.
std::vector<std::string> describe_probe(int steps);

}  // namespace acerlab::lab
