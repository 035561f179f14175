// The registry of learning algorithms. docs/learners.md says how to add one; docs/glossary.md defines terms.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rl/host_learner.h"
#include "rl/hyperparameters.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Descent;
struct UpdateInputs;

/// Describes an algorithm that updates a neural network. It gets CPU and GPU support, populations and replay.
struct OnEngine {
  Descent (*descent)(const UpdateInputs&) = nullptr;
  HeadSet heads = HeadSet::kPolicyAndQ;
  bool visits_payloads = true;  ///< whether it enumerates all payloads, which limits the payload slots
  bool on_policy = false;  ///< whether it learns from each step's episodes alone, once or by Feature::kEpochs
  bool uses_host = false;  ///< whether the update waits for the device, which prevents recording
  bool adam = true;        ///< whether to use Adam rather than plain gradient descent
  bool persistent = false;  ///< whether kernels/persistent.h implements this update (ACER only)
  /// If set, the only way in which it acts. An on-policy algorithm samples by default, and then takes no
  /// random actions.
  std::optional<Acting> acting;
  bool averages_critic = false;  ///< whether the average network has every head, rather than only the actor's
};

/// Describes an algorithm in plain CPU code, which learns from one turn at a time.
struct OnHost {
  std::unique_ptr<HostLearner> (*start)(const Spaces&, const Settings&, const LearnerSettings&) = nullptr;
  /// Loads the output of `HostLearner::policy`. Throws InputError if it does not match the spaces.
  QFunction (*read_policy)(const Spaces&, const ArrayFile&) = nullptr;
};

/// An algorithm's default settings.
struct Defaults {
  Settings settings;
  LearnerSettings learner;
  // Where the environment offers a choice: whether to use payloads, and how small an observation to ask for.
  bool payloads = true;
  enum class Inputs { kAny, kFew, kFewest } inputs = Inputs::kAny;
  int segment = 20;  ///< the default for Spaces::segment (rl/environment.h)
};

struct Algorithm {
  bool runs_on_host() const { return host.start != nullptr; }
  bool has(Feature feature) const;

  std::string name;
  // Set either `engine` or `host`.
  OnEngine engine;
  OnHost host;
  /// The groups of common settings that the algorithm reads, besides those that `engine` implies.
  std::vector<Feature> features;
  /// Changes the defaults, which start as ACER's, to this algorithm's.
  void (*set_defaults)(Defaults&) = nullptr;
  /// The hyperparameters that are specific to this algorithm.
  std::vector<Hyperparameter> knobs;
  /// Optional, for a user-defined algorithm: a built-in one with the same heads. Programs that lack this
  /// algorithm load its files as that one's. If set, a later `add_algorithm` may replace this entry.
  std::string stand_in;
  /// The first values of numbers that the algorithm trains besides its network, such as a temperature.
  std::vector<float> learned;
  bool is_built_in = true;  ///< `add_algorithm` clears this
};

/// Returns the built-in algorithms, followed by those that the program has added.
const std::vector<Algorithm>& algorithms();
/// Call this before training starts, since it invalidates references to algorithms. Throws InputError if the
/// name is taken or is not in lower case, or if neither `engine` nor `host` is complete.
void add_algorithm(Algorithm algorithm);
/// Returns the number of successful calls to `add_algorithm`.
int algorithms_added();
bool is_algorithm(const std::string& name);

// `algorithm_named` and `defaults_of` throw InputError if no algorithm has this name.
const Algorithm& algorithm_named(const std::string& name);
Defaults defaults_of(const std::string& name);

/// Returns a learner's value of a common hyperparameter, or of one that its algorithm declares.
double hyperparameter(const Settings& settings, const LearnerSettings& learner, const std::string& name);

/// Throws Mismatch (rl/mismatch.h), saying that the algorithm runs only on the CPU.
[[noreturn]] void refuse_gpu(const std::string& algorithm);

}  // namespace acerlab::rl
