#include "assistant/tables/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <tuple>
#include <unordered_set>

#include "assistant/tables/column.h"
#include "assistant/tables/lists.h"
#include "sim/domains/namesakes.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

using Words = std::vector<std::string>;

/// Normalises a column name for lookup, turning underscores, dashes and commas (a flag's separator) to
/// spaces.
std::string loosely(std::string_view name) {
  std::string words(name);
  std::ranges::replace_if(
      words, [](char letter) { return letter == ',' || letter == '_' || letter == '-'; }, ' ');
  return wholly_folded(words).value_or(words);
}

class TableReader {
 public:
  TableReader(const std::string& path, const ColumnChoices& choices)
      : sheet_(read_sheet(path, choices)), choices_(choices) {
    std::vector holds(sheet_.header.cells.size(), Column::Holds::kUnknown);
    for (const auto& [kind, flag, names] :
         {std::tuple{Column::Holds::kLabels, "--label-columns", choices.labels},
          {Column::Holds::kNumbers, "--number-columns", choices.numbers},
          {Column::Holds::kLists, "--list-columns", choices.lists}}) {
      for (const std::string& name : names) {
        const Column::Holds before = std::exchange(holds[place_of(name, flag)], kind);
        if (before != Column::Holds::kUnknown && before != kind)
          sheet_.refuse(0, fmt::format("{:?} is in both --{}-columns and {}; keep one", name,
                                       before == Column::Holds::kLabels ? "label" : "number", flag));
      }
    }
    std::vector<bool> is_searched(holds.size());
    for (const std::string& name : choices.search_slots) is_searched[place_of(name, "--search-slots")] = true;
    for (std::size_t index = 0; index < holds.size(); ++index)
      columns_.emplace_back(sheet_, index, holds[index], is_searched[index], choices);
    drop_columns();
    choose_name(choices.name);
    choices.search_slots.empty() ? guess_search_slots() : choose_search_slots(choices.search_slots);
    for (Column& column : columns_) {
      if (column.role == Role::kAsked) column.keep_odd_cells(sheet_);
    }
    const auto slots = count(Role::kSearch) + count(Role::kAsked);
    if (slots > kMostTableSlots)
      sheet_.refuse(sheet_.header.line, fmt::format("it has {} columns besides the name; keep at most {}",
                                                    slots, kMostTableSlots));
  }

  Table table() && {
    Domain domain{.name = file_name(),
                  .noun = "item",
                  .belief = BeliefKind::kCompact,
                  .assumptions = sheet_.assumptions,
                  .users = choices_.uses(Heuristic::kPeople) ? Users::kPeople : Users::kPyDial};
    Spelling spelling = take_spelling();
    domain.rows.resize(sheet_.rows.size());
    for (auto& row : domain.rows) row.reserve(columns_.size());
    // Sort by header, so that the domain does not depend on the order of the file's columns.
    std::vector<Column*> kept;
    for (Column& column : columns_) {
      if (column.role == Role::kDropped) continue;
      kept.push_back(&column);
      std::ranges::copy(column.assumptions, std::back_inserter(domain.assumptions));
    }
    std::ranges::sort(kept, {},
                      [](const Column* column) { return column->role == Role::kName ? "" : column->header; });
    for (Column* const next : kept) {
      Column& column = *next;
      const std::string slot = slot_of(column);
      domain.requestable.push_back(slot);
      spelling.column_of[slot] = column.index;
      if (column.role == Role::kName) domain.informable.push_back({slot, sorted_values(column)});
      if (column.role == Role::kSearch) {
        domain.informable.push_back({slot, column.quantities ? numeric_values(column, slot, domain)
                                                             : text_values(column, slot, domain)});
        domain.search_slots.push_back(slot);
      }
      for (std::size_t row = 0; row < domain.rows.size(); ++row)
        domain.rows[row].push_back(std::move(sheet_.rows[row].cells[column.index]));
    }
    domain.spelling = std::make_shared<const Spelling>(std::move(spelling));
    if (choices_.uses(Heuristic::kNamesakes)) tell_namesakes_apart(domain);
    return {std::move(domain),
            {columns_.begin(), columns_.end()},
            sheet_.separator,
            sheet_.header.line,
            sheet_.skipped};
  }

 private:
  std::ptrdiff_t count(Role role) const { return std::ranges::count(columns_, role, &Column::role); }

  Spelling take_spelling() {
    const auto take = [this](const Sheet::Row& row) {
      Words cells = std::move(sheet_.spelt.at(row.line));
      cells.resize(columns_.size());
      return cells;
    };
    Spelling spelling{take(sheet_.header)};
    std::ranges::transform(sheet_.rows, std::back_inserter(spelling.rows), take);
    return spelling;
  }

  std::string slot_of(const Column& column) const {
    if (column.role == Role::kName) return kNameSlot;
    if (column.header != kNameSlot) return column.header;
    const auto is_taken = [this](const std::string& slot) {
      return std::ranges::any_of(columns_, [&](const Column& other) {
        return other.header == slot && (other.role == Role::kSearch || other.role == Role::kAsked);
      });
    };
    std::string slot = "other name";
    while (is_taken(slot)) slot.insert(0, "other ");
    return slot;
  }

  /// Returns the domain's name. It is also used in folder names, so it must not contain a slash.
  std::string file_name() const {
    std::string name = folded(std::filesystem::path(sheet_.path).stem().string()).value_or("table");
    std::ranges::replace(name, '/', '-');
    return name;
  }

  /// Returns the first line number whose cell in `column` equals `text`, or 0.
  int line_of(const Column& column, std::string_view text) const {
    const auto row = std::ranges::find(sheet_.rows, text, [&](const Sheet::Row& each) -> std::string_view {
      return each.cells[column.index];
    });
    return row == sheet_.rows.end() ? 0 : row->line;
  }

  std::size_t place_of(const std::string& name, std::string_view flag) const {
    const Words& headers = sheet_.header.cells;
    auto header = std::ranges::find(headers, folded(name).value_or(name));
    if (header == headers.end()) header = std::ranges::find(headers, loosely(name), loosely);
    if (header != headers.end() && !header->empty()) return header - headers.begin();
    sheet_.refuse(sheet_.header.line,
                  fmt::format("no column is named {:?}; give {} from among {:?}", name, flag,
                              fmt::to_string(fmt::join(sheet_.header.cells, ", "))));
  }

  void drop_columns() {
    for (Column& column : columns_) {
      if (column.filled == 0) {
        column.set_role(Role::kDropped, "it is empty");
      } else if (column.header == "id") {
        column.set_role(Role::kDropped, "it is named id");
      } else if (column.numbers_the_rows() && column.header != kNameSlot) {
        column.set_role(Role::kDropped, "it only numbers the rows");
      } else if (column.header.empty() && column.index == 0 && column.quantities &&
                 column.distinct == column.rows) {
        column.set_role(Role::kDropped, "it is an index without a name");
      } else if (column.header.empty()) {
        sheet_.refuse(
            sheet_.header.line,
            fmt::format("the header leaves column {} blank; name it, or delete it", column.index + 1));
      }
    }
  }

  void assume_names(const Column& column) {
    sheet_.assumptions.push_back(
        fmt::format("{:?} names the rows; if another column should, give --name-column", column.header));
  }

  Column& guess_name() {
    if (const auto column = std::ranges::find(columns_, kNameSlot, &Column::header);
        column != columns_.end()) {
      column->reason = "it is named so";
      return *column;
    }
    const auto merit = [this](const Column& column) {
      return column.role == Role::kDropped ? Column::Merit::kNone : column.merit_as_names(choices_);
    };
    if (Column& best = *std::ranges::max_element(columns_, {}, merit); merit(best) != Column::Merit::kNone) {
      best.reason = merit(best) == Column::Merit::kHeaded
                        ? "its header says so"
                        : "the likeliest text column whose values nearly all differ";
      const auto competitor = std::ranges::find_if(columns_, [&](const Column& other) {
        return &other != &best && merit(other) > Column::Merit::kNumbered;
      });
      if (competitor != columns_.end())
        sheet_.assumptions.push_back(fmt::format("{:?} names the rows; if {:?} should, give --name-column {}",
                                                 best.header, competitor->header, competitor->as_flag()));
      if (competitor == columns_.end() && choices_.uses(Heuristic::kIrregularCells) &&
          merit(best) != Column::Merit::kHeaded)
        assume_names(best);
      return best;
    }
    const auto could_repeat = [this](const Column& column) {
      return choices_.uses(Heuristic::kNamesakes) && column.role != Role::kDropped &&
             column.could_hold_shared_names();
    };
    if (const auto first = std::ranges::find_if(columns_, could_repeat); first != columns_.end()) {
      first->reason = "the first text column with many values";
      assume_names(*first);
      return *first;
    }
    sheet_.refuse(sheet_.header.line,
                  "no column is named \"name\" or has text that differs in nearly every row; choose one with "
                  "--name-column");
  }

  void choose_name(const std::optional<std::string>& chosen) {
    Column& column = chosen ? columns_[place_of(*chosen, "--name-column")] : guess_name();
    column.set_role(Role::kName, chosen ? "chosen" : column.reason);
    column.take_as_names(sheet_);
    if (const int line = line_of(column, ""))
      sheet_.refuse(line,
                    fmt::format("the row has no name under {:?}; give it one, or delete it", column.header));
  }

  void guess_search_slots() {
    for (Column& column : columns_) {
      if (column.role != Role::kAsked) continue;
      const std::optional<std::string> objection = column.unsearchable(choices_);
      column.set_role(
          objection ? Role::kAsked : Role::kSearch,
          objection.value_or(column.quantities && column.distinct > kMaxUnbinned
                                 ? (column.quantities->clock.empty() ? "well filled with numbers"
                                                                     : "well filled with times or dates")
                             : column.has_few_values() ? "well filled, with few values"
                                                       : "well filled, with values that recur"));
    }
    if (count(Role::kSearch) > 0) return;
    sheet_.refuse(
        0, "no column is well filled and has few values; choose what users search by with --search-slots");
  }

  void choose_search_slots(const Words& chosen) {
    for (Column& column : columns_) {
      if (column.role == Role::kAsked) column.reason = "not chosen";
    }
    for (const std::string& name : chosen) {
      Column& column = columns_[place_of(name, "--search-slots")];
      if (column.role == Role::kName || column.distinct < 2)
        sheet_.refuse(
            0, fmt::format("{:?} {}; leave it out of --search-slots", column.header,
                           column.role == Role::kName ? "is the name column" : "has fewer than 2 values"));
      const bool is_text = !column.quantities && column.items.empty();
      if (is_text && !column.holds_labels && column.distinct > kMaxUnbinned) refuse_stray_words(column);
      if (is_text && column.distinct > kMostSearchValues)
        sheet_.refuse(
            0, fmt::format("{:?} has {} values, and a search slot at most {}; leave it out of --search-slots",
                           column.header, fmt::group_digits(column.distinct),
                           fmt::group_digits(kMostSearchValues)));
      column.set_role(Role::kSearch, "chosen");
    }
  }

  /// Throws if a few words in a numeric column would make each number a separate search value, not a range.
  void refuse_stray_words(const Column& column) const {
    std::vector<const Sheet::Row*> strays;
    for (const Sheet::Row& row : sheet_.rows) {
      const std::string& cell = row.cells[column.index];
      const std::optional<Quantities> number = Quantities::read({cell});
      const bool is_number =
          number && (choices_.uses(Heuristic::kAnyUnit) ? !number->follow_word() : number->are_plain({cell}));
      if (!cell.empty() && !is_number) strays.push_back(&row);
    }
    if (strays.empty() || static_cast<double>(strays.size()) > (1 - kNearlyAll) * column.filled) return;
    sheet_.refuse(strays[0]->line, fmt::format("{:?} under {:?} is no number, unlike the rest; correct it, "
                                               "leave the cell empty, or give --label-columns",
                                               strays[0]->cells[column.index], column.header));
  }

  Words sorted_values(const Column& column) const {
    if (const int line = line_of(column, "dontcare"))
      sheet_.refuse(line,
                    fmt::format("\"dontcare\" under {:?} is what a user says who has no wish; reword it",
                                column.header));
    std::unordered_set<std::string_view> seen{""};
    Words values;
    for (const Sheet::Row& row : sheet_.rows) {
      if (const std::string& cell = row.cells[column.index]; seen.insert(cell).second) values.push_back(cell);
    }
    std::ranges::sort(values);
    return values;
  }

  Words text_values(const Column& column, const std::string& slot, Domain& domain) const {
    Words cells = sorted_values(column);
    if (column.items.empty()) return cells;
    for (const std::string& cell : cells) domain.counts_as[slot][cell] = items_of(cell);
    return {column.items.begin(), column.items.end()};
  }

  /// Returns a numeric column's search values, and rewrites each cell to its number's canonical spelling. If
  /// Heuristic::kExactNumbers is disabled, the cells of a binned column become the names of their ranges.
  Words numeric_values(Column& column, const std::string& slot, Domain& domain) {
    const Quantities& quantities = *column.quantities;
    const std::map<double, std::string> names = quantities.names();
    const bool keeps_numbers = choices_.uses(Heuristic::kExactNumbers) || column.distinct <= kMaxUnbinned;
    Scale scale{quantities.before, quantities.after, {}, quantities.clock};
    std::size_t next = 0;
    for (Sheet::Row& row : sheet_.rows) {
      std::string& cell = row.cells[column.index];
      if (cell.empty()) continue;
      if (column.has_doubtful_mark && next == quantities.doubtful)
        sheet_.refuse(row.line,
                      fmt::format("{:?} under {:?} could hold decimals or thousands; write thousands "
                                  "without a mark, or decimals with a fourth place",
                                  cell, column.header));
      const double number = quantities.numbers[next++];
      cell = keeps_numbers ? quantities.name(number) : names.at(number);
      if (keeps_numbers) scale.numbers[cell] = number;
      if (cell != names.at(number)) domain.counts_as[slot][cell] = {names.at(number)};
    }
    if (keeps_numbers) domain.scales[slot] = std::move(scale);
    Words values;
    for (const auto& [number, name] : names) {
      if (values.empty() || values.back() != name) values.push_back(name);
    }
    if (values.size() < 2)
      sheet_.refuse(0,
                    fmt::format("{:?} falls into one range; leave it out of --search-slots", column.header));
    if (column.distinct > kMaxUnbinned) column.reason += ", and cut into ranges";
    return values;
  }

  Sheet sheet_;
  const ColumnChoices& choices_;
  std::vector<Column> columns_;
};

}  // namespace

bool is_table(const std::string& path) {
  const auto extension = folded(std::filesystem::path(path).extension().string());
  return extension == ".csv" || extension == ".tsv" || extension == ".txt";
}

bool is_workbook(const std::string& path) {
  return is_among(folded(std::filesystem::path(path).extension().string()).value_or(""),
                  {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods", ".numbers"});
}

Table read_table(const std::string& path, const ColumnChoices& choices) {
  return TableReader(path, choices).table();
}

}  // namespace acerlab::assistant
