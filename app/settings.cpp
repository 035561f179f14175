#include "app/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "app/config.h"
#include "app/hardware.h"
#include "engine/error.h"
#include "rl/algorithm.h"

/// Reaches a member of a Config or of a Config::Learner, const or not.
#define FIELD(member) \
  [](auto& owner) -> auto& { return owner.member; }

namespace acerlab::app {
namespace {

using Texts = std::vector<std::string>;
using Type = Setting::Type;
using enum Setting::Count;

// A learner is a block index along y or z, which CUDA bounds.
constexpr Range kWidths{1, 16384};
// Keeps the first weights finite.
constexpr Range kDeviations{0, 1000, true};
// Keeps counts of turns, 25 a dialogue, within an int.
constexpr Range kHeldDialogues{1, 1e7};
constexpr Range kRunDialogues{1, 1e9};

template <class T>
constexpr Type kTypeOf = std::is_integral_v<T> ? Type::kInteger : Type::kReal;

/// The shortest text that reads back as the same number.
template <class T>
Texts print(T number) {
  const std::string text = fmt::format("{}", number);
  const bool looks_whole = text.find_first_of(".e") == std::string::npos;
  return {std::is_floating_point_v<T> && looks_whole ? text + ".0" : text};
}

template <class T>
Texts print(const std::optional<T>& number) {
  return number ? print(*number) : Texts{};
}

template <class T>
Setting number(Option option, Range range, auto field) {
  return {std::move(option), kTypeOf<T>, kOne,
          [=](Config& config, const Value& value) { field(config) = value.number<T>(range); },
          [=](const Config& config) { return print(field(config)); }};
}

/// One number for all the seeds, or one for each.
template <class T = float>
Setting per_seed(Option option, Range range, auto field) {
  const auto set = [=](Config& config, const Value& value) {
    const std::vector<Value> items = value.items();
    const std::size_t seeds = config.learners.size();
    for (std::size_t i = 0; i < std::max(seeds, items.size()); ++i) {
      field(config.learners[i % seeds]) = items[i % items.size()].number<T>(range);
    }
    if (items.size() != 1 && items.size() != seeds) {
      throw InputError(fmt::format("{0} has {1} values for {2}; give one value, one a seed, or --seeds {1}",
                                   value.origin, items.size(), counted(seeds, "seed")));
    }
  };
  const auto get = [=](const Config& config) {
    Texts texts;
    for (const Config::Learner& learner : config.learners) {
      std::ranges::copy(print(field(learner)), std::back_inserter(texts));
    }
    if (std::ranges::adjacent_find(texts, std::not_equal_to()) != texts.end()) return texts;
    return print(field(config.learners.front()));
  };
  return {std::move(option), kTypeOf<T>, kPerSeed, set, get};
}

/// `names` are in the order of the field's values.
Setting choice(Option option, const Texts& names, auto field) {
  option.help += ": " + alternatives(names);
  const auto set = [=](Config& config, const Value& value) {
    field(config) = static_cast<std::remove_reference_t<decltype(field(config))>>(value.choice(names));
  };
  return {std::move(option), Type::kText, kOne, set,
          [=](const Config& config) { return Texts{names.at(static_cast<std::size_t>(field(config)))}; }};
}

Setting domain() {
  return {{"domain", "NAME|FILE", "A built-in domain, a table as X.csv, or PyDial's X-rules.json"},
          Type::kText,
          kOne,
          [](Config& config, const Value& value) { config.domain = locate_domain(value.text, "."); },
          [](const Config& config) { return Texts{config.domain}; }};
}

Setting name_column() {
  return {{"name-column", "COLUMN", "The column that names a table's rows; guessed if not given"},
          Type::kText,
          kOne,
          [](Config& config, const Value& value) { config.columns.name = value.text; },
          [](const Config& config) { return config.columns.name ? Texts{*config.columns.name} : Texts{}; }};
}

Setting texts(Option option, auto field) {
  const auto set = [=](Config& config, const Value& value) {
    for (const Value& item : value.items()) field(config).push_back(item.text);
  };
  return {std::move(option), Type::kText, kList, set, [=](const Config& config) { return field(config); }};
}

Setting lines(Option option, auto field) {
  const auto set = [=](Config& config, const Value& value) {
    for (const Value& item : value.items()) field(config).push_back(item.number<int>(kCount));
  };
  const auto get = [=](const Config& config) {
    Texts all;
    for (const int line : field(config)) all.push_back(std::to_string(line));
    return all;
  };
  return {std::move(option), Type::kInteger, kList, set, get};
}

Setting belief() {
  const Texts names{"full", "compact", "situated", "slot-free", "enriched"};
  const auto set = [=](Config& config, const Value& value) {
    config.task.belief = static_cast<sim::BeliefKind>(value.choice(names));
  };
  const auto get = [=](const Config& config) {
    return config.task.belief ? Texts{names.at(static_cast<std::size_t>(*config.task.belief))} : Texts{};
  };
  return {{"belief", "KIND", alternatives(names) + "; by default compact for a table and else full"},
          Type::kText,
          kOne,
          set,
          get};
}

Setting gymnasium() {
  const auto set = [](Config& config, const Value& value) {
    config.gymnasium = value.text;
    config.task.master_actions = false;
  };
  return {{"gymnasium", "ID", "The environment that was given to acerlab.train"},
          Type::kText,
          kOne,
          set,
          [](const Config& config) { return config.gymnasium ? Texts{*config.gymnasium} : Texts{}; }};
}

Setting init_from() {
  return {
      {"init-from", "DIR", "Start from this run's policies, and by default on its task"},
      Type::kText,
      kOne,
      [](Config& config, const Value& value) { config.init_from = std::filesystem::absolute(value.text); },
      [](const Config& config) { return config.init_from ? Texts{*config.init_from} : Texts{}; }};
}

Setting pretrain() {
  const auto set = [](Config& config, const Value& value) {
    if (is_count(value.text)) {
      config.pretraining.dialogues = value.number<int>({0, 1e5});
    } else {
      config.pretraining.transcripts = std::filesystem::absolute(value.text);
    }
  };
  const auto get = [](const Config& config) {
    const auto& [dialogues, transcripts, updates] = config.pretraining;
    return transcripts ? Texts{*transcripts} : print(dialogues);
  };
  return {{"pretrain", "N|FILE", "First imitate N handcrafted dialogues, or a file of transcripts"},
          Type::kCountOrPath,
          kOne,
          set,
          get};
}

Setting algo() {
  const Texts names = algorithm_names();
  return {{"algo", "NAME", alternatives(names) + "; each has defaults of its own"},
          Type::kText,
          kOne,
          [=](Config& config, const Value& value) { config.training.algorithm = names[value.choice(names)]; },
          [](const Config& config) { return Texts{config.training.algorithm}; }};
}

Setting own_setting(const rl::Knob& knob) {
  const bool named = !knob.choices.empty();
  const auto set = [=](Config& config, const Value& value) {
    const Range range{knob.low, knob.high};
    config.training.knobs[knob.name] = named        ? static_cast<double>(value.choice(knob.choices))
                                       : knob.whole ? value.number<int>(range)
                                                    : value.number<double>(range);
  };
  const auto get = [=](const Config& config) {
    if (!rl::algorithm_named(config.training.algorithm).takes(knob.name)) return Texts{};
    const double value = rl::knob(config.training, knob.name);
    const auto whole = static_cast<std::size_t>(value);
    return named ? Texts{knob.choices.at(whole)} : knob.whole ? print(whole) : print(value);
  };
  Option option{knob.name,
                named        ? fmt::to_string(fmt::join(knob.choices, "|"))
                : knob.whole ? "N"
                             : "X",
                knob.help};
  Texts usual;
  for (Config config; const std::string& name : algorithm_names(knob.name)) {
    config.training.algorithm = name;
    usual.push_back(fmt::format("{}: {}", name, get(config).front()));
  }
  option.help += fmt::format(" [{}]", fmt::join(usual, ", "));
  return {option, named ? Type::kText : knob.whole ? Type::kInteger : Type::kReal, kOne, set, get};
}

std::vector<Setting> own_settings() {
  std::vector<Setting> all;
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    for (const rl::Knob& knob : algorithm.knobs) {
      if (algorithm_names(knob.name).front() == algorithm.name) all.push_back(own_setting(knob));
    }
  }
  return all;
}

Setting seeds() {
  return {{"seeds", "K", "Train the seeds S to S + K - 1"},
          Type::kInteger,
          kOne,
          [](Config& config, const Value& value) {
            config.learners.resize(value.number<int>(kLearnerCounts),
                                   Config::Learner(config.learners.front()));
          },
          [](const Config& config) { return print(config.learners.size()); }};
}

Setting hidden() {
  const auto set = [](Config& config, const Value& value) {
    std::vector<int>& widths = config.training.architecture.hidden;
    widths.clear();
    for (const Value& item : value.items()) widths.push_back(item.number<int>(kWidths));
  };
  const auto get = [](const Config& config) {
    Texts texts;
    for (const int width : config.training.architecture.hidden) texts.push_back(std::to_string(width));
    return texts;
  };
  return {{"hidden", "N,N,...", "Widths of the hidden layers"}, Type::kInteger, kList, set, get};
}

Setting device() {
  return {device_option(), Type::kText, kOne,
          [](Config& config, const Value& value) { config.device = read_device(value); },
          [](const Config& config) { return Texts{config.device}; }};
}

Setting gpu_kernels() {
  return {kernels_option(), Type::kText, kOne,
          [](Config& config, const Value& value) { config.kernels = read_kernels(value); },
          [](const Config& config) { return Texts{name_of(config.kernels)}; }};
}

Setting no_graph() {
  const auto set = [](Config& config, const Value& value) { config.training.recorded = !value.is_on(); };
  return {{"no-graph", "", "Launch each op of a step, in place of replaying a recording"},
          Type::kSwitch,
          kOne,
          set,
          [](const Config& config) { return Texts{config.training.recorded ? "false" : "true"}; }};
}

std::vector<Setting> make_settings() {
  std::vector<Setting> all;
  const auto group = [&](const char* title, std::vector<Setting> members) {
    for (Setting& setting : members) all.emplace_back(std::move(setting)).option.group = title;
  };
  // clang-format off
  group("Run", {
      choice({"preset", "NAME", "Where settings start"}, {"default", "thesis", "tuned"}, FIELD(preset)),
      init_from(),
      pretrain(),
      number<int>({"pretrain-updates", "N", "Updates spent on that"}, {1, 1e7}, FIELD(pretraining.updates)),
      number<int>({"dialogues", "N", "Training dialogues of each seed"}, kRunDialogues, FIELD(dialogues)),
      number<std::int64_t>({"seed", "S", "The first seed"}, kSeeds, FIELD(seed)),
      seeds(),
      number<int>({"eval-every", "N", "Dialogues between snapshots"}, kRunDialogues, FIELD(eval_every)),
      number<int>({"eval-dialogues", "N", "Test dialogues of each snapshot"}, kTestDialogues,
                  FIELD(eval_dialogues))});
  group(kGymnasiumGroup, {
      gymnasium(),
      number<int>({"segment-steps", "N", "The most steps in a segment"}, {1, 10'000}, FIELD(segment_steps))});
  group(kTaskGroup, {
      domain(),
      name_column(),
      texts({"search-slots", "COLUMN,...", "The columns that users search by; guessed if not given"},
            FIELD(columns.search_slots)),
      texts({"label-columns", "COLUMN,...", "Columns of labels, even if they look like numbers or NA"},
            FIELD(columns.labels)),
      texts({"number-columns", "COLUMN,...", "Columns of numbers, even if they look like labels"},
            FIELD(columns.numbers)),
      texts({"missing-values", "WORD,...", "More words that stand for a missing value"}, FIELD(columns.missing)),
      lines({"keep-lines", "N,...", "Lines of the table that are data, though they look like notes"},
            FIELD(columns.kept_lines)),
      lines({"skip-lines", "N,...", "Lines of the table that are not data"}, FIELD(columns.skipped_lines)),
      number<int>({"domain-rules", "1|2", "The version of the rules by which a domain's file is read"},
                  {1, sim::kLatestRules}, FIELD(columns.rules)),
      belief(),
      number<int>({"env", "1..6", "The benchmark's error rate, masks and kind of user"}, {1, 6},
                  FIELD(task.env)),
      number<double>({"error-rate", "X", "0 to 0.5, in place of the environment's"}, {0, 0.5},
                     FIELD(task.error_rate)),
      choice({"actions", "KIND", "What the policy chooses among"}, {"summary", "master"},
             FIELD(task.master_actions)),
      number<float>({"slot-cost", "X", "Charge for each slot stated that the user had not brought up"}, {0, 20},
                    FIELD(task.slot_cost))});
  group("Learner", {
      algo(),
      choice({"payload-head", "KIND", "An output a payload, or a slot"}, {"joint", "slots"},
             FIELD(training.architecture.payload_head)),
      hidden(),
      number<float>({"weight-deviation", "X", "Standard deviation of the first weights"}, kDeviations,
                    FIELD(training.weight_deviation)),
      choice({"trace", "NAME", "Targets"}, {"retrace", "importance", "tree-backup", "q-lambda"},
             FIELD(training.trace)),
      choice({"trust-region", "KIND", "Where it is taken"}, {"parameter", "state", "off"},
             FIELD(training.trust_region)),
      choice({"acting", "KIND", "When not exploring"}, {"greedy", "sampled"}, FIELD(training.acting)),
      number<int>({"batch-dialogues", "N", "Dialogues drawn for an update"}, kHeldDialogues,
                  FIELD(training.batch_episodes)),
      number<int>({"replay-dialogues", "N", "Dialogues that replay holds"}, kHeldDialogues,
                  FIELD(training.replay_episodes)),
      number<int>({"dialogues-per-step", "N", "Dialogues played side by side in a step"}, kHeldDialogues,
                  FIELD(training.episodes_per_step)),
      number<int>({"updates", "N", "Updates after the dialogues of a step"}, {1, 1000},
                  FIELD(training.updates_per_step))});
  group("Scalars (one value, or a list with one a seed)", {
      per_seed({"discount", "X", "Gamma"}, kFraction, FIELD(member.acer.discount)),
      per_seed({"trace-lambda", "X", "Lambda, the decay of the trace"}, kFraction,
               FIELD(member.acer.trace_lambda)),
      per_seed({"truncation", "X", "c, the cap on importance weights"}, kNotNegative,
               FIELD(member.acer.truncation)),
      per_seed({"trust-delta", "X", "Delta, the bound of the trust region"}, kNotNegative,
               FIELD(member.acer.trust_delta)),
      per_seed({"average-decay", "X", "Beta, the decay of the average network"}, kFraction,
               FIELD(member.adam.average_decay)),
      per_seed({"entropy-weight", "X", "Weight of the policy's entropy"}, kNotNegative,
               FIELD(member.acer.entropy_weight)),
      per_seed({"critic-weight", "X", "Weight of the critic's squared error"}, kNotNegative,
               FIELD(member.acer.critic_weight)),
      per_seed({"reward-scale", "X", "Factor on rewards in the update"}, kPositive,
               FIELD(member.acer.reward_scale)),
      per_seed({"learning-rate", "X", "Adam's step size"}, kPositive, FIELD(member.adam.learning_rate)),
      per_seed<int>({"steady-updates", "N", "Updates after which the step size falls as 1/t; 0 for never"},
                    {0, 1e7}, FIELD(member.adam.steady_steps)),
      per_seed({"epsilon-start", "X", "Chance of a random action at the start"}, kFraction,
               FIELD(member.exploration.start)),
      per_seed({"epsilon-end", "X", "The chance to which it falls in a line"}, kFraction,
               FIELD(member.exploration.end)),
      per_seed<int>({"epsilon-dialogues", "N", "Dialogues over which it falls; the whole run if not given"},
                    kRunDialogues, FIELD(epsilon_dialogues))});
  group("Settings of single algorithms", own_settings());
  group("Hardware", {device(), gpu_kernels(), number<int>(threads_option(), kThreads, FIELD(threads)), no_graph()});
  // clang-format on
  return all;
}

}  // namespace

Texts algorithm_names(const std::string& setting) {
  Texts names;
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    if (setting.empty() || algorithm.takes(setting)) names.push_back(algorithm.name);
  }
  return names;
}

const std::vector<Setting>& settings() {
  static const std::vector<Setting> all = make_settings();
  return all;
}

const Setting& setting(const std::string& name) {
  const auto found =
      std::ranges::find(settings(), name, [](const Setting& entry) { return entry.option.name; });
  if (found == settings().end()) throw std::logic_error("there is no setting called " + name);
  return *found;
}

Option Setting::flag() const {
  Option flag = option;
  const Texts usual = get(Config());
  if (!usual.empty() && type != Type::kSwitch) flag.help += fmt::format(" [{}]", fmt::join(usual, ","));
  return flag;
}

bool Setting::applies(const Config& config) const {
  return rl::algorithm_named(config.training.algorithm).takes(option.name) ||
         algorithm_names(option.name).empty();
}

}  // namespace acerlab::app
