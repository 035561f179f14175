#include "assistant/tables/footnotes.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "assistant/tables/missing.h"
#include "assistant/tables/quantities.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

using Row = Sheet::Row;

/// kNameOrSummary is a row labelled such as "Max". Unless a similar row follows, it is taken as an entity.
enum class Kind { kData, kNote, kTotal, kSummary, kNameOrSummary };

bool is_total(std::string_view title) {
  return is_among(
      title, {"total", "totals", "totale", "totaal", "subtotal", "grand total", "sum", "summe", "gesamt"});
}

bool is_extreme_or_count(std::string_view title) { return is_among(title, {"min", "max", "count"}); }

bool is_average(std::string_view title) { return is_among(title, {"average", "mean", "median"}); }

bool has_digit(std::string_view cell) { return cell.find_first_of("0123456789") != std::string_view::npos; }

/// A row split into its first non-missing cell, the label, and its other non-missing cells.
struct Labelled {
  Labelled(const Row& row, bool (*is_gap)(std::string_view)) {
    std::ranges::copy_if(row.cells, std::back_inserter(rest), std::not_fn(is_gap));
    has_gap = rest.size() < row.cells.size();
    if (rest.empty()) return;
    label = rest.front();
    title = folded(label.substr(0, label.find_first_of(":("))).value_or("");
    rest.erase(rest.begin());
  }

  std::string_view label;
  std::string title;  ///< the label up to any colon or opening parenthesis
  std::vector<std::string_view> rest;
  bool has_gap;
};

/// Returns whether, in some column, the row's number is the sum of the numbers above it.
bool adds_up(const Row& row, std::span<const Row> above) {
  for (std::size_t column = 0; column < row.cells.size(); ++column) {
    std::vector<std::string_view> texts{row.cells[column]};
    for (const Row& other : above) {
      if (column < other.cells.size() && has_digit(other.cells[column])) texts.push_back(other.cells[column]);
    }
    const std::vector<double> numbers = Quantities::read(texts).value_or(Quantities()).numbers;
    if (numbers.size() > 2 &&
        std::abs(std::reduce(numbers.begin() + 1, numbers.end()) - numbers[0]) < 1e-9 * std::abs(numbers[0]))
      return true;
  }
  return false;
}

Kind kind_by_title(const Row& row) {
  const auto [label, title, rest, has_gap] =
      Labelled(row, [](std::string_view cell) { return cell.empty(); });
  const bool sums_up = is_total(title) || is_average(title) || is_extreme_or_count(title);
  return rest.empty() || (has_gap && sums_up && std::ranges::all_of(rest, has_digit)) ? Kind::kNote
                                                                                      : Kind::kData;
}

Kind kind_of(const Row& row, std::span<const Row> above) {
  const auto [label, title, rest, has_gap] =
      Labelled(row, [](std::string_view cell) { return is_missing(cell) || looks_missing(cell); });
  const auto is_number = [](std::string_view cell) { return Quantities::read({cell}).has_value(); };
  const std::vector<std::string_view> words = words_in(title);
  const bool numbers = has_gap ? std::ranges::all_of(rest, has_digit) : std::ranges::all_of(rest, is_number);
  if (is_total(title) && numbers && has_gap) return Kind::kTotal;
  if ((is_total(title) || is_average(title)) && numbers) return Kind::kSummary;
  const std::string_view first = words.empty() ? "" : words.front();
  if (is_among(first, {"average", "avg"}) && numbers && has_gap) return Kind::kSummary;
  if ((std::ranges::any_of(words, is_total) || is_among(first, {"all", "overall"})) && adds_up(row, above))
    return Kind::kSummary;
  if (is_extreme_or_count(title) && numbers && has_gap && !rest.empty())
    return label == title ? Kind::kNameOrSummary : Kind::kSummary;

  const bool names_a_note = is_among(title, {"source", "sources", "note", "notes", "updated", "last updated",
                                             "exported", "quelle", "fuente"});
  const bool is_remark =
      names_a_note ? label != title || (has_gap && rest.size() == 1)
                   : (label.ends_with(':') || label.starts_with("* ") || title.ends_with("as of")) && has_gap;
  const bool is_alone = std::ranges::count(row.cells, "") + 1 == std::ssize(row.cells);
  return is_remark || is_alone || label.empty() ? Kind::kNote : Kind::kData;
}

}  // namespace

Footnotes find_footnotes(const std::vector<Row>& rows, const ColumnChoices& choices) {
  const auto kind_at = [&](std::size_t i) {
    if (i == rows.size() || std::ranges::count(choices.kept_lines, rows[i].line) > 0) return Kind::kData;
    return choices.uses(Heuristic::kSummaries) ? kind_of(rows[i], std::span(rows).first(i))
                                               : kind_by_title(rows[i]);
  };
  std::size_t end = rows.size();
  while (end > 0 && kind_at(end - 1) != Kind::kData) --end;
  Footnotes found;
  if (kind_at(end) == Kind::kNameOrSummary && kind_at(end + 1) != Kind::kNameOrSummary)
    found.doubtful = rows[end++].line;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    // Above the trailing notes, only subtotal rows are skipped.
    const auto is_subtotal = [&] {
      return std::ranges::any_of(rows[i].cells, is_total) && kind_at(i) == Kind::kTotal;
    };
    if (i >= end || is_subtotal()) found.lines.push_back(rows[i].line);
  }
  return found;
}

}  // namespace acerlab::assistant
