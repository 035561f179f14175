#include "rl/algorithm.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/error.h"

/// Declares the function that describes an algorithm, and lists what it gives.
#define ADD(describe)          \
  extern Algorithm describe(); \
  all.push_back(describe())

namespace acerlab::rl {

const std::vector<Algorithm>& algorithms() {
  static const std::vector<Algorithm> table = [] {
    std::vector<Algorithm> all;
    ADD(acer);
    ADD(acer_composed);
    ADD(a2c);
    ADD(a2c_er);
    ADD(dqn);
    ADD(enac);
    ADD(gp);
    ADD(gptd);
    ADD(ktd);
    return all;
  }();
  return table;
}

bool Algorithm::takes(const std::string& setting) const {
  return std::ranges::count(reads, setting) + std::ranges::count(knobs, setting, &Knob::name) > 0;
}

const Algorithm& algorithm_named(const std::string& name) {
  std::vector<std::string> names;
  for (const Algorithm& algorithm : algorithms()) {
    if (algorithm.name == name) return algorithm;
    names.push_back(algorithm.name);
  }
  throw InputError(fmt::format("there is no algorithm {:?}; there are {}", name, fmt::join(names, ", ")));
}

double knob(const Settings& settings, const std::string& name) {
  const std::vector<Knob>& knobs = algorithm_named(settings.algorithm).knobs;
  const auto found = std::ranges::find(knobs, name, &Knob::name);
  if (found == knobs.end()) throw std::logic_error(settings.algorithm + " has no knob called " + name);
  return settings.knobs.contains(name) ? settings.knobs.at(name) : found->usual;
}

void require_cpu(bool gpu_wanted, const std::string& algorithm) {
  if (gpu_wanted)
    throw InputError(
        fmt::format("{} runs in double precision, on the CPU alone; give --device cpu", algorithm));
}

std::vector<std::string> network_settings(std::vector<std::string> more) {
  more.insert(more.end(), {"init-from", "pretrain", "pretrain-updates", "payload-head", "hidden",
                           "weight-deviation", "dialogues-per-step", "reward-scale", "learning-rate"});
  return more;
}

std::vector<std::string> replay_settings(std::vector<std::string> more) {
  more.insert(more.end(), {"batch-dialogues", "replay-dialogues", "updates", "discount", "steady-updates",
                           "epsilon-start", "epsilon-end", "epsilon-dialogues"});
  return network_settings(std::move(more));
}

}  // namespace acerlab::rl
