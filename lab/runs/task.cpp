#include "lab/runs/task.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "lab/runs/scores.h"
#include "sim/domains/table.h"

namespace acerlab::lab {
namespace {

Config task_config(const Settings& given, const Settings& saved) {
  require_dialogues(saved);
  Settings task = only(given, task_options());
  task.merge(inherited_task(given, saved));
  return configure(task);
}

sim::Domain task_domain(Config config, const Settings& given, const Settings& saved) {
  sim::Domain domain = sim::load_domain(config.domain, config.columns);
  const bool guessed = sim::is_table(config.domain) && config.columns.search_slots.empty();
  if (!guessed || !given.contains("domain") || !saved.contains("domain")) return domain;

  const Config before = task_config({}, saved);
  const std::vector<std::string> slots = sim::load_domain(before.domain, before.columns).search_slots;
  const auto is_column = [&](const std::string& slot) {
    return std::ranges::count(domain.requestable, slot) > 0;
  };
  if (std::ranges::is_permutation(slots, domain.search_slots) || !std::ranges::all_of(slots, is_column))
    return domain;
  config.columns.search_slots = slots;
  return sim::load_domain(config.domain, config.columns);
}

}  // namespace

Settings inherited_task(const Settings& given, Settings saved) {
  // To ask for another environment is to ask for its error rate.
  if (given.contains("env")) saved.erase("error-rate");
  if (given.contains("domain") && !sim::is_table(given.at("domain").text())) {
    for (const char* const name :
         {"name-column", "search-slots", "label-columns", "number-columns", "missing-values"})
      saved.erase(name);
  }
  if (given.contains("domain")) {
    for (const char* const name : {"keep-lines", "skip-lines"}) saved.erase(name);
  }
  return only(saved, task_options());
}

Task::Task(const sim::Settings& settings, sim::Domain domain)
    : settings(settings), domain(std::move(domain)), simulator(this->domain, settings) {}

Task Task::of_run(const Settings& saved, const Settings& given) {
  const Config config = task_config(given, saved);
  return {config.task, task_domain(config, given, saved)};
}

std::string Task::text() const {
  const rl::Spaces& spaces = simulator.spaces();
  // With up to 64 payload slots the count can pass every integer type.
  const double payloads = std::exp2(spaces.payload_slots.size());
  double actions = 0;
  for (const bool has_payload : spaces.has_payload) actions += has_payload ? payloads : 1;
  const char* const kind = settings.master_actions ? "master action" : "summary action";
  return fmt::format("{}, env {}{}: {}, {}", domain.name, settings.env,
                     settings.error_rate ? fmt::format(" with {:g}% errors", 100 * *settings.error_rate) : "",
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
