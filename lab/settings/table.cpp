// Declares every setting. To add one, add a field that Config can reach and a line to `declare_settings`.
#include <fmt/format.h>

#include <mutex>

#include "lab/settings/fingerprint.h"
#include "lab/settings/kinds.h"
#include "lab/settings/presets.h"

#define FIELD ACERLAB_FIELD

namespace acerlab::lab {
namespace {

using namespace kinds;  // NOLINT(google-build-using-namespace): they exist for this file
using Path = std::filesystem::path;

constexpr Range kWidths{1, 16384};
// The upper bound keeps the initial weights finite.
constexpr Range kDeviations{0, 1000, true};
// The upper bound keeps the total number of time steps in that many episodes within an int.
constexpr Range kHeldEpisodes{1, 1e7};
constexpr Range kRunLength{1, 1e9};
constexpr Range kBetas{0, 0.999999};
constexpr double kLargestFloat = 3e38;

/// Returns the absolute path of a domain's file, or the name itself for a built-in domain.
std::string locate_domain(const std::string& text, const Path& folder) {
  const Path path = text;
  if (!path.has_extension() && !path.has_parent_path()) return canonical(text);
  // Resolve symlinks in the directory, so that ".." means what it does to the OS. Do not resolve the file
  // itself, because its companion files are found by its name.
  const Path whole = std::filesystem::absolute(folder / path);
  std::error_code error;
  const Path parent = std::filesystem::canonical(whole.parent_path(), error);
  return error ? whole.lexically_normal() : parent / whole.filename();
}

std::string locate_file(const std::string& text, const Path& folder) {
  return std::filesystem::absolute(folder / text);
}

/// A run's config.toml holds only its world's name, which has no extension.
std::string locate_header(const std::string& text, const Path& folder) {
  return Path(text).has_extension() ? locate_file(text, folder) : text;
}

/// Returns the absolute path of a run. "general" names the built-in policy unless such a folder exists.
std::string locate_run(const std::string& text, const Path& folder) {
  return text == kGeneralPolicy && !is_directory(folder / text) ? text : locate_file(text, folder);
}

Declared path(Option option, decltype(Setting::locate) locate, auto field) {
  const auto read = [=](const Value& value) { return locate(value.text(), ""); };
  return plain(std::move(option), Type::kText, "", field, read).located_by(locate);
}

Declared domains(Option option) {
  option.takes_list = true;
  const auto read = [](const Value& value) {
    std::error_code error;
    const bool has_commas_in_name = std::filesystem::is_regular_file(value.text(), error);
    std::vector<std::string> all;
    for (const Value& item : has_commas_in_name ? std::vector{value} : value.items()) {
      std::string text = item.text();
      if (canonical(text).empty()) value.refuse("a name or a file, or a list of those");
      if (!all.empty()) text.erase(0, text.find_first_not_of(' '));  // as in "a.csv, b.csv"
      all.push_back(locate_domain(text, ""));
    }
    return all;
  };
  return plain(std::move(option), Type::kText, "", FIELD(domains), read).located_by(locate_domain);
}

Declared pretrain(Option option) {
  static constexpr Range kImitated{0, 1e5};
  const auto set = [](Config& config, const Value& value) {
    if (is_count(value.text())) {
      config.pretraining.episodes =
          Value::parse(value.text(), Type::kInteger).from(value.origin).number<int>(kImitated);
    } else {
      config.pretraining.transcripts = locate_file(value.text(), "");
    }
  };
  const auto get = [](const Config& config) {
    return config.pretraining.transcripts ? Value(config.pretraining.transcripts)
                                          : Value(config.pretraining.episodes);
  };
  return custom(std::move(option), Type::kCountOrPath, kImitated.text(), set, get)
      .located_by([](const std::string& text, const Path& folder) {
        return is_count(text) ? text : locate_file(text, folder);
      });
}

Declared seeds(Option option) {
  const auto set = [](Config& config, const Value& value) {
    config.per_seed.resize(value.number<int>(kLearnerCounts), Config::Seed(config.per_seed.front()));
  };
  return custom(std::move(option), Type::kInteger, kLearnerCounts.text(), set,
                [](const Config& config) { return config.per_seed.size(); });
}

/// Declares a setting that stores one of `names` as a string. The names replace {} in the help text.
Declared named(Option option, const std::vector<std::string>& names, auto field) {
  option.help = fmt::format(fmt::runtime(option.help), alternatives(names));
  return plain(std::move(option), Type::kText, "", field,
               [=](const Value& value) { return names[value.choice(names)]; });
}

Declared network_kind(Option option) {
  Declared setting = choice<rl::NetworkKind>(std::move(option), {"flat", "shared", "module"},
                                             FIELD(training.architecture.network));
  setting.set = [set_kind = setting.set](Config& config, const Value& value) {
    set_kind(config, value);
    rl::Architecture& architecture = config.training.architecture;
    if (const auto* const module = std::any_cast<rl::NetworkModule>(&value.object))
      architecture.module = *module;
    if (const auto* const graph = std::any_cast<std::shared_ptr<const nn::Model>>(&value.object))
      architecture.graph = *graph;
  };
  return setting;
}

std::vector<std::string> preset_names() {
  std::vector<std::string> names;
  for (const Preset& preset : presets()) names.push_back(preset.name);
  return names;
}

/// Declares the budget in episodes, which reads as unset when the run has a budget in steps.
Declared episodes(Option option) {
  Declared setting = number(std::move(option), kRunLength, FIELD(episodes));
  setting.get = [](const Config& config) { return config.steps ? Value() : Value(config.episodes); };
  return setting;
}

std::string read_device(const Value& value) {
  constexpr std::string_view kNumbered = "cuda:";
  std::string name = canonical(value.text());
  if (name.starts_with(kNumbered)) {
    const Value index =
        Value::parse(name.substr(kNumbered.size()), Type::kInteger).from(value.origin + "'s GPU number");
    return fmt::format("{}{}", kNumbered, index.number<int>(kNotNegative));
  }
  if (name != "auto" && name != "cpu" && name != "cuda") value.refuse("auto, cpu, cuda or cuda:N");
  return name;
}

/// Declares a switch that turns a setting off.
Declared disabling(Option option, bool rl::Settings::*enabled) {
  return custom(
      std::move(option), Type::kSwitch, "",
      [enabled](Config& config, const Value& value) { config.training.*enabled = !value.is_on(); },
      [enabled](const Config& config) { return !(config.training.*enabled); });
}

/// Declares a hyperparameter that is specific to some algorithms, each of which has its own default.
Declared own_setting(const rl::Hyperparameter& own) {
  const bool is_choice = !own.choices.empty();
  const Range range{own.low, own.high, own.excludes_low};
  const auto read_by = [name = own.name](const rl::Algorithm& algorithm) {
    return std::ranges::count(algorithm.knobs, name, &rl::Hyperparameter::name) > 0;
  };
  const auto set = [=](Config& config, const Value& value) {
    const auto set_one = [&](Config::Seed& seed, const Value& item) {
      seed.learner.knobs[own.name] = is_choice   ? static_cast<double>(item.choice(own.choices))
                                     : own.whole ? item.number<int>(range)
                                                 : item.number<double>(range);
    };
    if (own.may_vary()) return set_each_seed(config, value, set_one);
    for (Config::Seed& seed : config.per_seed) set_one(seed, value);
  };
  const auto get = [=](const Config& config) {
    if (!read_by(rl::algorithm_named(config.training.algorithm))) return Value();
    return get_each_seed(config, [&](const Config::Seed& seed) {
      const double value = rl::hyperparameter(config.training, seed.learner, own.name);
      return is_choice   ? Value(own.choices.at(static_cast<int>(value)))
             : own.whole ? Value(static_cast<int>(value))
                         : Value(value);
    });
  };
  Declared setting = is_choice ? custom({own.name, fmt::to_string(fmt::join(own.choices, "|")), own.help},
                                        Type::kText, alternatives(own.choices), set, get)
                               : custom({own.name, own.whole ? "N" : "X", own.help},
                                        own.whole ? Type::kInteger : Type::kReal, range.text(), set, get);
  setting.takes_list = setting.per_seed = own.may_vary();
  setting.read_by = read_by;
  for (Config config; const std::string& name : setting.readers()) {
    config.training.algorithm = name;
    setting.default_text +=
        fmt::format("{}{}: {}", setting.default_text.empty() ? "" : ", ", name, get(config).text());
  }
  return setting;
}

std::vector<Declared> own_settings() {
  std::vector<Declared> all;
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    for (const rl::Hyperparameter& own : algorithm.knobs) {
      if (std::ranges::count(all, own.name, &Setting::name) == 0) all.push_back(own_setting(own));
    }
  }
  return all;
}

std::vector<Declared> common_settings() {
  std::vector<Declared> all;
  for (const rl::Hyperparameter& common : rl::common_hyperparameters()) {
    const auto field = [&common](Config::Seed& seed) -> float& { return common.field(seed.learner); };
    all.push_back(
        per_seed({common.name, "X", common.help}, {common.low, common.high, common.excludes_low}, field)
            .needs(common.feature));
  }
  return all;
}

std::vector<Setting> declare_settings() {
  using enum rl::Feature;
  using enum Setting::Effect;
  const std::vector<const TaskKind*> any_task;
  std::vector<Setting> all;
  const auto add = [&](const char* heading, const std::vector<const TaskKind*>& tasks,
                       std::vector<Declared> settings) {
    for (Setting& setting : settings) {
      if (canonical(setting.name) != setting.name ||
          std::ranges::count(all, setting.name, &Setting::name) > 0)
        throw InputError("a setting cannot be called {:?}; give it a new name, in lower case and with dashes",
                         setting.name);
      setting.heading = heading;
      setting.tasks = tasks;
      if (setting.default_text.empty() && setting.type != Type::kSwitch)
        setting.default_text = setting.get(Config()).text();
      all.push_back(std::move(setting));
    }
  };
  // clang-format off
  add("Run", any_task, {
      named({"preset", "NAME", "Where settings start: {}"}, preset_names(), FIELD(preset)).decides(kDefaults),
      path({"init-from", "DIR", "Start from this run's policies, or general, and by default on its task"},
           locate_run, FIELD(init_from)).needs(kNetwork),
      pretrain({"pretrain", "N|FILE", "First imitate N handcrafted dialogues, or a file of transcripts"})
          .needs(kNetwork),
      number({"pretrain-updates", "N", "Updates spent on that"}, {1, 1e7}, FIELD(pretraining.updates))
          .needs(kNetwork),
      episodes({"dialogues", "N", "Training dialogues of each seed"}).also("segments"),
      number({"steps", "N", "Environment steps of each seed, in place of those"}, kRunLength, FIELD(steps)),
      number<std::int64_t>({"seed", "S", "The first seed"}, kSeeds, FIELD(seed)),
      seeds({"seeds", "K", "Train the seeds S to S + K - 1"}),
      number({"eval-every", "N", "Dialogues between snapshots; with --steps, steps, and by default a twentieth of them"}, kRunLength, FIELD(eval_every))
          .decides(kScores),
      number({"eval-dialogues", "N", "Test dialogues of each snapshot"}, kTestEpisodes, FIELD(eval_episodes))
          .also("eval-episodes").decides(kScores)});
  add("World", {&kWorldTask}, {
      text({"world", "FILE.h", "The header of a world, to train on in place of dialogues"}, FIELD(world))
          .located_by(locate_header),
      texts({"constants", "NAME=X,...", "Values for that world's constants"}, FIELD(constants)),
      text({kWorldDigest, "TEXT", "A hash of that header, by which an edit is noticed"}, FIELD(world_digest)),
      plain({"check-world", "", "Check every step of the world for stray writes and draws, on the CPU"}, Type::kSwitch,
            "", FIELD(checks_world), std::mem_fn(&Value::is_on)).decides(kSpeed)});
  add("Worlds and Gymnasium", {&kGymnasiumTask, &kWorldTask}, {
      number({"segment-steps", "N", "The most steps in a segment"}, {1, 10'000}, FIELD(segment_steps))});
  add("Gymnasium (from Python only)", {&kGymnasiumTask}, {
      text({"gymnasium", "ID", "The environment that was given to acerlab.train"}, FIELD(gymnasium)),
      text({kGymnasiumArguments, "TEXT", "That environment's arguments and wrappers, as acerlab.train found them"},
           FIELD(gymnasium_arguments)),
      numbers<float>({"observation-shift", "X,...", "Taken from each observed number; by default from its bounds"},
                     {-kLargestFloat, kLargestFloat}, FIELD(observation_shift)),
      numbers<float>({"observation-scale", "X,...", "By which that is then divided; by default from its bounds"},
                     {0, kLargestFloat, true}, FIELD(observation_scale))});
  add("Task", {&kDialogueTask}, {
      domains({"domain", "NAME|FILE", "restaurants, random, a table as X.csv, or PyDial's X-rules.json; or a list"}),
      number<std::int64_t>({"table-seed", "S", "The seed from which random makes its tables"}, kSeeds,
                           FIELD(table_seed)),
      text({"encoding", "NAME", "A table's encoding, such as windows-1252 or utf-16; UTF-8 if not given"},
           FIELD(columns.encoding)),
      text({"name-column", "COLUMN", "The column that names a table's rows; guessed if not given"},
           FIELD(columns.name)),
      texts({"search-slots", "COLUMN,...", "The columns that users search by; guessed if not given"},
            FIELD(columns.search_slots)),
      texts({"label-columns", "COLUMN,...", "Columns of labels, even if they look like numbers or NA"},
            FIELD(columns.labels)),
      texts({"number-columns", "COLUMN,...", "Columns of numbers, even if they look like labels"},
            FIELD(columns.numbers)),
      texts({"list-columns", "COLUMN,...", "Columns whose cells hold several values, as in \"wifi, parking\""},
            FIELD(columns.lists)),
      texts({"missing-values", "WORD,...", "More words that stand for a missing value"}, FIELD(columns.missing)),
      numbers({"keep-lines", "N,...", "Lines of the table that are data, though they look like notes"},
                    kCount, FIELD(columns.kept_lines)),
      numbers({"skip-lines", "N,...", "Lines of the table that are not data"}, kCount,
                    FIELD(columns.skipped_lines)),
      number({"domain-rules", "1..4", "4 reads a domain's file as today, and the others as earlier releases did"},
             {1, kCurrentDomainRules}, FIELD(domain_rules)),
      choice<sim::BeliefKind>({"belief", "KIND", "{}; by default compact for a table and else full"},
                              {"full", "compact", "situated", "slot-free", "enriched", "per-slot"},
                              FIELD(task.belief)),
      choice<sim::Users>({"users", "KIND", "Who is simulated: {}; by default people for a table or real errors"},
                         {"pydial", "people"}, FIELD(task.users)),
      numbers({"env", "1..8", "Errors, masks and kind of user: 1 to 6 are PyDial's, and 7 and 8 have real errors; or a list"}, {1, sim::kLastEnv},
                    FIELD(envs)),
      path({"errors", "FILE", "What fit-errors wrote, for envs 7 and 8; the errors of DSTC2 if not given"}, locate_file, FIELD(errors)),
      number<double>({"error-rate", "X", "0 to 0.5, in place of the environment's"}, {0, 0.5},
                     FIELD(task.error_rate)),
      choice<bool>({"actions", "KIND", "What the policy chooses among: {}"}, {"summary", "master"},
                   FIELD(task.master_actions)),
      number<float>({"slot-cost", "X", "Charge for each slot stated that the user had not brought up"}, {0, 20},
                    FIELD(task.slot_cost))});
  add("Learner", any_task, {
      named({"algo", "NAME", "{}; each has defaults of its own"}, Setting().readers(), FIELD(training.algorithm)),
      network_kind({"network", "KIND", "{}: weights for each slot, the same for all slots and tables, or your own"})
          .needs(kNetwork),
      choice<rl::MemoryKind>({"memory", "KIND", "{}: whether the network remembers an episode's earlier turns"},
                             {"none", "gru"}, FIELD(training.architecture.memory)).needs(kNetwork),
      number({"memory-units", "N", "Numbers that it remembers"}, kWidths, FIELD(training.architecture.memory_units))
          .needs(kNetwork),
      choice<rl::PayloadHead>({"payload-head", "KIND", "An output a payload, or a slot: {}"}, {"joint", "slots"},
                              FIELD(training.architecture.payload_head)).needs(kNetwork),
      numbers({"hidden", "N,N,...", "Widths of the hidden layers; if shared, a slot's and the dialogue's"}, kWidths,
                    FIELD(training.architecture.hidden)).needs(kNetwork),
      number<float>({"weight-deviation", "X", "Standard deviation of the first weights"}, kDeviations,
                    FIELD(training.weight_deviation)).needs(kRandomWeights),
      choice<rl::Trace>({"trace", "NAME", "Targets: {}"}, {"retrace", "importance", "tree-backup", "q-lambda"},
                        FIELD(training.trace)).needs(kTraces),
      choice<rl::TrustRegion>({"trust-region", "KIND", "Where it is taken: {}"}, {"parameter", "state", "off"},
                              FIELD(training.trust_region)).needs(kTrustRegion),
      choice<bool>({"target-bounds", "KIND", "{}: whether targets are kept to returns that the rewards seen allow"},
                   {"off", "on"}, FIELD(training.bounds_targets)).needs(kTraces),
      choice<rl::Acting>({"acting", "KIND", "When not exploring: {}"}, {"greedy", "sampled"}, FIELD(training.acting))
          .needs(kActing),
      choice<rl::Exploring>({"exploring", "KIND", "Which actions exploration finds equally likely: {}"},
                            {"summary", "master"}, FIELD(training.exploring)).needs(kExploration),
      number({"batch-dialogues", "N", "Dialogues drawn for an update"}, kHeldEpisodes,
             FIELD(training.batch_episodes)).also("batch-segments").needs(kReplay),
      number({"replay-dialogues", "N", "Dialogues that replay holds"}, kHeldEpisodes,
             FIELD(training.replay_episodes)).also("replay-segments").needs(kReplay),
      number({"dialogues-per-step", "N", "Dialogues played side by side in a step"}, kHeldEpisodes,
             FIELD(training.episodes_per_step)).also("segments-per-step").needs(kNetwork),
      number({"updates", "N", "Updates after the dialogues of a step"}, {1, 1000},
             FIELD(training.updates_per_step)).needs(kReplay),
      number({"epochs", "N", "Passes over the dialogues of a step"}, {1, 30}, FIELD(training.epochs)).needs(kEpochs),
      number({"minibatches", "N", "Updates in each pass"}, {1, 32}, FIELD(training.minibatches)).needs(kEpochs),
      choice<kernels::Schedule>({"schedule", "KIND", "How the step size falls: {}"},
                                {"inverse-time", "linear", "cosine"}, FIELD(schedule)).needs(kAdam),
      number({"schedule-length", "N", "Dialogues, or with --steps steps, after which the last two reach 0; the whole run if not given"},
             kRunLength, FIELD(schedule_length)).needs(kAdam)});
  const char* const scalars = "Scalars (one value, or a list with one for each seed)";
  add(scalars, any_task, common_settings());
  add(scalars, any_task, {
      per_seed<double>({"adam-beta1", "X", "Decay of Adam's first moment"}, kBetas, FIELD(learner.adam.beta1)).needs(kAdam),
      per_seed<double>({"adam-beta2", "X", "Decay of Adam's second moment"}, kBetas, FIELD(learner.adam.beta2)).needs(kAdam),
      per_seed<int>({"steady-updates", "N", "With inverse-time, updates after which the step size falls as 1/t; 0 for never"},
                    {0, 1e7}, FIELD(learner.adam.steady_steps)).needs(kAdam),
      per_seed<int>({"epsilon-dialogues", "N", "Dialogues over which it falls; the whole run if not given"},
                    kRunLength, FIELD(epsilon_episodes)).also("epsilon-segments").needs(kExploration)});
  add("Settings of single algorithms", any_task, own_settings());
  add("Hardware", any_task, {
      plain({"device", "NAME", "auto, cpu or cuda[:N]; auto takes a GPU if it should be faster"}, Type::kText, "",
            FIELD(device), read_device).decides(kSpeed),
      choice<kernels::Kernels>({"kernels", "NAME", "A GPU's kernels: tuned, or plain for the simple ones"},
                               {"tuned", "plain"}, FIELD(kernels)).decides(kSpeed),
      number({"threads", "T", "CPU threads; one a core if not given"}, {1, 4096}, FIELD(threads)).decides(kSpeed),
      disabling({"no-graph", "", "Launch each op of a step, in place of replaying a recording"},
                &rl::Settings::recorded).decides(kSpeed),
      disabling({"no-fusion", "", "Give each op of a recording its own launch"},
                &rl::Settings::fused).decides(kSpeed)});
  // clang-format on
  return all;
}

}  // namespace

// Registering an algorithm can add settings, so the table is rebuilt after each registration. Older tables
// are kept because callers may still hold references into them.
const std::vector<Setting>& all_settings() {
  static std::mutex mutex;
  static std::map<int, std::vector<Setting>> by_algorithms;
  const std::lock_guard lock(mutex);
  std::vector<Setting>& table = by_algorithms[rl::algorithms_added()];
  if (table.empty()) table = declare_settings();
  return table;
}

}  // namespace acerlab::lab
