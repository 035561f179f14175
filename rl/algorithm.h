// The learning algorithms, by name. docs/learners.md says how to add one.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "compat/setting_names.h"
#include "rl/host_learner.h"
#include "rl/settings.h"

namespace acerlab::rl {

struct Descent;
struct UpdateInputs;

/// A setting that an algorithm declares for itself. All the learners of a population share its value.
struct Knob {
  std::string name, help;
  double usual = 0;  ///< the default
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
  bool persistent = false;      ///< kernels/persistent.h computes the same update, as it does ACER's
};

/// An algorithm on the host learns from one turn at a time.
struct OnHost {
  std::unique_ptr<HostLearner> (*start)(const Spaces&, const Settings&, const LearnerSettings&) = nullptr;
  /// Reads what `HostLearner::policy` gave. What does not fit is an InputError.
  QFunction (*read_policy)(const Spaces&, const ArrayFile&) = nullptr;
};

/// A part of the settings that only some algorithms read.
enum class Feature {
  // An algorithm on the engine need not list these: they follow from its OnEngine.
  kNetwork,        ///< the architecture, the learning rate and the episodes of a step
  kReplay,         ///< its sizes, the updates of a step, and ε-greedy exploration
  kAdam,           ///< the fall of the learning rate
  kRandomWeights,  ///< the deviation of the first weights
  kRewardScale,

  kDiscount,
  kLambda,
  kTraces,  ///< the choice of Retrace or another trace
  kTruncation,
  kTrustRegion,
  kAverageNetwork,
  kActing,  ///< the choice of greedy or sampled actions
  kEntropy,
  kCritic,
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
  std::vector<Feature> features;
  /// Changes ACER's defaults to its own.
  void (*set_defaults)(Defaults&) = nullptr;

  // The first release's form of those two, for programs written against it: see compat/setting_names.h.
  std::vector<std::string> reads;
  std::map<std::string, std::string> defaults;
  bool takes(const std::string& setting) const;

  std::vector<Knob> knobs;
  /// Optional, for one that a program adds: a built-in algorithm with the same heads. Programs that lack this
  /// one read its policies and runs as that one's, and a later `add_algorithm` may replace it.
  std::string stand_in;
};

/// Those of rl/ and rl/rivals/, and then those that the program has added.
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

/// The value in `settings`, or the default of their algorithm.
double knob(const Settings& settings, const std::string& name);

/// Throws the Mismatch for an algorithm on the host that was given a GPU.
[[noreturn]] void refuse_gpu(const std::string& algorithm);

}  // namespace acerlab::rl
