// Classifies one column of a CSV table: its missing cells, whether it holds numbers or lists, and its roles.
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

  /// How well a column would serve as the rows' names, from worst to best.
  enum class Merit { kNone, kNumbered, kDetail, kMostlyDistinct, kDistinct, kHeaded };

  /// Clears the column's missing values in `sheet`. `is_searched` says whether --search-slots names it.
  Column(Sheet& sheet, std::size_t place, Holds holds, bool is_searched, const ColumnChoices& choices);

  /// Returns whether the column holds the row numbers, from 0 or 1, in any order.
  bool numbers_the_rows() const;
  Merit merit_as_names(const ColumnChoices& choices) const;
  /// Returns whether every cell is text and there are too many distinct values to search by.
  bool could_hold_shared_names() const {
    return !quantities && items.empty() && with_letters_ == rows && distinct > few();
  }
  bool has_few_values() const { return distinct <= few() || !items.empty(); }
  /// Returns why the column should not be searchable by default, or nullopt if it should be.
  std::optional<std::string> unsearchable(const ColumnChoices& choices) const;

  void set_role(Role part, std::string why) {
    role = part;
    reason = std::move(why);
  }
  /// Restores the cells that only looked like missing values, since an entity may well be called Nan.
  void take_as_names(Sheet& sheet);
  /// Restores the text cells that were cleared from a numeric column. Only searching needs them cleared.
  void keep_odd_cells(Sheet& sheet);
  /// Returns the header in a form that can be pasted into a shell as the value of a flag.
  std::string as_flag() const;

  std::size_t index;
  int rows = 0, filled = 0, distinct = 0;
  bool holds_labels = false;  ///< whether the cells are read as text even if they look like numbers
  std::optional<Quantities> quantities;
  bool has_doubtful_mark = false;  ///< whether a separator, as in 1.250, could mark decimals or thousands
  std::set<std::string> items;     ///< the distinct list items; empty unless the column holds lists
  std::vector<std::string> assumptions;

 private:
  using Texts = std::vector<std::string_view>;

  int few() const;
  void guess_missing(Sheet& sheet);
  void read_moments(const Texts& texts);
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
  using Emptied = std::vector<std::pair<std::size_t, std::string>>;  // (row, original text)
  Emptied emptied_, odd_;  // the cells cleared as missing values, and those cleared as text among numbers
  std::string odd_assumption_;
};

}  // namespace acerlab::assistant
