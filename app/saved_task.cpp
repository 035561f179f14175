#include "app/saved_task.h"

#include <algorithm>

#include "app/scores.h"
#include "sim/table.h"

namespace acerlab::app {
namespace {

Arguments only_task(Arguments arguments) {
  const std::vector<Option> options = task_options();
  std::erase_if(arguments, [&](const auto& entry) {
    return std::ranges::count(options, entry.first, &Option::name) == 0;
  });
  return arguments;
}

Config task_config(const Arguments& flags, const Arguments& saved) {
  require_dialogues(saved);
  Arguments given = only_task(flags);
  given.merge(inherited_task(flags, saved));
  return configure(given);
}

sim::Domain task_domain(Config config, const Arguments& flags, const Arguments& saved) {
  sim::Domain domain = sim::load_domain(config.domain, config.columns);
  const bool guessed = sim::is_table(config.domain) && config.columns.search_slots.empty();
  if (!guessed || !flags.contains("domain") || !saved.contains("domain")) return domain;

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

std::vector<Option> task_options() {
  std::vector<Option> options;
  for (const Setting& candidate : settings()) {
    if (candidate.option.group != kTaskGroup) continue;
    options.emplace_back(candidate.option).group = "Task (the run's, if not given)";
  }
  return options;
}

Arguments inherited_task(const Arguments& flags, Arguments saved) {
  // To ask for another environment is to ask for its error rate.
  if (flags.contains("env")) saved.erase("error-rate");
  if (flags.contains("domain") && !sim::is_table(flags.at("domain").text)) {
    for (const char* const name :
         {"name-column", "search-slots", "label-columns", "number-columns", "missing-values"})
      saved.erase(name);
  }
  if (flags.contains("domain")) {
    for (const char* const name : {"keep-lines", "skip-lines"}) saved.erase(name);
  }
  return only_task(saved);
}

SavedTask::SavedTask(const Arguments& flags, const Arguments& saved)
    : config(task_config(flags, saved)),
      domain(task_domain(config, flags, saved)),
      simulator(domain, config.task) {}

std::string SavedTask::text() const { return describe_task(domain, config.task, simulator.spaces()); }

}  // namespace acerlab::app
