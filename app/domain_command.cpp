#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "app/score_report.h"
#include "assistant/tables/table.h"
#include "lab/tasks/domain_files.h"
#include "sim/model/goal_list.h"

namespace acerlab::app {
namespace {

constexpr int kDialogues = 1000;
constexpr std::array kRoles{"name", "search", "asked", "dropped"};

const char* role_name(const assistant::ColumnRole& column) {
  return kRoles.at(static_cast<std::size_t>(column.role));
}

/// Returns each column's role, which is inferred for a CSV file and declared by any other kind of domain.
assistant::Table read_domain(const lab::Config& config, const sim::Domain& domain) {
  if (assistant::is_table(config.domains.front()))
    return assistant::read_table(config.domains.front(), choices_for(config, config.domains.front()));
  assistant::Table table{domain};
  for (const std::string& slot : table.domain.requestable) {
    const bool searched = std::ranges::count(table.domain.search_slots, slot) != 0;
    const assistant::Role role = slot == sim::kNameSlot ? assistant::Role::kName
                                 : searched             ? assistant::Role::kSearch
                                                        : assistant::Role::kAsked;
    table.columns.push_back({slot, role, "the ontology says so"});
  }
  return table;
}

/// Lists the first few items, such as "1, 2, 3, 4, 5, 6 and 9 more".
template <class T>
std::string first_few(const std::vector<T>& items) {
  constexpr std::size_t kShown = 6;
  const std::size_t shown = std::min(items.size(), kShown);
  return fmt::format(
      "{}{}", fmt::join(items.begin(), items.begin() + shown, ", "),
      shown < items.size() ? fmt::format(" and {} more", fmt::group_digits(items.size() - shown)) : "");
}

std::string describe_file(const assistant::Table& table) {
  std::string text = fmt::format("{}: {}", table.domain.name, counted(table.domain.rows.size(), "row"));
  if (table.header_line > 0)
    text += fmt::format(" under the header on line {}, split at {:?}", table.header_line, table.separator);
  if (!table.skipped_lines.empty())
    text += fmt::format("\nLines skipped as titles, notes or repeated headers: {}",
                        first_few(table.skipped_lines));
  for (const std::string& assumption : table.domain.assumptions) text += "\nAssumed: " + assumption;
  return text;
}

std::string describe_columns(const assistant::Table& table) {
  std::size_t width = std::string_view("column").size();
  for (const assistant::ColumnRole& column : table.columns) width = std::max(width, column.header.size());
  const auto line = [width](std::string_view header, std::string_view role, std::string_view reason) {
    return fmt::format("  {:{}}   {:7}   {}\n", header, width, role, reason);
  };
  std::string text = line("column", "role", "why");
  for (const assistant::ColumnRole& column : table.columns)
    text += line(column.header, role_name(column), column.reason);
  text += "\nUsers search by:\n\n";
  for (const auto& [slot, values] : table.domain.informable) {
    if (std::ranges::count(table.domain.search_slots, slot) == 0) continue;
    text += fmt::format("  {:{}}   {}\n", slot, width, first_few(values));
  }
  return text;
}

std::string describe_goals(const sim::GoalList& list) {
  std::string text =
      fmt::format("{}, each matching {}", counted(list.goals.size(), "possible goal"),
                  list.widened ? "2 rows or more, since too few match just 2 or 3" : "2 or 3 rows");
  if (list.slot_sets < list.all_slot_sets)
    text += fmt::format(", over {} of the {} sets of three search slots", fmt::group_digits(list.slot_sets),
                        fmt::group_digits(list.all_slot_sets));
  return text;
}

Report show_domain(const Settings& flags) {
  const lab::Config config = lab::configure(flags);
  const lab::DialogueTask task(config);
  const assistant::Table table = read_domain(config, task.domains.front());
  const sim::Simulator& simulator = task.simulator;
  const rl::Spaces& spaces = simulator.spaces();
  const lab::Score score = simulator.score(sim::Baseline::kHandcrafted, kDialogues, 0);

  Report report{fmt::format("{}\n\n{}\n{}\n{}\n\nOn {}:\n\n{}", describe_file(table), describe_columns(table),
                            task.description(), describe_goals(simulator.goals()),
                            counted(kDialogues, "test dialogue"), score_table({{"handcrafted", score}}))};
  Json columns;
  for (const assistant::ColumnRole& column : table.columns)
    columns.push_back({{"column", column.header}, {"role", role_name(column)}, {"reason", column.reason}});
  Json assumptions = Json::array();
  for (const std::string& text : table.domain.assumptions) assumptions.push_back({{"text", text}});
  report.json = {{"rows", table.domain.rows.size()},
                 {"columns", columns},
                 {"assumptions", assumptions},
                 {"belief_cells", spaces.cells.size()},
                 {"summary_actions", spaces.summary_actions.size()},
                 {"payload_slots", spaces.payload_slots.size()},
                 {"goals", simulator.goals().goals.size()},
                 {"goals_widened", simulator.goals().widened},
                 {"handcrafted_success", score.success},
                 {"handcrafted_reward", score.reward},
                 {"handcrafted_turns", score.turns}};
  return report;
}

}  // namespace

Command domain_command() {
  const lab::Option& domain = lab::setting("domain");
  Options options = lab::dialogue_options();
  std::erase_if(options, [&](const lab::Option& option) { return option.name == domain.name; });
  const char* const summary = "Show what is understood of a table, or of another domain";
  const char* const examples =
      "Examples:\n"
      "  acerlab domain examples/hotels.csv\n"
      "  acerlab domain examples/hotels.csv --search-slots area,price";
  const lab::Option operand{domain.name, domain.placeholder,
                            "A built-in domain, a table as X.csv, or PyDial's X-rules.json"};
  return {"domain", summary, examples, options, show_domain, operand};
}

}  // namespace acerlab::app
