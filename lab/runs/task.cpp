#include "lab/runs/task.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "lab/runs/scores.h"
#include "sim/domains/table.h"
#include "sim/model/model.h"

namespace acerlab::lab {
namespace {

bool is_shared(const Settings& saved) {
  return saved.contains("network") && canonical(saved.at("network").text()) == "shared";
}

Config task_config(const Settings& given, const Settings& saved) {
  require_dialogues(saved);
  Settings task = only(given, task_options());
  task.merge(inherited_task(given, saved));
  if (saved.contains("algo") && !is_shared(saved)) task["network"] = "flat";  // even on several tables
  return configure(task);
}

/// Keeps a flat network's slots when it meets another edition of its table.
void keep_search_slots(Config& config, const Config& before) {
  const std::string& table = config.domains.front();
  if (config.has_several_tables() || !sim::is_table(table) || !config.columns.search_slots.empty()) return;
  const sim::Domain domain = sim::load_domain(table, config.columns);
  const std::vector<std::string> slots =
      sim::load_domain(before.domains.front(), before.columns).search_slots;
  const auto is_column = [&](const std::string& slot) {
    return std::ranges::count(domain.requestable, slot) > 0;
  };
  if (!std::ranges::is_permutation(slots, domain.search_slots) && std::ranges::all_of(slots, is_column))
    config.columns.search_slots = slots;
}

/// Whether the tables of `given` have the columns that a run's choices name.
bool take_choices(const Settings& given, Settings saved) {
  saved["domain"] = given.at("domain");
  if (given.contains("encoding")) saved["encoding"] = given.at("encoding");
  const Config config = configure(only(saved, task_options()));
  try {
    for (const std::string& table : config.domains) sim::load_domain(table, config.columns);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

std::vector<sim::Domain> domains_of(const Config& config) {
  std::vector<sim::Domain> domains;
  for (const std::string& name : config.domains) {
    domains.push_back(sim::load_domain(name, config.choices_for(name)));
    if (name == sim::kRandomTables) domains.back() = sim::random_table(config.table_seed, 0);
  }
  return domains;
}

sim::Settings in_env(sim::Settings settings, int env) {
  settings.env = env;
  return settings;
}

/// A round has a dialogue for each domain, all in one environment. `random` brings a new table to each.
sim::Simulator simulator_of(const Config& config, const std::vector<sim::Domain>& domains) {
  constexpr std::size_t kTables = 120;
  const std::size_t envs = config.envs.size();
  const bool any_random = std::ranges::count(config.domains, sim::kRandomTables) > 0;
  const std::size_t rounds = any_random ? (kTables + envs - 1) / envs * envs : envs;
  std::vector<sim::Simulator> parts;
  for (std::size_t round = 0; round < rounds; ++round) {
    const sim::Settings settings = in_env(config.task, config.envs[round % envs]);
    for (std::size_t i = 0; i < domains.size(); ++i) {
      if (config.domains[i] == sim::kRandomTables) {
        parts.emplace_back(
            sim::random_table(config.table_seed, static_cast<int>(round), config.columns.rules), settings);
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

Settings inherited_task(const Settings& given, Settings saved) {
  // To ask for another environment is to ask for its error rate.
  if (given.contains("env")) saved.erase("error-rate");
  if (!given.contains("domain")) return only(saved, task_options());
  for (const char* const name : {"encoding", "keep-lines", "skip-lines"}) saved.erase(name);
  if (is_shared(saved)) saved.erase("domain-rules");  // which were those of its own tables
  const Options choices = column_options();
  if (only(saved, choices).empty()) return only(saved, task_options());
  // A flat policy can only meet another edition of its table, but a shared one may meet any.
  if (is_shared(saved) ? !take_choices(given, saved) : !sim::is_table(given.at("domain").text())) {
    for (const Option& choice : choices) saved.erase(choice.name);
  }
  return only(saved, task_options());
}

Task::Task(const Config& config)
    : settings(in_env(config.task, config.envs.front())),
      envs(config.envs),
      domains(domains_of(config)),
      simulator(simulator_of(config, domains)) {}

Task Task::of_run(const Settings& saved, const Settings& given) {
  Config config = task_config(given, saved);
  if ((given.contains("domain") || given.contains("domain-rules")) && saved.contains("domain") &&
      !is_shared(saved))
    keep_search_slots(config, task_config({}, saved));
  return Task(config);
}

std::string Task::name() const {
  constexpr std::size_t kMostNamed = 3;
  const std::string tables = domains.size() > kMostNamed ? fmt::format("{}-tables", domains.size())
                                                         : fmt::to_string(fmt::join(names_of(domains), "+"));
  return fmt::format("{}-env{}", tables, fmt::join(envs, ""));
}

std::vector<std::string> Task::assumptions() const {
  std::vector<std::string> all;
  for (const sim::Domain& domain : domains) {
    for (const std::string& text : domain.assumptions)
      all.push_back(domains.size() > 1 ? domain.name + ": " + text : text);
  }
  return all;
}

std::string Task::text() const {
  const rl::Spaces& spaces = simulator.spaces();
  // With up to 64 payload slots the count can pass every integer type.
  const double payloads = std::exp2(spaces.payload_slots.size());
  double actions = 0;
  for (const bool has_payload : spaces.has_payload) actions += has_payload ? payloads : 1;
  const bool people = simulator.model().tables().people;
  const char* const kind = settings.master_actions ? "master action" : "summary action";
  return fmt::format("{}, env {}{}{}: {}, {}", fmt::join(names_of(domains), " + "), fmt::join(envs, ","),
                     people ? " with people" : "",
                     settings.error_rate ? fmt::format(" {} {:g}% errors", people ? "and" : "with",
                                                       100 * *settings.error_rate)
                                         : "",
                     counted(spaces.cells.size(), "belief cell"),
                     actions < 1e12 ? counted(static_cast<std::size_t>(actions), kind)
                                    : fmt::format("{:.3g} {}s", actions, kind));
}

sim::Score Task::handcrafted(const std::vector<std::uint64_t>& seeds, int dialogues) const {
  Scores scores;
  for (const std::uint64_t seed : seeds) {
    const bool same_users = !scores.empty() && scores.back().seed == seed;
    scores.push_back({seed, same_users ? scores.back().score
                                       : simulator.score(sim::Baseline::kHandcrafted, dialogues, seed)});
  }
  return mean(scores);
}

}  // namespace acerlab::lab
