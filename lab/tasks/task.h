// What a run must know of the task that it trains on.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lab/settings/config.h"
#include "rl/trainer.h"

namespace acerlab::lab {

/// A task that has been loaded. Its fingerprint is its settings and its input files, since a folder is
/// checked against those before anything is loaded. Threads may share a task.
class Task {
 public:
  virtual ~Task() = default;

  /// Says what training counts, and which metrics there are.
  virtual const TaskKind& kind() const = 0;
  virtual const rl::Environment& environment() const = 0;
  /// Returns an environment of the same shapes whose episodes depend on their seeds alone, for the start-up
  /// check of a GPU.
  virtual const rl::Environment& reproducible_environment() const { return environment(); }

  /// Returns a name for a run's folder.
  virtual std::string name() const = 0;
  /// Returns one line for the heading of a run.
  virtual std::string description() const = 0;
  /// Returns the guesses made in loading it that could be wrong.
  virtual std::vector<std::string> assumptions() const { return {}; }

  /// Returns the mean score of the task's reference policy on the test episodes of each of `seeds`, if it has
  /// such a policy.
  virtual std::optional<rl::Score> baseline(const std::vector<std::uint64_t>& /*seeds*/,
                                            int /*episodes*/) const {
    return {};
  }
  /// Has the learners imitate what the setting `pretrain` names, and returns a line that says so.
  virtual std::string pretrain(const Config& /*config*/, rl::Trainer& /*trainer*/) const {
    throw InputError("{} has nothing to imitate; leave out --pretrain", kind().name);
  }
};

}  // namespace acerlab::lab
