#include "lab/settings/config.h"

#include <algorithm>

#include "rl/algorithm.h"
#include "sim/domains/table.h"

namespace acerlab::lab {
namespace {

/// For a policy that has learned already: enough to try new actions, and little enough that most dialogues
/// still reach their end.
constexpr double kHeadStartEpsilon = 0.3;

Settings values_of(Preset preset) {
  if (preset == Preset::kThesis) return {{"payload-head", "joint"}, {"steady-updates", 0}};
  if (preset == Preset::kDefault) return {};
  if (preset == Preset::kGymnasium)
    return {{"dialogues", 40'000},   {"eval-every", 1000},       {"segment-steps", 10},
            {"hidden", {32, 32}},    {"weight-deviation", 0.2},  {"acting", "sampled"},
            {"trust-region", "off"}, {"batch-dialogues", 32},    {"replay-dialogues", 10'000},
            {"updates", 2},          {"trace-lambda", 0.85},     {"steady-updates", 10'000},
            {"epsilon-start", 0.3},  {"epsilon-dialogues", 2000}};
  if (preset == Preset::kGeneral)
    return {{"network", "shared"},      {"acting", "sampled"},    {"trust-region", "off"},
            {"batch-dialogues", 16},    {"updates", 2},           {"replay-dialogues", 4000},
            {"weight-deviation", 0.05}, {"discount", 0.97},       {"trace-lambda", 0.7},
            {"truncation", 2},          {"entropy-weight", 0.02}, {"critic-weight", 1},
            {"reward-scale", 0.3},      {"learning-rate", 0.003}, {"steady-updates", 1500},
            {"epsilon-start", 0.02},    {"epsilon-end", 0.01},    {"epsilon-dialogues", 2000}};
  return {{"belief", "situated"},     {"acting", "sampled"},    {"trust-region", "off"},
          {"batch-dialogues", 16},    {"updates", 2},           {"weight-deviation", 0.05},
          {"discount", 0.9},          {"trace-lambda", 0.85},   {"entropy-weight", 0.03},
          {"reward-scale", 0.3},      {"steady-updates", 1000}, {"epsilon-start", 0.2},
          {"epsilon-dialogues", 1000}};
}

Config defaults_for(const rl::Algorithm& algorithm) {
  using enum rl::Defaults::Inputs;
  const rl::Defaults own = rl::defaults_of(algorithm.name);
  Config config{.task = {.master_actions = own.payloads},
                .segment_steps = own.segment,
                .training = own.settings,
                .per_seed = {{own.learner}}};
  if (own.inputs != kAny)
    config.task.belief = own.inputs == kFew ? sim::BeliefKind::kCompact : sim::BeliefKind::kSlotFree;
  if (algorithm.set_defaults != nullptr) return config;
  for (const auto& [name, text] : algorithm.defaults)  // the first release's way to give them
    setting(name).set(config, Value::parse(text, setting(name).type, setting(name).takes_list).from(name));
  return config;
}

/// Several tables need the shared network, which has a belief, a head and widths of its own.
void suit_network(Config& config, const Settings& given) {
  rl::Architecture& architecture = config.training.architecture;
  if (config.has_several_tables() && !given.contains("network") && setting("network").applies(config))
    architecture.network = rl::NetworkKind::kShared;
  if (architecture.network != rl::NetworkKind::kShared) return;
  if (!given.contains("belief")) config.task.belief = sim::BeliefKind::kPerSlot;
  if (!given.contains("payload-head")) architecture.payload_head = rl::PayloadHead::kSlots;
  if (!given.contains("hidden")) architecture.hidden = {16, 32};
}

}  // namespace

std::vector<rl::LearnerSettings> Config::learner_settings() const {
  std::vector<rl::LearnerSettings> all;
  for (auto [learner, epsilon_dialogues] : per_seed) {
    learner.seed = seed + all.size();
    learner.exploration.episodes = epsilon_dialogues.value_or(dialogues);
    all.push_back(learner);
  }
  return all;
}

std::vector<std::uint64_t> Config::seeds() const {
  std::vector<std::uint64_t> all;
  while (all.size() < per_seed.size()) all.push_back(seed + all.size());
  return all;
}

std::vector<Config> Config::each_seed() const {
  std::vector<Config> all;
  for (Config own = *this; const Seed& one : per_seed) {
    own.per_seed = {one};
    all.push_back(own);
    ++own.seed;
  }
  return all;
}

sim::ColumnChoices Config::choices_for(const std::string& domain) const {
  const bool chosen = sim::is_table(domain) || std::ranges::none_of(domains, sim::is_table);
  return chosen ? columns : sim::ColumnChoices{.rules = columns.rules};
}

Config configure(Settings given) {
  for (auto& [name, value] : given) {
    if (value.origin.empty()) value.origin = "--" + name;
  }
  Config start;
  for (const char* const name : {"preset", "algo"}) {
    if (given.contains(name)) setting(name).set(start, given.at(name));
  }
  const rl::Algorithm& algorithm = rl::algorithm_named(start.training.algorithm);
  if (start.preset >= Preset::kTuned && !algorithm.has(rl::Feature::kTraces))
    throw InputError("the {} preset is not one for {}; leave it out, or give --algo {}",
                     setting("preset").get(start).text(), algorithm.name,
                     alternatives(setting("trace").readers()));
  Config config = defaults_for(algorithm);
  const bool has_own_epsilon = config.per_seed.front().learner.exploration.start != rl::Exploration().start;
  const Settings preset = values_of(start.preset);
  for (const Setting& setting : all_settings()) {
    const std::string& name = setting.name;
    if (given.contains(name) && !setting.read_by(algorithm))
      throw InputError("{} is not a setting of {}; leave it out, or give --algo {}", given.at(name).origin,
                       algorithm.name, alternatives(setting.readers()));
    if (given.contains(name)) {
      setting.set(config, given.at(name));
    } else if (preset.contains(name) && setting.read_by(algorithm)) {
      setting.set(config, preset.at(name));
    }
  }
  const Setting& epsilon = setting("epsilon-start");
  const bool has_head_start = config.init_from || config.pretraining.wanted();
  const bool is_set = given.contains(epsilon.name) || preset.contains(epsilon.name) || has_own_epsilon;
  if (has_head_start && epsilon.read_by(algorithm) && !is_set) epsilon.set(config, kHeadStartEpsilon);
  suit_network(config, given);
  if (config.gymnasium) config.task.master_actions = false;
  if (algorithm.runs_on_host()) {
    if (config.device.starts_with("cuda")) rl::refuse_gpu(algorithm.name);
    config.device = "cpu";
  }
  require_whole_steps(config, "--dialogues", config.dialogues);
  return config;
}

Settings table_defaults(const Settings& given) {
  const Config plain = configure(only(given, options_named({"algo", "preset", "domain", "domain-rules"})));
  if (std::ranges::none_of(plain.domains, sim::is_table) || plain.columns.rules < sim::kLatestRules ||
      plain.preset == Preset::kThesis)
    return {};
  // A policy that has met only masks fails without them, and one that has never met them fails with them.
  Settings defaults{{"slot-cost", 1}, {"env", {1, 2, 3, 4, 5, 6}}};
  const auto is = [&](const char* name, const char* text) {
    return !given.contains(name) || canonical(given.at(name).text()) == text;
  };
  // Widths that come without a kind of network are the flat one's.
  const bool can_share = is("network", "shared") && is("belief", "per-slot") && is("payload-head", "slots") &&
                         (given.contains("network") || !given.contains("hidden"));
  if (!can_share || given.contains("preset")) return defaults;
  if (rl::algorithm_named(plain.training.algorithm).has(rl::Feature::kTraces)) defaults["preset"] = "general";
  return defaults;
}

std::vector<std::string> overruled_in_preset(const Config& config, const Settings& given) {
  const Config preset =
      configure({{"preset", setting("preset").get(config)}, {"algo", config.training.algorithm}});
  Settings varied = values_of(Preset::kTuned);
  varied.merge(values_of(Preset::kThesis));
  varied.merge(values_of(Preset::kGeneral));
  std::vector<std::string> names;
  for (const auto& [name, value] : varied) {
    if (given.contains(name) && setting(name).get(config).text() != setting(name).get(preset).text())
      names.push_back(name);
  }
  return names;
}

std::vector<std::string> differences(const Config& config, const std::vector<std::uint64_t>& seeds) {
  std::vector<std::string> notes(seeds.size());
  for (const Setting& setting : all_settings()) {
    const std::vector<Value> values = setting.get(config).items();
    for (std::size_t i = 0; setting.per_seed && values.size() > 1 && i < seeds.size(); ++i) {
      if (const std::size_t place = seeds[i] - config.seed; place < values.size())
        notes[i] += fmt::format("{}{} {}", notes[i].empty() ? "" : ", ", setting.name, values[place].text());
    }
  }
  return notes;
}

void require_dialogues(const Settings& given) {
  for (const Setting& setting : all_settings()) {
    if (setting.scope != Setting::Scope::kGymnasium || !given.contains(setting.name)) continue;
    throw InputError(given.at(setting.name).origin +
                     " is for a run on a Gymnasium environment; use acerlab.train, acerlab.evaluate or "
                     "acerlab.sweep in Python");
  }
}

void require_whole_steps(const Config& config, const std::string& name, int dialogues) {
  const int step = config.training.episodes_per_step;
  if (dialogues % step == 0) return;
  throw InputError("{0} {1} is not a multiple of --dialogues-per-step {2}; try {0} {3}", name, dialogues,
                   step, (dialogues / step + 1) * step);
}

}  // namespace acerlab::lab
