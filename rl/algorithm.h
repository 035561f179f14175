// The learning algorithms, by name. docs/learners.md says how to add one.
#pragma once

#include <string>
#include <vector>

#include "rl/host_learner.h"
#include "rl/hyperparameters.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Descent;
struct UpdateInputs;

/// An algorithm on the engine is an update of a network. It gets both devices, populations and replay.
struct OnEngine {
  Descent (*descent)(const UpdateInputs&) = nullptr;
  HeadSet heads = HeadSet::kPolicyAndQ;
  bool visits_payloads = true;  ///< whether it has a column a payload, which bounds the slots
  bool on_policy = false;       ///< it acts by sampling π, and updates once on the episodes of each step
  bool uses_host = false;       ///< the update waits for the device, so no step is recorded
  bool adam = true;             ///< otherwise a step is the learning rate times the gradient
  bool persistent = false;      ///< kernels/persistent.h computes the same update, as it does ACER's
};

/// An algorithm on the host learns from one turn at a time.
struct OnHost {
  std::unique_ptr<HostLearner> (*start)(const Spaces&, const Settings&, const LearnerSettings&) = nullptr;
  /// Reads what `HostLearner::policy` gave. What does not fit is an InputError.
  QFunction (*read_policy)(const Spaces&, const ArrayFile&) = nullptr;
};

/// How an algorithm is best run.
struct Defaults {
  Settings settings;
  LearnerSettings learner;
  // What it would ask of an environment that offers a choice.
  bool payloads = true;
  enum class Inputs { kAny, kFew, kFewest } inputs = Inputs::kAny;
  int segment = 20;  ///< as in Spaces
};

struct Algorithm {
  bool runs_on_host() const { return host.start != nullptr; }
  bool has(Feature feature) const;

  std::string name;
  // One of these two.
  OnEngine engine;
  OnHost host;
  /// The common settings that it reads, besides those that follow from `engine`.
  std::vector<Feature> features;
  /// Changes ACER's defaults to its own.
  void (*set_defaults)(Defaults&) = nullptr;
  /// The hyperparameters that it declares for itself.
  std::vector<Hyperparameter> knobs;
  /// Optional, for one that a program adds: a built-in algorithm with the same heads. Programs that lack this
  /// one read its policies and runs as that one's, and a later `add_algorithm` may replace it.
  std::string stand_in;
};

/// The built-in algorithms, and then those that the program has added.
const std::vector<Algorithm>& algorithms();
/// Call it before anything trains: it invalidates references to algorithms. An
/// InputError if the name is taken or is not in lower case, or unless it has one of `engine` and `host`.
void add_algorithm(Algorithm algorithm);
/// How often that has been called.
int algorithms_added();
bool is_algorithm(const std::string& name);

// These are an InputError if there is no algorithm of the name.
const Algorithm& algorithm_named(const std::string& name);
/// What `acerlab train` starts from. The settings name the algorithm.
Defaults defaults_of(const std::string& name);

/// Returns a learner's value of a common hyperparameter, or of one that its algorithm declares.
double hyperparameter(const Settings& settings, const LearnerSettings& learner, const std::string& name);

/// Throws the Mismatch for an algorithm on the host that was given a GPU.
[[noreturn]] void refuse_gpu(const std::string& algorithm);

}  // namespace acerlab::rl
