// Each hyperparameter is declared once, and every front end derives its setting from that declaration. A
// population is a set of learners (independent models) that train side by side in the same tensors.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/tensor.h"
#include "rl/settings.h"

namespace acerlab::rl {

/// A group of settings that only some algorithms read.
enum class Feature {
  // A network-based algorithm need not list the first six, since its OnEngine (rl/algorithm.h) implies them.
  kNetwork,        ///< the architecture, the learning rate and the episodes per step
  kReplay,         ///< the replay and batch sizes, and the updates per step
  kExploration,    ///< ε-greedy exploration
  kAdam,           ///< Adam's settings, and the schedule of the learning rate
  kRandomWeights,  ///< the standard deviation of the initial weights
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
  kEpochs,  ///< for an on-policy algorithm, several passes over minibatches in place of one update
};

struct Hyperparameter {
  /// An integer or a choice may decide which ops run, so all learners of a population must share it.
  bool may_vary() const { return !whole && choices.empty(); }
  double value_in(const LearnerSettings& learner) const;

  std::string name, help;
  double default_value = 0;
  double low = 0, high = 1e6;
  bool whole = false;
  std::vector<std::string> choices;  ///< if there are any, the value is an index into them
  bool excludes_low = false;

  /// Set for common hyperparameters only, which fused kernels read from a field that holds the default.
  float& (*field)(LearnerSettings&) = nullptr;
  Feature feature{};  ///< an algorithm reads `field` only if it has this feature
};

/// Returns the hyperparameters that several algorithms share.
const std::vector<Hyperparameter>& common_hyperparameters();

/// Holds each learner's values of the common hyperparameters and of its algorithm's own.
class HyperparameterValues {
 public:
  /// Throws InputError if the learners differ in a hyperparameter that may not vary.
  HyperparameterValues(Device device, const std::vector<Hyperparameter>& own,
                       const std::vector<LearnerSettings>& learners);

  /// Returns one number for each learner, [learners, 1, 1].
  Tensor operator[](const std::string& name) const;
  /// Returns one number per learner, in host memory.
  const std::vector<double>& values(const std::string& name) const;

  /// The current values of Algorithm::learned, [learners, 1, count]. Absent if there are none.
  Tensor learned;

 private:
  std::map<std::string, std::vector<double>> values_;
  Tensor table_;  // has a column for each name, in the order of `values_`
};

}  // namespace acerlab::rl
