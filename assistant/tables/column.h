// One column of a table: which of its cells are missing, whether they are numbers, and what roles would suit
// it.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "assistant/tables/quantities.h"
#include "assistant/tables/sheet.h"
#include "assistant/tables/table.h"

namespace acerlab::assistant {

inline constexpr double kNearlyAll = 0.9;

class Column : public ColumnRole {
 public:
  enum class Holds { kUnknown, kLabels, kNumbers, kLists };

  /// As the names of the rows, from worst to best.
  enum class Merit { kNone, kNumbered, kDetail, kMostlyDistinct, kDistinct, kHeaded };

  /// Empties its missing values in the sheet. It `is_searched` if --search-slots names it.
  Column(Sheet& sheet, std::size_t place, Holds holds, bool is_searched, const ColumnChoices& choices);

  /// From 0 or from 1, in any order.
  bool numbers_the_rows() const;
  Merit merit_as_names(const ColumnChoices& choices) const;
  /// Whether it is full of text, with too many values to search by.
  bool could_hold_shared_names() const {
    return !quantities && items.empty() && with_letters_ == rows && distinct > few();
  }
  bool has_few_values() const { return distinct <= few() || !items.empty(); }
  /// Why it is no search slot unless it is chosen. Nothing if it is one.
  std::optional<std::string> unsearchable(const ColumnChoices& choices = {}) const;

  void cast_as(Role part, std::string why) {
    role = part;
    reason = std::move(why);
  }
  /// Puts back what only looked missing, since an entity may well be called Nan.
  void take_as_names(Sheet& sheet);
  /// Puts back the words among its numbers, which matter only to a search.
  void keep_odd_cells(Sheet& sheet);
  /// The header as a flag's value.
  std::string as_flag() const;

  std::size_t index;
  int rows = 0, filled = 0, distinct = 0;
  bool holds_labels = false;  ///< even if they look like numbers
  std::optional<Quantities> quantities;
  bool has_doubtful_mark = false;  ///< whether a number, such as 1.250, could be read in two ways
  std::set<std::string> items;     ///< if it holds lists
  std::vector<std::string> assumptions;

 private:
  using Texts = std::vector<std::string_view>;

  int few() const;
  void guess_missing(Sheet& sheet);
  void guess_sentinel(Sheet& sheet);
  Texts filled_cells(const Sheet& sheet) const;
  void read_mixed_numbers(Sheet& sheet, bool chosen);
  void guess_labels(const Texts& texts, const Quantities& numbers);
  bool find_lists(const std::set<std::string_view>& cells, const Sheet& sheet, bool chosen, int most_items);
  void find_lists_in_any_form(Sheet& sheet, bool chosen, int most_items);
  bool has_recurring_values(const Sheet& sheet) const;
  void merge_full_stops(Sheet& sheet, const Texts& texts);

  int with_letters_ = 0;
  bool is_coordinate_ = false, recurs_ = false;
  using Emptied = std::vector<std::pair<std::size_t, std::string>>;  // the row, and its text
  Emptied emptied_, odd_;  // as missing values, and as words among numbers
  std::string odd_assumption_;
};

}  // namespace acerlab::assistant
