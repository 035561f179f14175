// docs/glossary.md defines domain, slot, mask, env, and the flat and shared networks.
#include "lab/tasks/dialogues.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "assistant/language/examples.h"
#include "assistant/tables/table.h"
#include "lab/migration/migration.h"
#include "lab/tasks/domain_files.h"
#include "lab/tasks/error_files.h"
#include "lab/tasks/transcripts.h"
#include "rl/algorithm.h"
#include "sim/model/model.h"

namespace acerlab::lab {
namespace {

bool is_shared(const Settings& saved) {
  return saved.contains("network") && canonical(saved.at("network").text()) == "shared";
}

Config task_config(const Settings& given, const Settings& saved) {
  require_kind(kDialogueTask, saved);
  Settings task = only(given, dialogue_options());
  task.merge(inherited_task(given, saved));
  if (saved.contains("algo") && !is_shared(saved)) task["network"] = "flat";  // even on several tables
  return configure(task);
}

/// Keeps the search slots that a flat network was trained with when it is given a new version of its table.
void keep_search_slots(Config& config, const Config& before, const std::vector<sim::Domain>& own) {
  const std::string& table = config.domains.front();
  if (config.has_several_tables() || !assistant::is_table(table) || !config.columns.search_slots.empty())
    return;
  const sim::Domain domain = load_domain(config, table);
  const std::vector<std::string> slots =
      own.empty() ? load_domain(before, before.domains.front()).search_slots : own.front().search_slots;
  const auto is_column = [&](const std::string& slot) {
    return std::ranges::count(domain.requestable, slot) > 0;
  };
  if (!std::ranges::is_permutation(slots, domain.search_slots) && std::ranges::all_of(slots, is_column))
    config.columns.search_slots = slots;
}

/// Returns whether the tables in `given` can be loaded with the saved run's column settings.
bool accepts_column_settings(const Settings& given, Settings saved) {
  saved["domain"] = given.at("domain");
  if (given.contains("encoding")) saved["encoding"] = given.at("encoding");
  const Config config = configure(only(saved, dialogue_options()));
  try {
    for (const std::string& table : config.domains) load_domain(config, table);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<sim::Domain> domains_of(const Config& config) {
  std::vector<sim::Domain> domains;
  for (const std::string& name : config.domains) {
    domains.push_back(load_domain(config, name));
    if (name == sim::kRandomTables) domains.back() = sim::random_table(config.table_seed, 0);
  }
  return domains;
}

sim::Settings in_env(sim::Settings settings, int env) {
  settings.env = env;
  return settings;
}

/// Builds a simulator that cycles through rounds. A round has one dialogue per domain, all in the same env.
/// The domain `random` uses a new table in each round.
sim::Simulator simulator_of(const Config& config, const std::vector<sim::Domain>& domains) {
  constexpr std::size_t kTables = 120;
  const std::size_t envs = config.envs.size();
  const bool any_random = std::ranges::count(config.domains, sim::kRandomTables) > 0;
  const std::size_t rounds = any_random ? (kTables + envs - 1) / envs * envs : envs;
  sim::Settings task = config.task;
  if (config.errors) task.recogniser = read_recogniser(*config.errors);
  if (config.errors && std::ranges::max(config.envs) < sim::kFirstRealEnv)
    throw InputError("--errors is for envs 7 and 8, and the others have PyDial's; give --env 7");
  std::vector<sim::Simulator> parts;
  for (std::size_t round = 0; round < rounds; ++round) {
    const sim::Settings settings = in_env(task, config.envs[round % envs]);
    for (std::size_t i = 0; i < domains.size(); ++i) {
      if (config.domains[i] == sim::kRandomTables) {
        parts.emplace_back(
            sim::random_table(config.table_seed, static_cast<int>(round),
                              choices_for(config, config.domains[i]).uses(assistant::Heuristic::kPeople)),
            settings);
      } else {
        parts.push_back(round < envs ? sim::Simulator(domains[i], settings)
                                     : parts[round % envs * domains.size() + i]);
      }
    }
  }
  return sim::Simulator(parts);
}

std::vector<std::string> names_of(const std::vector<sim::Domain>& domains) {
  std::vector<std::string> names;
  for (const sim::Domain& domain : domains) names.push_back(domain.name);
  return names;
}

}  // namespace

Options column_options() {
  return options_named(
      {"name-column", "search-slots", "label-columns", "number-columns", "list-columns", "missing-values"});
}

Settings table_defaults(const Settings& given) {
  const Config plain = configure(only(given, options_named({"algo", "preset", "domain", "domain-rules"})));
  if (std::ranges::none_of(plain.domains, assistant::is_table) ||
      migration::predates_table_defaults(plain.domain_rules) || plain.preset == "thesis")
    return {};
  // Half the dialogues have real errors. Some have masks, since a policy that has never met them fails with
  // them.
  Settings defaults{{"slot-cost", 1}, {"env", {1, 2, 3, 7, 7, 7}}};
  const auto is = [&](const char* name, const char* text) {
    return !given.contains(name) || canonical(given.at(name).text()) == text;
  };
  // Hidden sizes that are given without `network` imply the flat network.
  const bool can_share = is("network", "shared") && is("belief", "per-slot") && is("payload-head", "slots") &&
                         (given.contains("network") || !given.contains("hidden"));
  if (!can_share || given.contains("preset")) return defaults;
  if (rl::algorithm_named(plain.training.algorithm).has(rl::Feature::kTraces)) defaults["preset"] = "general";
  return defaults;
}

Settings inherited_task(const Settings& given, Settings saved) {
  // A newly given env brings its own error rate, and newly given errors their own env.
  if (given.contains("env") || given.contains("errors")) saved.erase("error-rate");
  if (given.contains("errors")) saved.erase("env");
  if (given.contains("env") &&
      std::ranges::max(configure(only(given, options_named({"env"}))).envs) < sim::kFirstRealEnv)
    saved.erase("errors");
  if (!given.contains("domain")) return only(saved, dialogue_options());
  for (const char* const name : {"encoding", "keep-lines", "skip-lines"}) saved.erase(name);
  if (is_shared(saved)) saved.erase("domain-rules");  // the saved rules applied to the run's own tables
  const Options choices = column_options();
  if (only(saved, choices).empty()) return only(saved, dialogue_options());
  // Keep the saved column settings only if they can apply to the new table. A flat network only runs on a new
  // version of its own table, but a shared network runs on any.
  if (is_shared(saved) ? !accepts_column_settings(given, saved)
                       : !assistant::is_table(given.at("domain").text())) {
    for (const Option& choice : choices) saved.erase(choice.name);
  }
  return only(saved, dialogue_options());
}

std::vector<sim::Domain> saved_domains(const Settings& saved) {
  try {
    return domains_of(task_config({}, saved));
  } catch (const InputError&) {
    return {};
  }
}

DialogueTask::DialogueTask(const Config& config) : DialogueTask(config, domains_of(config)) {}

DialogueTask::DialogueTask(const Config& config, std::vector<sim::Domain> loaded)
    : settings(in_env(config.task, config.envs.front())),
      envs(config.envs),
      domains(std::move(loaded)),
      simulator(simulator_of(config, domains)) {}

DialogueTask DialogueTask::of_run(const Settings& saved, const Settings& given,
                                  const std::vector<sim::Domain>& own) {
  Config config = task_config(given, saved);
  const Options reading = column_options() + options_named({"domain", "domain-rules", "encoding",
                                                            "keep-lines", "skip-lines", "table-seed"});
  if (!own.empty() && only(given, reading).empty()) return {config, own};
  if ((given.contains("domain") || given.contains("domain-rules")) && saved.contains("domain") &&
      !is_shared(saved))
    keep_search_slots(config, task_config({}, saved), own);
  return DialogueTask(config);
}

std::string DialogueTask::name() const {
  constexpr std::size_t kMostNamed = 3;
  const std::string tables = domains.size() > kMostNamed ? fmt::format("{}-tables", domains.size())
                                                         : fmt::to_string(fmt::join(names_of(domains), "+"));
  return fmt::format("{}-env{}", tables, fmt::join(std::set(envs.begin(), envs.end()), ""));
}

std::vector<std::string> DialogueTask::assumptions() const {
  std::vector<std::string> all;
  for (const sim::Domain& domain : domains) {
    for (const std::string& text : domain.assumptions)
      all.push_back(domains.size() > 1 ? domain.name + ": " + text : text);
  }
  return all;
}

std::string DialogueTask::description() const {
  const rl::Spaces& spaces = simulator.spaces();
  // Count in doubles, since 2^64 subsets of slots overflow every integer type.
  const double payloads = std::exp2(spaces.payload_slots.size());
  double actions = 0;
  for (const bool has_payload : spaces.has_payload) actions += has_payload ? payloads : 1;
  const bool people = simulator.model().tables().people;
  const char* const kind = settings.master_actions ? "master action" : "summary action";
  return fmt::format("{}, env {}{}{}: {}, {}", fmt::join(names_of(domains), " + "),
                     fmt::join(std::set(envs.begin(), envs.end()), ","), people ? " with people" : "",
                     settings.error_rate ? fmt::format(" {} {:g}% errors", people ? "and" : "with",
                                                       100 * *settings.error_rate)
                                         : "",
                     counted(spaces.cells.size(), "belief cell"),
                     actions < 1e12 ? counted(static_cast<std::size_t>(actions), kind)
                                    : fmt::format("{:.3g} {}s", actions, kind));
}

rl::Score DialogueTask::handcrafted(const std::vector<std::uint64_t>& seeds, int dialogues) const {
  std::vector<rl::Score> scores;
  for (std::size_t i = 0; i < seeds.size(); ++i) {
    const bool has_same_users = i > 0 && seeds[i] == seeds[i - 1];
    scores.push_back(has_same_users ? scores.back()
                                    : simulator.score(sim::Baseline::kHandcrafted, dialogues, seeds[i]));
  }
  return mean(scores);
}

std::string DialogueTask::pretrain(const Config& config, rl::Trainer& trainer) const {
  const auto& [dialogues, transcripts, updates] = config.pretraining;
  if (config.has_several_tables())
    throw InputError("--pretrain imitates dialogues on one table; leave it out");
  if (transcripts) {
    const std::vector<rl::Example> examples = read_examples(simulator.model(), *transcripts);
    trainer.pretrain([&](int /*learner*/) { return std::vector(examples); }, updates);
    return fmt::format("imitated {} of {}", counted(examples.size(), "turn"), *transcripts);
  }
  const std::vector<std::uint64_t> seeds = trainer.seeds();
  trainer.pretrain(
      [&](int learner) {
        return assistant::handcrafted_examples(simulator.model(), seeds[learner],
                                               config.pretraining.episodes);
      },
      updates);
  return "imitated " + counted(dialogues, "handcrafted dialogue");
}

}  // namespace acerlab::lab
