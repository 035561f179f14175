// The numbers that steer an algorithm. Each is declared once, and the declaration gives its flag, its keyword
// and its key in TOML.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/tensor.h"
#include "rl/settings.h"

namespace acerlab::rl {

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

struct Hyperparameter {
  /// A whole number or a choice may decide which ops run, so all the learners of a population must share it.
  bool may_vary() const { return !whole && choices.empty(); }
  double value_in(const LearnerSettings& learner) const;

  std::string name, help;
  double default_value = 0;
  double low = 0, high = 1e6;
  bool whole = false;
  std::vector<std::string> choices;  ///< if there are any, the value is an index into them
  bool excludes_low = false;

  /// The fused kernels read the common hyperparameters, so each of those has a field, which starts at its
  /// default.
  float& (*field)(LearnerSettings&) = nullptr;
  Feature feature{};  ///< of the algorithms that read that field
};

/// Returns the hyperparameters that several algorithms share.
const std::vector<Hyperparameter>& common_hyperparameters();

/// The values that a population's learners have for the common hyperparameters and for their algorithm's own.
class HyperparameterValues {
 public:
  /// Throws InputError if the learners differ in one that may not vary.
  HyperparameterValues(Device device, const std::vector<Hyperparameter>& own,
                       const std::vector<LearnerSettings>& learners);

  /// Returns one number for each learner, [learners, 1, 1].
  Tensor operator[](const std::string& name) const;
  /// Returns the same numbers on the host.
  const std::vector<double>& values(const std::string& name) const;

 private:
  std::map<std::string, std::vector<double>> values_;
  Tensor table_;  // has a column for each name, in the order of `values_`
};

}  // namespace acerlab::rl
