#include "app/config.h"

#include <fmt/core.h>

#include <filesystem>
#include <map>

#include "app/hardware.h"
#include "engine/error.h"
#include "rl/algorithm.h"

namespace acerlab::app {
namespace {

/// For a policy that has learned already: enough to try new actions, and little enough that most dialogues
/// still reach their end.
constexpr const char* kHeadStartEpsilon = "0.3";

/// As flags would give them.
std::map<std::string, std::string> values_of(Preset preset) {
  if (preset == Preset::kThesis) return {{"payload-head", "joint"}, {"steady-updates", "0"}};
  if (preset == Preset::kDefault) return {};
  return {{"belief", "situated"},       {"acting", "sampled"},      {"trust-region", "off"},
          {"batch-dialogues", "16"},    {"updates", "2"},           {"weight-deviation", "0.05"},
          {"discount", "0.9"},          {"trace-lambda", "0.85"},   {"entropy-weight", "0.03"},
          {"reward-scale", "0.3"},      {"steady-updates", "1000"}, {"epsilon-start", "0.2"},
          {"epsilon-dialogues", "1000"}};
}

}  // namespace

std::vector<rl::Member> Config::members() const {
  std::vector<rl::Member> members;
  for (const Learner& learner : learners) {
    rl::Member member = learner.member;
    member.seed = seed + members.size();
    member.exploration.episodes = learner.epsilon_dialogues.value_or(dialogues);
    members.push_back(member);
  }
  return members;
}

std::vector<std::uint64_t> Config::seeds() const {
  std::vector<std::uint64_t> all;
  while (all.size() < learners.size()) all.push_back(seed + all.size());
  return all;
}

std::vector<Config> Config::each_seed() const {
  std::vector<Config> all;
  for (Config own = *this; const Learner& learner : learners) {
    own.learners = {learner};
    all.push_back(own);
    ++own.seed;
  }
  return all;
}

Config configure(const Arguments& arguments) {
  Config config;
  for (const char* const name : {"preset", "algo"}) {
    if (arguments.contains(name)) setting(name).set(config, arguments.at(name));
  }
  const rl::Algorithm& algorithm = rl::algorithm_named(config.training.algorithm);
  if (config.preset == Preset::kTuned && !algorithm.takes("trust-region")) {
    throw InputError(fmt::format("the tuned preset is not one for {}; leave it out, or give --algo {}",
                                 algorithm.name, alternatives(algorithm_names("trust-region"))));
  }
  std::map<std::string, std::string> usual = values_of(config.preset);
  std::erase_if(usual, [&](const auto& entry) { return !setting(entry.first).applies(config); });
  usual.insert(algorithm.defaults.begin(), algorithm.defaults.end());

  for (const Setting& setting : settings()) {
    const std::string& name = setting.option.name;
    if (arguments.contains(name)) {
      if (!setting.applies(config)) {
        throw InputError(fmt::format("{} is not a setting of {}; leave it out, or give --algo {}",
                                     arguments.at(name).origin, algorithm.name,
                                     alternatives(algorithm_names(name))));
      }
      setting.set(config, arguments.at(name));
    } else if (usual.contains(name)) {
      setting.set(config, {"--" + name, usual.at(name)});
    }
  }
  const Setting& epsilon = setting("epsilon-start");
  const bool has_head_start = config.init_from || config.pretraining.wanted();
  const bool is_set = arguments.contains("epsilon-start") || usual.contains("epsilon-start");
  if (has_head_start && epsilon.applies(config) && !is_set)
    epsilon.set(config, {"--epsilon-start", kHeadStartEpsilon});
  if (algorithm.runs_on_host()) config.device = host_device(config.device, algorithm.name);
  require_whole_steps(config, "--dialogues", config.dialogues);
  return config;
}

std::vector<std::string> overruled_in_preset(const Config& config, const Arguments& arguments) {
  Arguments basis;
  for (const char* const name : {"preset", "algo"}) basis[name] = {name, setting(name).get(config).front()};
  const Config preset = configure(basis);
  std::map<std::string, std::string> varied = values_of(Preset::kTuned);
  varied.merge(values_of(Preset::kThesis));
  std::vector<std::string> names;
  for (const auto& [name, text] : varied) {
    if (arguments.contains(name) && setting(name).get(config) != setting(name).get(preset))
      names.push_back(name);
  }
  return names;
}

bool is_count(const std::string& text) {
  return text.find_first_not_of("0123456789+-., ") == std::string::npos;
}

void require_dialogues(const Arguments& arguments) {
  for (const auto& [name, value] : arguments) {
    if (name != "gymnasium" && name != "segment-steps") continue;
    throw InputError(
        fmt::format("{} is for a run on a Gymnasium environment; give that environment to "
                    "acerlab.train or acerlab.evaluate in Python",
                    value.origin));
  }
}

void require_whole_steps(const Config& config, const std::string& name, int dialogues) {
  const int step = config.training.episodes_per_step;
  if (dialogues % step == 0) return;
  throw InputError(fmt::format("{0} {1} is not a multiple of --dialogues-per-step {2}; try {0} {3}", name,
                               dialogues, step, (dialogues / step + 1) * step));
}

std::string locate_domain(const std::string& name_or_path, const std::string& folder) {
  const std::filesystem::path path = name_or_path;
  if (!path.has_extension() && !path.has_parent_path()) return canonical(name_or_path);
  // Links in the folder are followed, so that ".." means what it does to the system. The file keeps its name,
  // by which its table is found.
  const std::filesystem::path whole = std::filesystem::absolute(folder / path);
  std::error_code error;
  const std::filesystem::path parent = std::filesystem::canonical(whole.parent_path(), error);
  return error ? whole.lexically_normal() : parent / whole.filename();
}

}  // namespace acerlab::app
