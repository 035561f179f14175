#include "rl/algorithm.h"

#include <fmt/format.h>

#include <algorithm>

#include "rl/mismatch.h"

#include "rl/algorithms/built_in.h"

namespace acerlab::rl {
namespace {

int added = 0;

std::vector<Algorithm>& registry() {
  static std::vector<Algorithm> all = built_in_algorithms();
  return all;
}

}  // namespace

const std::vector<Algorithm>& algorithms() { return registry(); }

void add_algorithm(Algorithm algorithm) {
  const std::string& name = algorithm.name;
  const auto refuse = [&](const char* fault) {
    throw InputError("cannot add the algorithm {:?}: {}", name, fault);
  };
  if (name.empty() || name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string::npos)
    refuse("a name has only small letters, digits and dashes");
  std::vector<Algorithm>& all = registry();
  const auto earlier = std::ranges::find(all, name, &Algorithm::name);
  if (earlier != all.end() && earlier->stand_in.empty()) refuse("there is one of that name already");
  if (algorithm.runs_on_host() ? algorithm.host.read_policy == nullptr : algorithm.engine.descent == nullptr)
    refuse("give it engine.descent, or host.start and host.read_policy");
  algorithm.is_built_in = false;
  (earlier != all.end() ? *earlier : all.emplace_back()) = std::move(algorithm);
  ++added;
}

int algorithms_added() { return added; }

bool is_algorithm(const std::string& name) {
  return std::ranges::count(algorithms(), name, &Algorithm::name) > 0;
}

bool Algorithm::has(Feature feature) const {
  if (std::ranges::count(features, feature) > 0) return true;
  if (runs_on_host()) return false;
  if (feature == Feature::kReplay) return !engine.on_policy;
  if (feature == Feature::kExploration) return !engine.on_policy || engine.acting == Acting::kGreedy;
  if (feature == Feature::kAdam) return engine.adam;
  return feature == Feature::kNetwork || feature == Feature::kRandomWeights ||
         feature == Feature::kRewardScale;
}

const Algorithm& algorithm_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == name) return algorithm;
    names.push_back(algorithm.name);
  }
  throw InputError("there is no algorithm {:?}; there are {}", name, fmt::join(names, ", "));
}

double hyperparameter(const Settings& settings, const LearnerSettings& learner, const std::string& name) {
  for (const auto* declared : {&algorithm_named(settings.algorithm).knobs, &common_hyperparameters()}) {
    const auto found = std::ranges::find(*declared, name, &Hyperparameter::name);
    if (found != declared->end()) return found->value_in(learner);
  }
  throw InputError("{} has no hyperparameter {:?}", settings.algorithm, name);
}

Defaults defaults_of(const std::string& name) {
  Defaults defaults{.settings = {.algorithm = name}};
  const Algorithm& algorithm = algorithm_named(name);
  if (algorithm.has(Feature::kEpochs)) defaults.settings.episodes_per_step = 16;
  if (algorithm.set_defaults != nullptr) algorithm.set_defaults(defaults);
  return defaults;
}

void refuse_gpu(const std::string& algorithm) {
  throw Mismatch(algorithm + " runs in double precision, on the CPU alone", Mismatch::Remedy::kCpu,
                 "use the CPU");
}

}  // namespace acerlab::rl
