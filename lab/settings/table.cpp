// Every setting. To add one, give it a field where it is used and a line here.
#include <fmt/format.h>

#include <mutex>

#include "lab/settings/kinds.h"

#define FIELD ACERLAB_FIELD

namespace acerlab::lab {
namespace {

using namespace kinds;  // NOLINT(google-build-using-namespace): they exist for this file
using Path = std::filesystem::path;

// A learner is a block index along y or z, which CUDA bounds.
constexpr Range kWidths{1, 16384};
// Keeps the first weights finite.
constexpr Range kDeviations{0, 1000, true};
// Keeps counts of turns, 25 a dialogue, within an int.
constexpr Range kHeldDialogues{1, 1e7};
constexpr Range kRunDialogues{1, 1e9};
constexpr double kLargestFloat = 3e38;

/// A built-in domain keeps its name.
std::string locate_domain(const std::string& text, const Path& folder) {
  const Path path = text;
  if (!path.has_extension() && !path.has_parent_path()) return canonical(text);
  // Links in the folder are followed, so that ".." means what it does to the system. The file keeps its name,
  // by which its table is found.
  const Path whole = std::filesystem::absolute(folder / path);
  std::error_code error;
  const Path parent = std::filesystem::canonical(whole.parent_path(), error);
  return error ? whole.lexically_normal() : parent / whole.filename();
}

std::string locate_file(const std::string& text, const Path& folder) {
  return std::filesystem::absolute(folder / text);
}

/// The policy that ships keeps its name, unless a folder has that.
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
  static constexpr Range kDialogues{0, 1e5};
  const auto set = [](Config& config, const Value& value) {
    if (is_count(value.text())) {
      config.pretraining.dialogues =
          Value::parse(value.text(), Type::kInteger).from(value.origin).number<int>(kDialogues);
    } else {
      config.pretraining.transcripts = locate_file(value.text(), "");
    }
  };
  const auto get = [](const Config& config) {
    return config.pretraining.transcripts ? Value(config.pretraining.transcripts)
                                          : Value(config.pretraining.dialogues);
  };
  return custom(std::move(option), Type::kCountOrPath, kDialogues.text(), set, get)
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

Declared algorithm(Option option) {
  const std::vector<std::string> names = Setting().readers();
  option.help = fmt::format(fmt::runtime(option.help), alternatives(names));
  return plain(std::move(option), Type::kText, "", FIELD(training.algorithm),
               [=](const Value& value) { return names[value.choice(names)]; });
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

Declared no_graph(Option option) {
  return custom(
      std::move(option), Type::kSwitch, "",
      [](Config& config, const Value& value) { config.training.recorded = !value.is_on(); },
      [](const Config& config) { return !config.training.recorded; });
}

/// A setting that algorithms declare for themselves. Each that has it has its own default.
Declared own_setting(const rl::Knob& knob) {
  const auto read_by = [name = knob.name](const rl::Algorithm& algorithm) {
    return std::ranges::count(algorithm.knobs, name, &rl::Knob::name) > 0;
  };
  const bool named = !knob.choices.empty();
  const Range range{knob.low, knob.high};
  const auto set = [=](Config& config, const Value& value) {
    config.training.knobs[knob.name] = named        ? static_cast<double>(value.choice(knob.choices))
                                       : knob.whole ? value.number<int>(range)
                                                    : value.number<double>(range);
  };
  const auto get = [=](const Config& config) {
    if (!read_by(rl::algorithm_named(config.training.algorithm))) return Value();
    const double value = rl::knob(config.training, knob.name);
    const auto whole = static_cast<int>(value);
    return named ? Value(knob.choices.at(whole)) : knob.whole ? Value(whole) : Value(value);
  };
  const std::string placeholder = named        ? fmt::to_string(fmt::join(knob.choices, "|"))
                                  : knob.whole ? "N"
                                               : "X";
  Declared setting = custom({knob.name, placeholder, knob.help},
                            named        ? Type::kText
                            : knob.whole ? Type::kInteger
                                         : Type::kReal,
                            named ? alternatives(knob.choices) : range.text(), set, get);
  setting.read_by = read_by;
  for (Config config; const std::string& name : setting.readers()) {
    config.training.algorithm = name;
    setting.usual += fmt::format("{}{}: {}", setting.usual.empty() ? "" : ", ", name, get(config).text());
  }
  return setting;
}

std::vector<Declared> own_settings() {
  std::vector<Declared> all;
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    for (const rl::Knob& knob : algorithm.knobs) {
      if (std::ranges::count(all, knob.name, &Setting::name) == 0) all.push_back(own_setting(knob));
    }
  }
  return all;
}

std::vector<Setting> declare_settings() {
  using enum rl::Feature;
  using enum Setting::Effect;
  using enum Setting::Scope;
  std::vector<Setting> all;
  const auto add = [&](const char* heading, Setting::Scope scope, std::vector<Declared> settings) {
    for (Setting& setting : settings) {
      if (canonical(setting.name) != setting.name ||
          std::ranges::count(all, setting.name, &Setting::name) > 0)
        throw InputError("a setting cannot be called {:?}; give it a new name, in lower case and with dashes",
                         setting.name);
      setting.heading = heading;
      setting.scope = scope;
      if (setting.usual.empty() && setting.type != Type::kSwitch)
        setting.usual = setting.get(Config()).text();
      all.push_back(std::move(setting));
    }
  };
  // clang-format off
  add("Run", kAll, {
      choice<Preset>({"preset", "NAME", "Where settings start: {}"}, {"default", "thesis", "tuned", "general", "gymnasium"}, FIELD(preset))
          .decides(kDefaults),
      path({"init-from", "DIR", "Start from this run's policies, or general, and by default on its task"},
           locate_run, FIELD(init_from)).needs(kNetwork),
      pretrain({"pretrain", "N|FILE", "First imitate N handcrafted dialogues, or a file of transcripts"})
          .needs(kNetwork),
      number({"pretrain-updates", "N", "Updates spent on that"}, {1, 1e7}, FIELD(pretraining.updates))
          .needs(kNetwork),
      number({"dialogues", "N", "Training dialogues of each seed"}, kRunDialogues, FIELD(dialogues)),
      number<std::int64_t>({"seed", "S", "The first seed"}, kSeeds, FIELD(seed)),
      seeds({"seeds", "K", "Train the seeds S to S + K - 1"}),
      number({"eval-every", "N", "Dialogues between snapshots"}, kRunDialogues, FIELD(eval_every))
          .decides(kScores),
      number({"eval-dialogues", "N", "Test dialogues of each snapshot"}, kTestDialogues, FIELD(eval_dialogues))
          .decides(kScores)});
  add("Gymnasium (from Python only)", kGymnasium, {
      text({"gymnasium", "ID", "The environment that was given to acerlab.train"}, FIELD(gymnasium)),
      number({"segment-steps", "N", "The most steps in a segment"}, {1, 10'000}, FIELD(segment_steps)),
      text({kGymnasiumArguments, "TEXT", "That environment's arguments and wrappers, as acerlab.train found them"},
           FIELD(gymnasium_arguments)),
      numbers<float>({"observation-shift", "X,...", "Taken from each observed number; by default from its bounds"},
                     {-kLargestFloat, kLargestFloat}, FIELD(observation_shift)),
      numbers<float>({"observation-scale", "X,...", "By which that is then divided; by default from its bounds"},
                     {0, kLargestFloat, true}, FIELD(observation_scale))});
  add("Task", kDialogues, {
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
             {1, sim::kLatestRules}, FIELD(columns.rules)),
      choice<sim::BeliefKind>({"belief", "KIND", "{}; by default compact for a table and else full"},
                              {"full", "compact", "situated", "slot-free", "enriched", "per-slot"},
                              FIELD(task.belief)),
      choice<sim::Users>({"users", "KIND", "Who is simulated: {}; by default people for a table"},
                         {"pydial", "people"}, FIELD(task.users)),
      numbers({"env", "1..6", "The benchmark's error rate, masks and kind of user; or a list"}, {1, 6},
                    FIELD(envs)),
      number<double>({"error-rate", "X", "0 to 0.5, in place of the environment's"}, {0, 0.5},
                     FIELD(task.error_rate)),
      choice<bool>({"actions", "KIND", "What the policy chooses among: {}"}, {"summary", "master"},
                   FIELD(task.master_actions)),
      number<float>({"slot-cost", "X", "Charge for each slot stated that the user had not brought up"}, {0, 20},
                    FIELD(task.slot_cost))});
  add("Learner", kAll, {
      algorithm({"algo", "NAME", "{}; each has defaults of its own"}),
      choice<rl::NetworkKind>({"network", "KIND", "{}: weights for each slot, or the same for all slots and tables"},
                              {"flat", "shared"}, FIELD(training.architecture.network)).needs(kNetwork),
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
      choice<rl::Acting>({"acting", "KIND", "When not exploring: {}"}, {"greedy", "sampled"}, FIELD(training.acting))
          .needs(kActing),
      choice<rl::Exploring>({"exploring", "KIND", "Which actions exploration finds equally likely: {}"},
                            {"summary", "master"}, FIELD(training.exploring)).needs(kReplay),
      number({"batch-dialogues", "N", "Dialogues drawn for an update"}, kHeldDialogues,
             FIELD(training.batch_episodes)).needs(kReplay),
      number({"replay-dialogues", "N", "Dialogues that replay holds"}, kHeldDialogues,
             FIELD(training.replay_episodes)).needs(kReplay),
      number({"dialogues-per-step", "N", "Dialogues played side by side in a step"}, kHeldDialogues,
             FIELD(training.episodes_per_step)).needs(kNetwork),
      number({"updates", "N", "Updates after the dialogues of a step"}, {1, 1000},
             FIELD(training.updates_per_step)).needs(kReplay)});
  add("Scalars (one value, or a list with one a seed)", kAll, {
      per_seed({"discount", "X", "Gamma"}, kFraction, FIELD(learner.acer.discount)).needs(kDiscount),
      per_seed({"trace-lambda", "X", "Lambda, the decay of the trace"}, kFraction,
               FIELD(learner.acer.trace_lambda)).needs(kLambda),
      per_seed({"truncation", "X", "c, the cap on importance weights"}, kNotNegative,
               FIELD(learner.acer.truncation)).needs(kTruncation),
      per_seed({"trust-delta", "X", "Delta, the bound of the trust region"}, kNotNegative,
               FIELD(learner.acer.trust_delta)).needs(kTrustRegion),
      per_seed({"average-decay", "X", "Beta, the decay of the average network"}, kFraction,
               FIELD(learner.adam.average_decay)).needs(kAverageNetwork),
      per_seed({"entropy-weight", "X", "Weight of the policy's entropy"}, kNotNegative,
               FIELD(learner.acer.entropy_weight)).needs(kEntropy),
      per_seed({"critic-weight", "X", "Weight of the critic's squared error"}, kNotNegative,
               FIELD(learner.acer.critic_weight)).needs(kCritic),
      per_seed({"reward-scale", "X", "Factor on rewards in the update"}, kPositive,
               FIELD(learner.acer.reward_scale)).needs(kRewardScale),
      per_seed({"learning-rate", "X", "Adam's step size"}, kPositive, FIELD(learner.adam.learning_rate))
          .needs(kNetwork),
      per_seed<int>({"steady-updates", "N", "Updates after which the step size falls as 1/t; 0 for never"},
                    {0, 1e7}, FIELD(learner.adam.steady_steps)).needs(kAdam),
      per_seed({"epsilon-start", "X", "Chance of a random action at the start"}, kFraction,
               FIELD(learner.exploration.start)).needs(kReplay),
      per_seed({"epsilon-end", "X", "The chance to which it falls in a line"}, kFraction,
               FIELD(learner.exploration.end)).needs(kReplay),
      per_seed<int>({"epsilon-dialogues", "N", "Dialogues over which it falls; the whole run if not given"},
                    kRunDialogues, FIELD(epsilon_dialogues)).needs(kReplay)});
  add("Settings of single algorithms", kAll, own_settings());
  add("Hardware", kAll, {
      plain({"device", "NAME", "auto, cpu or cuda[:N]; auto takes a GPU if it should be faster"}, Type::kText, "",
            FIELD(device), read_device).decides(kSpeed),
      choice<kernels::Kernels>({"kernels", "NAME", "A GPU's kernels: tuned, or plain for the simple ones"},
                               {"tuned", "plain"}, FIELD(kernels)).decides(kSpeed),
      number({"threads", "T", "CPU threads; one a core if not given"}, {1, 4096}, FIELD(threads)).decides(kSpeed),
      no_graph({"no-graph", "", "Launch each op of a step, in place of replaying a recording"}).decides(kSpeed)});
  // clang-format on
  return all;
}

}  // namespace

// A program may add algorithms, and with them settings. The earlier tables stay, for those who refer to them.
const std::vector<Setting>& all_settings() {
  static std::mutex mutex;
  static std::map<int, std::vector<Setting>> by_algorithms;
  const std::lock_guard lock(mutex);
  std::vector<Setting>& table = by_algorithms[rl::algorithms_added()];
  if (table.empty()) table = declare_settings();
  return table;
}

}  // namespace acerlab::lab
