#include "assistant/tables/column.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <set>
#include <unordered_set>

#include "assistant/tables/lists.h"
#include "assistant/tables/missing.h"
#include "assistant/tables/moments.h"
#include "assistant/tables/units.h"
#include "sim/domains/text.h"
#include "sim/rules/tables.h"

namespace acerlab::assistant {
namespace {

constexpr double kWellFilled = 0.8;

/// Detects version numbers such as 3.9 and 3.10. Some minor version must be 10 or 20, and either collide with
/// another as a decimal (3.10 and 3.1), or there are few major versions and all minor ones are under 30.
bool are_versions(const std::vector<std::string_view>& texts, const Quantities& numbers) {
  constexpr int kMostVersions = 30;
  constexpr std::size_t kMostMajors = 3;
  if (numbers.distinct() > kMostVersions) return false;
  std::set<double> majors, tens, short_ones;
  bool counts = true;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string_view rest = texts[i].substr(std::min(texts[i].find('.'), texts[i].size() - 1) + 1);
    const std::string_view minor = rest.substr(0, rest.find_first_not_of("0123456789"));
    majors.insert(std::floor(numbers.numbers[i]));
    if (minor == "10" || minor == "20") tens.insert(numbers.numbers[i]);
    if (minor.size() == 1) short_ones.insert(numbers.numbers[i]);
    counts = counts && (minor.size() < 2 || (minor.size() == 2 && minor >= "10" && minor < "30"));
  }
  return std::ranges::any_of(tens, [&](double number) { return short_ones.contains(number); }) ||
         (!tens.empty() && counts && majors.size() <= kMostMajors && numbers.after.empty());
}

/// Matches "zip code", but not "lines of code".
bool is_label_header(std::string_view header) {
  const std::vector<std::string_view> words = words_in(header);
  return !words.empty() && std::ranges::count(words, "of") == 0 &&
         is_among(words.back(), {"version", "ver", "release", "revision", "firmware", "code", "zip",
                                 "zipcode", "postcode", "isbn", "sku"});
}

bool has_word(std::string_view header, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_in(header), [&](std::string_view word) { return is_among(word, words); });
}

/// Matches "hotel name", but not "owner name".
bool is_name_header(std::string_view header) {
  return (has_word(header, {"name", "names", "title", "nom", "nombre", "nome", "naam"}) ||
          header.ends_with("name")) &&
         !has_word(header, {"owner", "author", "brand", "surname", "contact", "manager", "host", "chef",
                            "street", "city", "town", "file", "filename", "job", "username"});
}

bool is_detail_header(std::string_view header) {
  return has_word(
      header, {"address", "street", "url", "website", "link", "email", "description", "notes", "comment"});
}

/// Matches the headers of numbers that users do not compare, such as IDs and phone numbers.
bool is_id_header(std::string_view header) {
  return is_label_header(header) ||
         has_word(header, {"id", "phone", "telephone", "tel", "mobile", "fax", "lat", "latitude", "lon",
                           "lng", "longitude", "ref", "serial", "barcode", "ean"}) ||
         header.ends_with("number") || header.ends_with(" no") || header.ends_with(" no.");
}

/// "long" counts as a longitude only if the table also has a latitude column.
bool is_coordinate_header(std::string_view header, const std::vector<std::string>& all) {
  const auto is_beside = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(all, [&](const std::string& other) { return has_word(other, words); });
  };
  return (has_word(header, {"long"}) && is_beside({"lat", "latitude"})) ||
         has_word(header, {"easting", "northing", "coord", "coordinate", "geolat", "geolong"});
}

/// Quotes up to three of the cells at `places`, such as `"free", "on request" and 2 more`.
std::string some_cells(const std::vector<std::string_view>& texts, const std::vector<std::size_t>& places) {
  constexpr std::size_t kShown = 3;
  std::vector<std::string_view> own;
  for (const std::size_t place : places) {
    if (own.size() < kShown && std::ranges::count(own, texts[place]) == 0) own.push_back(texts[place]);
  }
  const auto more = std::ranges::count_if(
      places, [&](std::size_t place) { return std::ranges::count(own, texts[place]) == 0; });
  return fmt::format("{:?}{}", fmt::join(own, ", "), more > 0 ? fmt::format(" and {} more", more) : "");
}

}  // namespace

Column::Column(Sheet& sheet, std::size_t place, Holds holds, bool is_searched, const ColumnChoices& choices)
    : ColumnRole{sheet.header.cells[place]},
      index(place),
      rows(static_cast<int>(sheet.rows.size())),
      holds_labels(holds == Holds::kLabels) {
  std::set<std::string> also_missing;
  for (const std::string& word : choices.missing) also_missing.insert(folded(word).value_or(word));
  for (Sheet::Row& row : sheet.rows) {
    std::string& cell = row.cells[index];
    if (is_missing(cell) || (!holds_labels && also_missing.contains(cell))) cell.clear();
  }
  if (!holds_labels && choices.uses(Heuristic::kMissingValues)) guess_missing(sheet);
  const bool takes_odd_cells = choices.uses(Heuristic::kIrregularCells);
  if (takes_odd_cells && holds == Holds::kUnknown) guess_sentinel(sheet);
  is_coordinate_ = takes_odd_cells && is_coordinate_header(header, sheet.header.cells);

  const bool may_hold_numbers = !holds_labels && holds != Holds::kLists;
  if (may_hold_numbers && choices.uses(Heuristic::kMoments)) read_moments(filled_cells(sheet));
  const bool holds_moments = quantities.has_value();
  if (may_hold_numbers && !holds_moments) quantities = Quantities::read(filled_cells(sheet));
  const bool is_mixed = takes_odd_cells && may_hold_numbers && !quantities;
  if (is_mixed) read_mixed_numbers(sheet, holds == Holds::kNumbers);
  const Texts texts = filled_cells(sheet);
  filled = static_cast<int>(texts.size());
  with_letters_ = static_cast<int>(std::ranges::count_if(texts, [](std::string_view cell) {
    return std::ranges::any_of(cell, [](unsigned char byte) { return byte >= 'a'; });
  }));
  if (holds == Holds::kNumbers && !quantities)
    sheet.refuse(
        0,
        fmt::format("{:?} does not hold only numbers of one unit; leave it out of --number-columns", header));
  if (holds == Holds::kUnknown && quantities && !is_mixed && !holds_moments) {
    if (choices.uses(Heuristic::kLabels)) guess_labels(texts, *quantities);
    if (holds_labels || (!choices.uses(Heuristic::kAnyUnit) && !quantities->are_plain(texts)))
      quantities.reset();
  }
  if (quantities) {
    distinct = quantities->distinct();
    // In a comma-separated file, a comma is assumed not to be a decimal separator.
    has_doubtful_mark =
        quantities->doubtful &&
        (sheet.separator != ',' || texts[*quantities->doubtful].find(',') == std::string_view::npos);
  } else {
    merge_full_stops(sheet, texts);
  }
  const bool chosen = holds == Holds::kLists;
  if (!chosen && (holds != Holds::kUnknown || quantities || !choices.uses(Heuristic::kLists))) return;
  if (takes_odd_cells) {
    find_lists_in_any_form(sheet, chosen, is_searched ? kMostRowSets : std::min(few(), kMostRowSets));
    recurs_ = items.empty() && has_recurring_values(sheet);
  } else {
    const Texts cells = filled_cells(sheet);
    find_lists({cells.begin(), cells.end()}, sheet, chosen, std::min(few(), kMostRowSets));
  }
}

Column::Texts Column::filled_cells(const Sheet& sheet) const {
  Texts texts;
  for (const Sheet::Row& row : sheet.rows) {
    if (!row.cells[index].empty()) texts.push_back(row.cells[index]);
  }
  return texts;
}

void Column::read_moments(const Texts& texts) {
  const std::vector<std::string> clocks = clocks_of(texts);
  if (clocks.size() > 1)
    assumptions.push_back(
        fmt::format("{:?} holds text, since the day or the month may come first in {:?}; to compare its "
                    "dates, write them as 2025-12-31",
                    header, texts.front()));
  if (clocks.size() != 1) return;
  Quantities& moments = quantities.emplace(Quantities{.clock = clocks.front()});
  for (const std::string_view text : texts)
    moments.numbers.push_back(seconds_in(text, moments.clock).value_or(0));
}

// Many programs write -1 or -999 for a missing value.
void Column::guess_sentinel(Sheet& sheet) {
  const auto is_sentinel = [](std::string_view cell) {
    return is_among(cell, {"-1", "-1.0", "-1.00", "-99", "-999", "-999.0", "-9999", "-9999.0"});
  };
  Texts others = filled_cells(sheet);
  const auto first = std::ranges::find_if(others, is_sentinel);
  if (first == others.end()) return;
  const std::string sentinel(*first);
  std::erase(others, sentinel);
  if (std::ranges::any_of(others, [](std::string_view cell) { return cell.starts_with('-'); })) return;
  // -1 may be real: in a short scale that includes 0, such as floors, or under a header like "temperature".
  const std::set<std::string_view> values(others.begin(), others.end());
  const bool counts_through_zero =
      (values.contains("0") || values.contains("0.0")) && std::ssize(values) <= kMaxUnbinned;
  const bool can_be_negative = has_word(header, {"floor", "level", "storey", "temp", "temperature", "change",
                                                 "delta", "offset", "balance", "sentiment"});
  if (sentinel.starts_with("-1") && Quantities::read(others) && (counts_through_zero || can_be_negative)) {
    assumptions.push_back(
        fmt::format("{0:?} under {1:?} is a number; if it is a missing value, give --missing-values={0}",
                    sentinel, header));
    return;
  }
  assumptions.push_back(fmt::format("{:?} under {:?} is a missing value; if not, give --{}-columns {}",
                                    sentinel, header, Quantities::read(others) ? "number" : "label",
                                    as_flag()));
  for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
    if (std::string& cell = sheet.rows[row].cells[index]; cell == sentinel)
      emptied_.emplace_back(row, std::exchange(cell, ""));
  }
}

void Column::read_mixed_numbers(Sheet& sheet, bool chosen) {
  const Texts texts = filled_cells(sheet);
  const std::optional<MixedQuantities> mixed = MixedQuantities::read(texts, is_money_header(header));
  if (!mixed) return;
  const auto& [numbers, odd, adapted] = *mixed;
  const auto is_code = [&](std::size_t place) {
    return texts[place].size() > 1 && texts[place].find_first_not_of("0123456789") == std::string_view::npos;
  };
  // Several numbers with leading zeros make a column of codes, but a single one is an odd cell.
  if (!chosen && (numbers.follow_word() || is_id_header(header) || is_name_header(header) ||
                  std::ranges::count_if(odd, is_code) > 1))
    return;
  // In a column of few distinct numbers, a recurring word is a real value, like "studio" among bedroom
  // counts.
  constexpr std::size_t kOneIn = 10, kFewestForOne = 5;
  std::set<std::string_view> words;
  for (const std::size_t place : odd) words.insert(texts[place]);
  const bool has_many = numbers.distinct() > kMaxUnbinned;
  const bool are_rare =
      kOneIn * odd.size() <= texts.size() || (odd.size() == 1 && texts.size() >= kFewestForOne);
  if (!chosen && (!are_rare || (!has_many && words.size() < odd.size()))) {
    if (has_many || are_rare)
      assumptions.push_back(
          fmt::format("{:?} holds text, as in {}; to compare its numbers, give --number-columns {}", header,
                      some_cells(texts, odd), as_flag()));
    return;
  }

  quantities = numbers;
  if (!adapted.empty()) {
    // The message quotes whichever cells are rarer: those adapted to the column's unit, or the others.
    std::vector<std::size_t> rare;
    for (std::size_t place = 0; place < texts.size(); ++place) {
      const bool is_adapted = std::ranges::binary_search(adapted, place);
      if (!std::ranges::binary_search(odd, place) &&
          is_adapted == (2 * adapted.size() <= numbers.numbers.size()))
        rare.push_back(place);
    }
    assumptions.push_back(fmt::format(
        "{:?} holds numbers such as {}, {} too; if not, give --label-columns {}", header,
        numbers.name(numbers.numbers.front()), some_cells(texts, rare.empty() ? adapted : rare), as_flag()));
  }
  if (odd.empty()) return;
  odd_assumption_ = fmt::format(
      "{:?} holds numbers, so a search takes {} for a missing value; if not, give --label-columns {}", header,
      some_cells(texts, odd), as_flag());
  assumptions.push_back(odd_assumption_);
  for (std::size_t row = 0, place = 0; row < sheet.rows.size(); ++row) {
    std::string& cell = sheet.rows[row].cells[index];
    if (!cell.empty() && std::ranges::binary_search(odd, place++))
      odd_.emplace_back(row, std::exchange(cell, ""));
  }
}

bool Column::find_lists(const std::set<std::string_view>& cells, const Sheet& sheet, bool chosen,
                        int most_items) {
  if (!chosen && (is_detail_header(header) || !look_like_lists(cells))) return false;
  std::set<std::string> found = items_of(cells);
  if (chosen && found.size() > kMostRowSets)
    sheet.refuse(0, fmt::format("the lists under {:?} hold {} different values, and at most {} can be; leave "
                                "it out of --list-columns",
                                header, found.size(), kMostRowSets));
  if (!chosen && std::ssize(found) > most_items) return false;
  items = std::move(found);
  if (!chosen)
    assumptions.push_back(
        fmt::format("{:?} holds lists of values; if not, give --label-columns {}", header, as_flag()));
  return true;
}

// A column has one list separator. A slash is tried last, so "a/c, wifi" has two items.
void Column::find_lists_in_any_form(Sheet& sheet, bool chosen, int most_items) {
  const auto spelt = [&](const Sheet::Row& row) -> const std::string& {
    return sheet.spelt.at(row.line)[index];
  };
  const auto any_has = [&](std::string_view marks) {
    return std::ranges::any_of(sheet.rows, [&](const Sheet::Row& row) {
      return !row.cells[index].empty() && spelt(row).find_first_of(marks) != std::string::npos;
    });
  };
  const bool is_bracketed = 2 * std::ranges::count_if(filled_cells(sheet), is_bracketed_list) > filled;
  const bool needs_commas = is_bracketed || any_has("\n\r"), has_plain_lists = needs_commas || any_has(",;|");
  for (const std::string_view separator : {"", " / ", "•", "·", " + ", " & ", "/"}) {
    const auto has_it = [&](const Sheet::Row& row) {
      return !row.cells[index].empty() && spelt(row).find(separator) != std::string::npos;
    };
    if (separator.empty() ? !has_plain_lists
                          : std::ranges::none_of(sheet.rows, has_it) || with_letters_ < filled)
      continue;
    std::vector<std::string> cells;
    for (const Sheet::Row& row : sheet.rows) {
      const bool stays = row.cells[index].empty() || (separator.empty() && !needs_commas);
      cells.push_back(stays ? row.cells[index] : with_commas(spelt(row), separator));
    }
    std::set<std::string_view> different(cells.begin(), cells.end());
    different.erase("");
    const bool is_sure =
        chosen || (is_bracketed && !different.empty() && std::ssize(items_of(different)) <= kMostRowSets);
    if (!find_lists(different, sheet, is_sure, most_items)) continue;
    distinct = static_cast<int>(different.size());
    for (std::size_t row = 0; row < cells.size(); ++row) sheet.rows[row].cells[index] = std::move(cells[row]);
    return;
  }
  if (const Texts cells = filled_cells(sheet); chosen)
    find_lists({cells.begin(), cells.end()}, sheet, true, most_items);
}

// Detects columns such as directors or states: many short values, with most rows sharing theirs with another.
bool Column::has_recurring_values(const Sheet& sheet) const {
  constexpr std::size_t kLongest = 40;
  if (with_letters_ < kNearlyAll * filled || distinct > kMostSearchValues || is_detail_header(header) ||
      is_id_header(header) || has_word(header, {"date", "time", "timestamp", "updated", "created"}))
    return false;
  std::map<std::string_view, int> counts;
  std::size_t letters = 0;
  for (const std::string_view cell : filled_cells(sheet)) {
    ++counts[cell];
    letters += cell.size();
  }
  const auto alone = std::ranges::count(counts | std::views::values, 1);
  return 2 * alone < filled && letters <= kLongest * filled;
}

void Column::guess_missing(Sheet& sheet) {
  if (std::ranges::none_of(sheet.rows,
                           [this](const Sheet::Row& row) { return looks_missing(row.cells[index]); }))
    return;
  std::set<std::string> words;
  std::set<std::string_view> others;
  for (const Sheet::Row& row : sheet.rows) {
    const std::string& cell = row.cells[index];
    if (looks_missing(cell)) {
      words.insert(cell);
    } else if (!cell.empty()) {
      others.insert(cell);
    }
  }
  for (const std::string& word : words) {
    if (is_code_among(word, others)) {
      assumptions.push_back(
          fmt::format("{0:?} under {1:?} is a code like the others; if it is a missing value, give "
                      "--missing-values {0:?}",
                      word, header));
      continue;
    }
    assumptions.push_back(
        fmt::format("{:?} under {:?} is a missing value; if it is a code, give --label-columns {}", word,
                    header, as_flag()));
    for (std::size_t row = 0; row < sheet.rows.size(); ++row) {
      if (std::string& cell = sheet.rows[row].cells[index]; cell == word)
        emptied_.emplace_back(row, std::exchange(cell, ""));
    }
  }
}

void Column::guess_labels(const Texts& texts, const Quantities& numbers) {
  const auto assume = [this](bool labels, const std::string& what) {
    holds_labels = labels;
    assumptions.push_back(fmt::format("{:?} holds {}; if not, give --{}-columns {}", header, what,
                                      labels ? "number" : "label", as_flag()));
  };
  if (!numbers.before.empty() && !numbers.follow_word()) return;  // amounts of money are never labels
  if (are_versions(texts, numbers)) return assume(true, "labels, so that 3.1 and 3.10 would differ");

  std::map<double, std::string_view> spellings;
  std::string merged;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string_view first = spellings.try_emplace(numbers.numbers[i], texts[i]).first->second;
    if (first != texts[i]) merged = fmt::format("numbers, so that {} is {}", texts[i], first);
  }
  // Up to kMaxUnbinned values are not binned, so numbers and labels differ only if two spellings merge.
  const bool many = std::ssize(spellings) > kMaxUnbinned;
  if (!many && merged.empty()) return;
  if (numbers.after.empty() && is_label_header(header)) return assume(true, "labels, as its header suggests");
  if (numbers.follow_word() && many) {
    const bool labels = std::ssize(spellings) <= few();
    return assume(labels, fmt::format("{}, such as {:?}", labels ? "labels" : "numbers", texts.front()));
  }
  if (!merged.empty()) assume(false, merged);
}

// Replaces "hotel." with "hotel" if the column has both.
void Column::merge_full_stops(Sheet& sheet, const Texts& texts) {
  std::unordered_set<std::string> values(texts.size());
  for (const std::string_view text : texts) values.emplace(text);
  for (Sheet::Row& row : sheet.rows) {
    std::string& cell = row.cells[index];
    if (!cell.ends_with('.') || !values.contains(cell.substr(0, cell.size() - 1))) continue;
    values.erase(cell);
    cell.pop_back();
  }
  distinct = static_cast<int>(values.size());
}

void Column::take_as_names(Sheet& sheet) {
  for (const auto& [row, text] : emptied_) sheet.rows[row].cells[index] = text;
  keep_odd_cells(sheet);
  assumptions.clear();
}

void Column::keep_odd_cells(Sheet& sheet) {
  for (const auto& [row, text] : odd_) sheet.rows[row].cells[index] = text;
  std::erase(assumptions, odd_assumption_);
}

std::string Column::as_flag() const {
  std::string name = header;
  std::ranges::replace_if(
      name, [](char letter) { return letter == ' ' || letter == ','; }, '_');
  if (name.starts_with('-')) name.front() = '_';
  if (name.find_first_of("()[]{}&;<>|*?$#!~`'\"\\") == std::string::npos) return name;
  std::string quoted = "'";
  for (const char letter : name) quoted += letter == '\'' ? R"('\'')" : std::string(1, letter);
  return quoted + '\'';
}

bool Column::numbers_the_rows() const {
  if (!quantities || distinct < rows || !quantities->before.empty() || !quantities->after.empty())
    return false;
  const auto [low, high] = std::ranges::minmax(quantities->numbers);
  return (low == 0 || low == 1) && high == low + rows - 1 &&
         std::ranges::all_of(quantities->numbers, [](double number) { return number == std::floor(number); });
}

Column::Merit Column::merit_as_names(const ColumnChoices& choices) const {
  const bool numbered = quantities && quantities->follow_word();  // such as "room 12"
  if ((quantities && !numbered) || 2 * with_letters_ <= filled || filled < kWellFilled * rows)
    return Merit::kNone;
  const bool differ = distinct >= kNearlyAll * filled;
  if (!choices.uses(Heuristic::kRepeatedNames)) return differ ? Merit::kDistinct : Merit::kNone;
  if (is_detail_header(header) && !is_name_header(header)) return differ ? Merit::kDetail : Merit::kNone;
  const bool mostly_differ = 4 * distinct >= 3 * filled;
  if (is_name_header(header) && 2 * distinct > filled)
    return mostly_differ ? Merit::kHeaded : Merit::kMostlyDistinct;
  if (!differ) return mostly_differ && !numbered ? Merit::kMostlyDistinct : Merit::kNone;
  return numbered && index > 0 ? Merit::kNumbered : Merit::kDistinct;
}

int Column::few() const { return std::min(filled / 2, static_cast<int>(3 * std::sqrt(filled))); }

std::optional<std::string> Column::unsearchable(const ColumnChoices& choices) const {
  if (filled < kWellFilled * rows) return fmt::format("only {}% filled", 100 * filled / rows);
  if (distinct == 1) return "only one value";
  if (items.size() > 1) return std::nullopt;
  if (quantities && distinct > kMaxUnbinned) {
    const std::map<double, std::string> ranges = quantities->names();
    if (choices.uses(Heuristic::kExactNumbers) && !is_id_header(header) && !is_coordinate_ &&
        (quantities->clock.empty() || !has_word(header, {"timestamp", "updated", "created", "modified"})) &&
        !quantities->follow_word() && !has_doubtful_mark && ranges.begin()->second != ranges.rbegin()->second)
      return std::nullopt;
    return fmt::format("{} different numbers", fmt::group_digits(distinct));
  }
  if (distinct > few() && !recurs_)
    return fmt::format("{} values, where up to {} count as few", fmt::group_digits(distinct), few());
  return std::nullopt;
}

}  // namespace acerlab::assistant
