#include <algorithm>

#include "rl/algorithm.h"

namespace acerlab::rl {
namespace {

std::map<Feature, std::vector<std::string>> names_of_features() {
  return {{Feature::kNetwork,
           {"init-from", "pretrain", "pretrain-updates", "payload-head", "hidden", "dialogues-per-step",
            "learning-rate", "network"}},
          {Feature::kReplay,
           {"batch-dialogues", "replay-dialogues", "updates", "epsilon-start", "epsilon-end",
            "epsilon-dialogues", "exploring"}},
          {Feature::kAdam, {"steady-updates"}},
          {Feature::kRandomWeights, {"weight-deviation"}},
          {Feature::kRewardScale, {"reward-scale"}},
          {Feature::kDiscount, {"discount"}},
          {Feature::kLambda, {"trace-lambda"}},
          {Feature::kTraces, {"trace"}},
          {Feature::kTruncation, {"truncation"}},
          {Feature::kTrustRegion, {"trust-region", "trust-delta"}},
          {Feature::kAverageNetwork, {"average-decay"}},
          {Feature::kActing, {"acting"}},
          {Feature::kEntropy, {"entropy-weight"}},
          {Feature::kCritic, {"critic-weight"}}};
}

std::map<std::string, std::map<std::string, std::string>> released_defaults() {
  return {
      {"a2c", {{"trace-lambda", "0.9"}, {"weight-deviation", "0.1"}}},
      {"a2c-er", {{"learning-rate", "0.0003"}}},
      {"dqn", {{"learning-rate", "0.0003"}, {"average-decay", "0.9"}}},
      {"enac",
       {{"dialogues-per-step", "50"},
        {"learning-rate", "3"},
        {"weight-deviation", "0.2"},
        {"segment-steps", "1000"}}},
      {"gp", {{"reward-scale", "1"}, {"belief", "compact"}}},
      {"gptd", {{"reward-scale", "1"}, {"actions", "summary"}, {"belief", "slot-free"}}},
      {"ktd",
       {{"actions", "summary"}, {"belief", "slot-free"}, {"weight-deviation", "0.3"}, {"discount", "0.7"}}}};
}

std::vector<std::string> with(std::vector<std::string> names, std::initializer_list<Feature> features) {
  for (const Feature feature : features)
    std::ranges::copy(names_of_features().at(feature), std::back_inserter(names));
  return names;
}

}  // namespace

std::vector<std::string> network_settings(std::vector<std::string> more) {
  return with(std::move(more), {Feature::kNetwork, Feature::kRandomWeights, Feature::kRewardScale});
}

std::vector<std::string> replay_settings(std::vector<std::string> more) {
  return network_settings(with(std::move(more), {Feature::kReplay, Feature::kAdam, Feature::kDiscount}));
}

void require_cpu(bool gpu_wanted, const std::string& algorithm) {
  if (gpu_wanted) refuse_gpu(algorithm);
}

bool Algorithm::takes(const std::string& setting) const {
  return std::ranges::count(reads, setting) + std::ranges::count(knobs, setting, &Knob::name) > 0;
}

void compat::describe_both_ways(Algorithm& algorithm) {
  for (const auto& [feature, names] : names_of_features()) {
    if (algorithm.takes(names.front())) {
      algorithm.features.push_back(feature);
    } else if (algorithm.has(feature)) {
      algorithm.reads = with(algorithm.reads, {feature});
    }
  }
  algorithm.defaults.merge(released_defaults()[algorithm.name]);
}

}  // namespace acerlab::rl
