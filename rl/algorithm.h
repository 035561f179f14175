// The learning algorithms, by name. docs/learners.md says how to add one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "rl/host_learner.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Descent;
struct UpdateInputs;

/// A setting that an algorithm declares for itself. It becomes a flag and a key, and all seeds share it.
struct Knob {
  std::string name, help;
  double usual = 0;
  double low = 0, high = 1e6;
  bool whole = false;
  std::vector<std::string> choices;  ///< if there are any, the value is an index into them
};

/// An algorithm on the engine is an update of a network. It gets both devices, populations and replay.
struct OnEngine {
  Descent (*descent)(const UpdateInputs&) = nullptr;
  HeadSet heads = HeadSet::kPolicyAndQ;
  bool visits_payloads = true;  ///< whether it has a column a payload, which bounds the slots
  bool on_policy = false;       ///< it acts by sampling π, and updates once on the episodes of each step
  bool uses_host = false;       ///< the update waits for the device, so no step is recorded
  bool adam = true;             ///< otherwise a step is the learning rate times the gradient
};

/// An algorithm on the host learns from one turn at a time.
struct OnHost {
  std::unique_ptr<HostLearner> (*start)(const Spaces&, const Settings&, const Member&) = nullptr;
  /// Reads what `HostLearner::policy` gave. What does not fit is an InputError.
  QFunction (*read_policy)(const Spaces&, const ArrayFile&) = nullptr;
};

struct Algorithm {
  bool runs_on_host() const { return host.start != nullptr; }
  /// Whether it has a knob of this name, or reads that common setting.
  bool takes(const std::string& setting) const;

  std::string name;
  // One of these two.
  OnEngine engine;
  OnHost host;
  /// The common settings that it reads, by their flags. One that no algorithm lists holds for all.
  std::vector<std::string> reads;
  /// Where its defaults differ from ACER's, as flags would give them.
  std::map<std::string, std::string> defaults;
  std::vector<Knob> knobs;
};

const std::vector<Algorithm>& algorithms();
/// An InputError if there is none of this name.
const Algorithm& algorithm_named(const std::string& name);
/// The value in `settings`, or the usual one of their algorithm.
double knob(const Settings& settings, const std::string& name);

/// An InputError if a GPU is wanted for the named algorithm, which runs on the host.
void require_cpu(bool gpu_wanted, const std::string& algorithm);

/// For `reads`: what every algorithm on the engine reads, and `more`.
std::vector<std::string> network_settings(std::vector<std::string> more);
/// The same for one that explores with ε and keeps a replay.
std::vector<std::string> replay_settings(std::vector<std::string> more);

}  // namespace acerlab::rl
