// The interface between a training run and its task: an environment, with its names and optional baseline.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/settings/config.h"
#include "rl/trainer.h"

namespace acerlab::lab {

/// A loaded task, which threads may share. It must be fully determined by its settings and input files,
/// because a resumed run is checked against only those, before the task is loaded.
class Task {
 public:
  virtual ~Task() = default;

  virtual const TaskKind& kind() const = 0;
  virtual const rl::Environment& environment() const = 0;
  /// Returns a deterministic environment of the same shapes, on which to check a GPU against the CPU.
  virtual const rl::Environment& reproducible_environment() const { return environment(); }

  /// Returns a name for a run's folder.
  virtual std::string name() const = 0;
  /// Returns one line for the start-up banner of a run.
  virtual std::string description() const = 0;
  /// Returns the guesses made while loading the task, which the user should check.
  virtual std::vector<std::string> assumptions() const { return {}; }

  /// Returns the mean score of the task's reference policy, if any, on the test episodes of `seeds`.
  virtual std::optional<rl::Score> baseline(const std::vector<std::uint64_t>& /*seeds*/,
                                            int /*episodes*/) const {
    return {};
  }
  /// Trains the learners to imitate what the setting `pretrain` names, and returns a line for the log.
  virtual std::string pretrain(const Config& /*config*/, rl::Trainer& /*trainer*/) const {
    throw InputError("{} has nothing to imitate; leave out --pretrain", kind().name);
  }
};

}  // namespace acerlab::lab
