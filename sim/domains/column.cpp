#include "sim/domains/column.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <unordered_set>

#include "sim/domains/lists.h"
#include "sim/domains/missing.h"
#include "sim/domains/text.h"
#include "sim/rules/tables.h"

namespace acerlab::sim {
namespace {

constexpr double kWellFilled = 0.8;

/// As 3.9 and 3.10 are, of which one would lose its zero as a decimal. Either another has its value, or there
/// are few majors, and all the minors could be counts.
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

/// "zip code" does, but not "lines of code".
bool heads_labels(std::string_view header) {
  const std::vector<std::string_view> words = words_in(header);
  return !words.empty() && std::ranges::count(words, "of") == 0 &&
         is_among(words.back(), {"version", "ver", "release", "revision", "firmware", "code", "zip",
                                 "zipcode", "postcode", "isbn", "sku"});
}

bool has_word(std::string_view header, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words_in(header), [&](std::string_view word) { return is_among(word, words); });
}

/// "hotel name" does, but not "owner name".
bool heads_names(std::string_view header) {
  return (has_word(header, {"name", "names", "title", "nom", "nombre", "nome", "naam"}) ||
          header.ends_with("name")) &&
         !has_word(header, {"owner", "author", "brand", "surname", "contact", "manager", "host", "chef",
                            "street", "city", "town", "file", "filename", "job", "username"});
}

bool heads_details(std::string_view header) {
  return has_word(
      header, {"address", "street", "url", "website", "link", "email", "description", "notes", "comment"});
}

/// Numbers that nobody compares.
bool heads_identifiers(std::string_view header) {
  return heads_labels(header) ||
         has_word(header, {"id", "phone", "telephone", "tel", "mobile", "fax", "lat", "latitude", "lon",
                           "lng", "longitude", "ref", "serial", "barcode", "ean"}) ||
         header.ends_with("number") || header.ends_with(" no") || header.ends_with(" no.");
}

}  // namespace

Column::Column(Sheet& sheet, std::size_t place, Holds holds, const ColumnChoices& choices)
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
  if (!holds_labels && choices.rules > 1) guess_missing(sheet);

  Texts texts;
  for (const Sheet::Row& row : sheet.rows) {
    const std::string& cell = row.cells[index];
    if (!cell.empty()) texts.push_back(cell);
    with_letters_ += std::ranges::any_of(cell, [](unsigned char byte) { return byte >= 'a'; }) ? 1 : 0;
  }
  filled = static_cast<int>(texts.size());
  if (!holds_labels && holds != Holds::kLists) quantities = Quantities::read(texts);
  if (holds == Holds::kNumbers && !quantities)
    sheet.refuse(
        0,
        fmt::format("{:?} does not hold only numbers of one unit; leave it out of --number-columns", header));
  if (holds == Holds::kUnknown && quantities) {
    if (choices.rules > 1) guess_labels(texts, *quantities);
    if (holds_labels || (choices.rules == 1 && !quantities->fit_first_rules(texts))) quantities.reset();
  }
  if (quantities) {
    distinct = quantities->distinct();
    // Where commas separate cells, they do not mark decimals.
    has_doubtful_mark =
        quantities->doubtful &&
        (sheet.separator != ',' || texts[*quantities->doubtful].find(',') == std::string_view::npos);
  } else {
    merge_full_stops(sheet, texts);
  }
  if (holds == Holds::kLists || (holds == Holds::kUnknown && !quantities && choices.rules >= kRulesForPeople))
    find_lists(sheet, holds == Holds::kLists);
}

void Column::find_lists(const Sheet& sheet, bool chosen) {
  std::set<std::string_view> cells;
  for (const Sheet::Row& row : sheet.rows) cells.insert(row.cells[index]);
  cells.erase("");
  if (!chosen && (heads_details(header) || !look_like_lists(cells))) return;
  std::set<std::string> found = items_of(cells);
  if (chosen && found.size() > kMostRowSets)
    sheet.refuse(0, fmt::format("the lists under {:?} hold {} different values, and at most {} can be; leave "
                                "it out of --list-columns",
                                header, found.size(), kMostRowSets));
  if (!chosen && std::ssize(found) > std::min(few(), kMostRowSets)) return;
  items = std::move(found);
  if (!chosen)
    assumptions.push_back(
        fmt::format("{:?} holds lists of values; if not, give --label-columns {}", header, as_flag()));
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
  if (!numbers.before.empty() && !numbers.follow_word()) return;  // money
  if (are_versions(texts, numbers)) return assume(true, "labels, so that 3.1 and 3.10 would differ");

  std::map<double, std::string_view> spellings;
  std::string merged;
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::string_view first = spellings.try_emplace(numbers.numbers[i], texts[i]).first->second;
    if (first != texts[i]) merged = fmt::format("numbers, so that {} is {}", texts[i], first);
  }
  // Up to kMostUncut, numbers and labels give the same values, unless some merge.
  const bool many = std::ssize(spellings) > kMostUncut;
  if (!many && merged.empty()) return;
  if (numbers.after.empty() && heads_labels(header)) return assume(true, "labels, as its header suggests");
  if (numbers.follow_word() && many) {
    const bool labels = std::ssize(spellings) <= few();
    return assume(labels, fmt::format("{}, such as {:?}", labels ? "labels" : "numbers", texts.front()));
  }
  if (!merged.empty()) assume(false, merged);
}

// "hotel." is "hotel", where the column has both.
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
  assumptions.clear();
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

Column::Merit Column::merit_as_names(int rules) const {
  const bool numbered = quantities && quantities->follow_word();  // as "room 12" is
  if ((quantities && !numbered) || 2 * with_letters_ <= filled || filled < kWellFilled * rows)
    return Merit::kNone;
  const bool differ = distinct >= kNearlyAll * filled;
  if (rules == 1) return differ ? Merit::kDistinct : Merit::kNone;
  if (heads_details(header) && !heads_names(header)) return differ ? Merit::kDetail : Merit::kNone;
  const bool mostly_differ = 4 * distinct >= 3 * filled;
  if (heads_names(header) && 2 * distinct > filled)
    return mostly_differ ? Merit::kHeaded : Merit::kMostlyDistinct;
  if (!differ) return mostly_differ && !numbered ? Merit::kMostlyDistinct : Merit::kNone;
  return numbered && index > 0 ? Merit::kNumbered : Merit::kDistinct;
}

int Column::few() const { return std::min(filled / 2, static_cast<int>(3 * std::sqrt(filled))); }

std::optional<std::string> Column::unsearchable(int rules) const {
  if (filled < kWellFilled * rows) return fmt::format("only {}% filled", 100 * filled / rows);
  if (distinct == 1) return "only one value";
  if (items.size() > 1) return std::nullopt;
  if (quantities && distinct > kMostUncut) {
    const std::map<double, std::string> ranges = quantities->names();
    if (rules >= kRulesForPeople && !heads_identifiers(header) && !quantities->follow_word() &&
        !has_doubtful_mark && ranges.begin()->second != ranges.rbegin()->second)
      return std::nullopt;
    return fmt::format("{} different numbers", fmt::group_digits(distinct));
  }
  if (distinct > few())
    return fmt::format("{} values, where up to {} count as few", fmt::group_digits(distinct), few());
  return std::nullopt;
}

}  // namespace acerlab::sim
