#include "rl/hyperparameters.h"

#include <algorithm>
#include <cmath>

#include "engine/error.h"
#include "engine/recording.h"
#include "engine/views.h"

namespace acerlab::rl {
namespace {

struct Bounds {
  double high;
  bool excludes_low = false;
};

Hyperparameter common(const char* name, const char* help, Bounds bounds, Feature feature,
                      float& (*field)(LearnerSettings&)) {
  return {.name = name,
          .help = help,
          .high = bounds.high,
          .excludes_low = bounds.excludes_low,
          .field = field,
          .feature = feature};
}

}  // namespace

const std::vector<Hyperparameter>& common_hyperparameters() {
#define FIELD(name) [](LearnerSettings& learner) -> float& { return learner.name; }
  using enum Feature;
  constexpr Bounds kFraction{1}, kNotNegative{HUGE_VAL}, kPositive{HUGE_VAL, true};
  // clang-format off
  static const std::vector<Hyperparameter> all{
      common("discount", "Gamma", kFraction, kDiscount, FIELD(acer.discount)),
      common("trace-lambda", "Lambda, the decay of the trace", kFraction, kLambda, FIELD(acer.trace_lambda)),
      common("truncation", "c, the cap on importance weights", kNotNegative, kTruncation, FIELD(acer.truncation)),
      common("trust-delta", "Delta, the bound of the trust region", kNotNegative, kTrustRegion, FIELD(acer.trust_delta)),
      common("average-decay", "Beta, the decay of the average network", kFraction, kAverageNetwork,
             FIELD(adam.average_decay)),
      common("entropy-weight", "Weight of the policy's entropy", kNotNegative, kEntropy, FIELD(acer.entropy_weight)),
      common("critic-weight", "Weight of the critic's squared error", kNotNegative, kCritic, FIELD(acer.critic_weight)),
      common("reward-scale", "Factor on rewards in the update", kPositive, kRewardScale, FIELD(acer.reward_scale)),
      common("learning-rate", "Adam's step size", kPositive, kNetwork, FIELD(adam.learning_rate)),
      common("adam-epsilon", "Added to the root of Adam's second moment", kPositive, kAdam, FIELD(adam.epsilon)),
      common("adam-weight-decay", "Share of each weight lost in an update, per unit of step size", kNotNegative, kAdam, FIELD(adam.weight_decay)),
      common("max-gradient-norm", "A longer gradient is scaled down to this; 0 for never", kNotNegative, kAdam, FIELD(adam.max_norm)),
      common("epsilon-start", "Chance of a random action at the start", kFraction, kExploration, FIELD(exploration.start)),
      common("epsilon-end", "The chance to which it falls in a line", kFraction, kExploration, FIELD(exploration.end))};
  // clang-format on
#undef FIELD
  return all;
}

double Hyperparameter::value_in(const LearnerSettings& learner) const {
  if (field == nullptr) return learner.knobs.contains(name) ? learner.knobs.at(name) : default_value;
  LearnerSettings copy = learner;
  return field(copy);
}

HyperparameterValues::HyperparameterValues(Device device, const std::vector<Hyperparameter>& own,
                                           const std::vector<LearnerSettings>& learners) {
  for (const auto* declared : {&common_hyperparameters(), &own}) {
    for (const Hyperparameter& one : *declared) {
      std::vector<double>& each = values_[one.name] = {};
      for (const LearnerSettings& learner : learners) each.push_back(one.value_in(learner));
      if (!one.may_vary() && std::ranges::count(each, each.front()) != std::ssize(each))
        throw InputError("learners that train together must share {}", one.name);
    }
  }
  std::vector<float> table;
  for (std::size_t learner = 0; learner < learners.size(); ++learner) {
    for (const auto& [name, each] : values_) table.push_back(static_cast<float>(each[learner]));
  }
  table_ = Tensor::from_host(device, {static_cast<int>(learners.size()), 1, static_cast<int>(values_.size())},
                             table);
}

const std::vector<double>& HyperparameterValues::values(const std::string& name) const {
  if (!values_.contains(name)) throw InputError("the algorithm has no hyperparameter {:?}", name);
  return values_.at(name);
}

Tensor HyperparameterValues::operator[](const std::string& name) const {
  values(name);  // checks the name
  const auto column = static_cast<int>(std::distance(values_.begin(), values_.find(name)));
  Tensor own = slice(table_, kCols, column, column + 1);
  label(name, {}, {own});
  return own;
}

}  // namespace acerlab::rl
