#include "lab/settings/config.h"

#include "lab/settings/presets.h"
#include "rl/algorithm.h"
#include "rl/networks.h"

namespace acerlab::lab {
namespace {

/// The initial exploration rate of a pretrained or warm-started policy: high enough to try new actions, and
/// low enough that most episodes still reach their end.
constexpr double kHeadStartEpsilon = 0.3;

Config defaults_for(const rl::Algorithm& algorithm) {
  using enum rl::Defaults::Inputs;
  const rl::Defaults own = rl::defaults_of(algorithm.name);
  Config config{.task = {.master_actions = own.payloads},
                .segment_steps = own.segment,
                .training = own.settings,
                .per_seed = {{own.learner}}};
  if (own.inputs != kAny)
    config.task.belief = own.inputs == kFew ? sim::BeliefKind::kCompact : sim::BeliefKind::kSlotFree;
  return config;
}

/// Selects the shared network (docs/shared-network.md) for a run on several tables, and applies its defaults.
void adapt_to_network(Config& config, const Settings& given) {
  rl::Architecture& architecture = config.training.architecture;
  if (config.has_several_tables() && !given.contains("network") && setting("network").applies(config))
    architecture.network = rl::NetworkKind::kShared;
  if (architecture.network != rl::NetworkKind::kShared) return;
  if (!given.contains("belief")) config.task.belief = sim::BeliefKind::kPerSlot;
  if (!given.contains("payload-head")) architecture.payload_head = rl::PayloadHead::kSlots;
  if (!given.contains("hidden")) architecture.hidden = {16, 32};
}

/// Sets the defaults of a run whose budget is in environment steps. Evaluations are then spaced in steps too,
/// but epsilon still decays per episode, so the number of episodes is estimated.
void adapt_to_step_budget(Config& config, int steps, const Settings& given, const Settings& preset) {
  constexpr int kSnapshots = 20, kTypicalTurns = 10;
  if (given.contains("dialogues"))
    throw InputError("{} and {} both set the length of the run; keep one", given.at("steps").origin,
                     given.at("dialogues").origin);
  if (!given.contains("eval-every")) config.eval_every = kernels::ceil_div(steps, kSnapshots);
  const Setting& epsilon = setting("epsilon-dialogues");
  if (epsilon.applies(config) && !given.contains(epsilon.name) && !preset.contains(epsilon.name))
    epsilon.set(config,
                kernels::ceil_div(steps, config.plays_segments() ? config.segment_steps : kTypicalTurns));
}

}  // namespace

std::vector<rl::LearnerSettings> Config::learner_settings() const {
  std::vector<rl::LearnerSettings> all;
  for (auto [learner, epsilon_episodes, loss_hash] : per_seed) {
    learner.seed = seed + all.size();
    learner.exploration.episodes = epsilon_episodes.value_or(episodes);
    learner.adam.schedule = schedule;
    learner.adam.schedule_length = schedule_length.value_or(length());
    learner.adam.clock = steps ? rl::AdamScalars::Clock::kSteps : rl::AdamScalars::Clock::kEpisodes;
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

Value network(rl::NetworkModule module) {
  Value value("module");
  value.object = std::move(module);
  return value;
}

Value network(std::shared_ptr<const nn::Model> graph) {
  Value value("module");
  value.object = std::move(graph);
  return value;
}

void trace_network(Config& config, const rl::Spaces& spaces) {
  rl::Architecture& architecture = config.training.architecture;
  if (!architecture.is_graph()) return;
  architecture.heads = rl::algorithm_named(config.training.algorithm).engine.heads;
  architecture.graph = rl::graph_of(spaces, architecture);
  architecture.module = {};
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
  if (preset_named(start.preset).needs_traces && !algorithm.has(rl::Feature::kTraces))
    throw InputError("the {} preset is not one for {}; leave it out, or give --algo {}", start.preset,
                     algorithm.name, alternatives(setting("trace").readers()));
  Config config = defaults_for(algorithm);
  const bool has_own_epsilon = config.per_seed.front().learner.exploration.start != rl::Exploration().start;
  const Settings& preset = preset_named(start.preset).values;
  for (const Setting& setting : all_settings()) {
    const std::string& name = setting.name;
    if (given.contains(name) && !setting.read_by(algorithm))
      throw InputError("{} is not a setting of {}; leave it out, or give {}", given.at(name).origin,
                       algorithm.name,
                       setting.readers().empty() ? "a learner of your own that has it"
                                                 : "--algo " + alternatives(setting.readers()));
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
  adapt_to_network(config, given);
  if (config.errors && !given.contains("env")) config.envs = {sim::kFirstRealEnv};
  if (config.plays_segments()) config.task.master_actions = false;
  if (algorithm.runs_on_host()) {
    if (config.device.starts_with("cuda")) rl::refuse_gpu(algorithm.name);
    config.device = "cpu";
  }
  if (config.steps) adapt_to_step_budget(config, *config.steps, given, preset);
  if (!config.steps && !given.contains("dialogues"))
    config.episodes = kernels::round_up(config.episodes, config.granularity());
  // The length is stored, so that lengthening the run does not change the updates that it has made.
  if (config.schedule != kernels::Schedule::kInverseTime && !config.schedule_length)
    config.schedule_length = config.length();
  if (config.schedule != kernels::Schedule::kInverseTime && config.schedule_length < config.length())
    throw InputError(
        "the learning rate is 0 after {}, so a run of {} would learn nothing from then on; start one with a "
        "longer --schedule-length",
        counted(config.schedule_length.value_or(0), config.unit()), config.length());
  require_whole_steps(config, config.steps ? "--steps" : "--dialogues", config.length());
  return config;
}

std::vector<std::string> overruled_in_preset(const Config& config, const Settings& given) {
  const Config preset =
      configure({{"preset", setting("preset").get(config)}, {"algo", config.training.algorithm}});
  Settings varied;
  for (const std::string name : {"thesis", "tuned", "general", config.preset.c_str()})
    varied.merge(Settings(preset_named(name).values));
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

void require_whole_steps(const Config& config, const std::string& name, int played) {
  const int step = config.granularity();
  if (played % step == 0) return;
  throw InputError("{0} {1} is not a multiple of --dialogues-per-step {2}; try {0} {3}", name, played, step,
                   (played / step + 1) * step);
}

}  // namespace acerlab::lab
