// The task of an environment that steps on the host, such as one of Gymnasium's.
#pragma once

#include <string>

#include "lab/tasks/task.h"
#include "rl/host_environment.h"

namespace acerlab::lab {

class GymnasiumTask : public Task {
 public:
  struct Defaults {
    Settings settings;
    int probe_steps =
        0;  ///< the random steps that it took to find the scales of the rewards and observations
  };
  /// Returns the defaults of a new run on the environment, for the settings that are not `given`.
  static Defaults defaults(const rl::HostEnvironment& environment, const Settings& given);

  /// Applies the config's segments and scaling to the environment. Throws InputError if the config cannot
  /// train on it.
  GymnasiumTask(const rl::HostEnvironment& environment, const Config& config);

  const TaskKind& kind() const override { return kGymnasiumTask; }
  const rl::Environment& environment() const override { return environment_; }
  const rl::Environment& reproducible_environment() const override { return noise_; }
  std::string name() const override;
  /// Such as "CartPole-v1: 4 inputs, 2 actions; segments of up to 20 steps".
  std::string description() const override;

 private:
  std::string id_;
  rl::HostEnvironment environment_, noise_;
};

/// Returns a line for the heading, or none if there were no such steps.
std::vector<std::string> describe_probe(int steps);

}  // namespace acerlab::lab
