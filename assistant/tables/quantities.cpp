#include "assistant/tables/quantities.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "assistant/tables/moments.h"
#include "assistant/tables/units.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

constexpr std::string_view kDigits = "0123456789";

bool all_digits(std::string_view text) { return text.find_first_not_of(kDigits) == std::string_view::npos; }

/// Parses digits, optionally grouped in threes or Indian style (1,20,000), with an optional fraction after
/// `point` and an optional exponent such as e+03.
std::optional<double> unsigned_number(std::string_view text, char point) {
  constexpr std::size_t kExactDigits = 15;
  const std::string_view marks = point == '.' ? ", '" : ". '";
  const std::string_view exponent = text.substr(std::min({text.find("e+"), text.find("e-"), text.size()}));
  text.remove_suffix(exponent.size());
  std::string_view whole = text.substr(0, text.find(point));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  if (whole.size() > 1 && whole.front() == '0') return std::nullopt;

  std::string digits(whole.substr(0, whole.find_first_of(marks)));
  if (digits.size() < whole.size() && digits.size() > 3) return std::nullopt;
  for (whole.remove_prefix(digits.size()); !whole.empty();) {
    const std::size_t group = whole.size() > 4 && whole[0] == ',' && whole[3] == ',' ? 2 : 3;
    if (whole.size() <= group || marks.find(whole.front()) == std::string_view::npos) return std::nullopt;
    digits += whole.substr(1, group);
    whole.remove_prefix(group + 1);
  }
  if (digits.size() > kExactDigits || !all_digits(digits) || !all_digits(fraction)) return std::nullopt;

  const std::string plain = fmt::format("0{}.{}{}", digits, fraction, exponent);
  double number = 0;
  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

bool is_digit(std::string_view text, std::size_t at) {
  return at < text.size() && text[at] >= '0' && text[at] <= '9';
}

bool has_currency_sign(std::string_view text) {
  while (!text.empty() && Character::first_of(text).category() != "Sc")
    text.remove_prefix(Character::first_of(text).size);
  return !text.empty();
}

std::string_view trimmed(std::string_view text) {
  if (text.starts_with(' ')) text.remove_prefix(1);
  if (text.ends_with(' ')) text.remove_suffix(1);
  return text;
}

/// A text split into its first number and what precedes and follows it.
struct Parts {
  Parts(std::string_view text, char point) : negative(text.starts_with('-')) {
    text.remove_prefix(negative ? 1 : 0);
    const auto take = [&text](std::size_t size) {
      const std::string_view taken = text.substr(0, size);
      text.remove_prefix(taken.size());
      return taken;
    };
    std::size_t start = 0;
    while (start < text.size() && !is_digit(text, start) &&
           !Character::first_of(text.substr(start)).is_fraction())
      ++start;
    // The point of ".5" and the sign of "$-5" belong to the number, but not those of "rs.5" and "a-5".
    const auto ends_in_own = [&](char mark) {
      const std::string_view rest = text.substr(0, start - 1);
      return start > 0 && text[start - 1] == mark &&
             (rest.empty() || rest.ends_with(' ') || has_currency_sign(rest));
    };
    if (ends_in_own(point)) --start;
    if (!negative && ends_in_own('-')) {
      negative = true;
      before = take(start - 1);
      take(1);
    } else {
      before = take(start);
    }
    if (before == " " || has_currency_sign(before)) before = trimmed(before);

    std::size_t end = 0;
    while (is_digit(text, end) ||
           (is_digit(text, end + 1) && std::string_view(".,' ").find(text[end]) != std::string_view::npos))
      ++end;
    if ((text.substr(end, 2) == "e+" || text.substr(end, 2) == "e-") && is_digit(text, end + 2))
      end = text.find_first_not_of(kDigits, end + 2);
    digits = take(end);
    if (const Character next = Character::first_of(trimmed(text)); next.is_fraction())
      fraction = take(next.size + (text.starts_with(' ') ? 1 : 0));
    after = text;
  }

  /// Returns false for codes such as "a1", dates and times.
  bool is_quantity() const {
    const bool is_set_off = !words_in(before).empty() && (before.ends_with(' ') || before.ends_with('.'));
    const std::size_t digit = after.find_first_of(kDigits);
    return digits.size() + fraction.size() > 0 && (before.empty() || is_currency(before) || is_set_off) &&
           (digit == std::string_view::npos || !words_in(after.substr(0, digit)).empty());
  }

  double value_of_fraction() const {
    const std::string ratio = wholly_folded(fraction).value_or("");  // such as "1/10"
    return ratio.empty() ? 0 : std::stod(ratio) / std::stod(ratio.substr(2));
  }

  bool negative;
  std::string_view before, digits, fraction, after;
};

std::optional<Quantities> read_with(char point, const std::vector<std::string_view>& texts) {
  Quantities result;
  for (const std::string_view text : texts) {
    const Parts parts(text, point);
    const std::optional<double> whole = unsigned_number(parts.digits, point);
    if (!parts.is_quantity() || !whole) return std::nullopt;
    if (result.numbers.empty()) {
      result.before = parts.before;
      result.after = parts.after;
    }
    if (trimmed(result.before) != trimmed(parts.before) || trimmed(result.after) != trimmed(parts.after))
      return std::nullopt;
    const double size = *whole + parts.value_of_fraction();
    result.numbers.push_back(parts.negative ? 0 - size : size);
    if (!parts.fraction.empty())
      result.fractions.try_emplace(result.numbers.back(), fmt::format("{}{}{}", parts.negative ? "-" : "",
                                                                      parts.digits, parts.fraction));
  }
  return result;
}

/// Returns the most common prefix and suffix. A known currency or unit wins even if few numbers have it.
Quantities commonest_form(const std::vector<std::optional<Quantities>>& each) {
  std::map<std::pair<std::string_view, std::string_view>, std::pair<int, const Quantities*>> forms;
  for (const std::optional<Quantities>& one : each) {
    if (one) ++forms.try_emplace({trimmed(one->before), trimmed(one->after)}, 0, &*one).first->second.first;
  }
  const auto merit = [](const auto& form) {
    const auto& [before, after] = form.first;
    const bool is_known = is_currency(before) || is_currency(after) || is_unit(after);
    return std::pair(is_known, form.second.first);
  };
  if (forms.empty()) return {};
  const Quantities& best = *std::ranges::max_element(forms, {}, merit)->second.second;
  return {.before = best.before, .after = best.after};
}

/// Converts `one` to the column's unit. Returns nullopt if their units are incompatible.
std::optional<double> in_unit_of(const Quantities& column, const Quantities& one) {
  constexpr int kDigitsKept = 12;  // so that 821 m becomes exactly 0.821 km
  const std::string_view before = trimmed(one.before), after = trimmed(one.after);
  const std::string_view own_before = trimmed(column.before), own_after = trimmed(column.after);
  const double number = one.numbers.front();
  const bool is_bare = before.empty() && after.empty();
  if (is_bare ? !column.follow_word() : before == own_before && after == own_after) return number;
  if (before == own_after && after == own_before) return number;  // "5 €" matches "€5"
  const std::optional<double> factor = before == own_before ? conversion(after, own_after) : std::nullopt;
  if (!factor) return std::nullopt;
  const std::string rounded = fmt::format("{:.{}g}", number * *factor, kDigitsKept);
  double converted = 0;
  std::from_chars(rounded.data(), rounded.data() + rounded.size(), converted);
  return converted;
}

MixedQuantities read_mixed(char point, const std::vector<std::string_view>& texts, bool is_money) {
  std::vector<std::optional<Quantities>> each;
  for (const std::string_view text : texts) each.push_back(read_with(point, {text}));
  MixedQuantities mixed{commonest_form(each)};
  Quantities& column = mixed.quantities;
  const bool can_be_free = is_money || is_currency(column.before) || is_currency(column.after);
  for (std::size_t i = 0; i < texts.size(); ++i) {
    const std::optional<double> number = each[i]                             ? in_unit_of(column, *each[i])
                                         : can_be_free && texts[i] == "free" ? std::optional(0.0)
                                                                             : std::nullopt;
    if (!number) {
      mixed.odd.push_back(i);
      continue;
    }
    column.numbers.push_back(*number);
    if (!each[i] || trimmed(each[i]->before) != trimmed(column.before) ||
        trimmed(each[i]->after) != trimmed(column.after))
      mixed.adapted.push_back(i);
  }
  return mixed;
}

}  // namespace

bool is_currency(std::string_view text) {
  const std::vector<std::string_view> words = words_in(text);
  return has_currency_sign(text) ||
         (words.size() == 1 && !text.ends_with('-') &&
          is_among(words[0], {"aed", "aud", "brl", "cad", "chf", "cny", "czk", "dkk", "eur", "gbp",
                              "hkd", "huf", "inr", "jpy", "krw", "mxn", "nok", "nzd", "pln", "sek",
                              "sgd", "usd", "zar", "fr",  "kr",  "rm",  "rp",  "rs"}));
}

std::optional<MixedQuantities> MixedQuantities::read(const std::vector<std::string_view>& texts,
                                                     bool is_money) {
  MixedQuantities best = read_mixed('.', texts, is_money);
  const MixedQuantities with_comma = read_mixed(',', texts, is_money);
  const std::vector<double>&numbers = best.quantities.numbers, &others = with_comma.quantities.numbers;
  if (with_comma.odd == best.odd && others != numbers)
    best.quantities.doubtful = std::ranges::mismatch(numbers, others).in1 - numbers.begin();
  if (with_comma.odd.size() < best.odd.size()) best = with_comma;
  return !texts.empty() && 2 * best.odd.size() <= texts.size() ? std::optional(best) : std::nullopt;
}

std::optional<Quantities> Quantities::read(const std::vector<std::string_view>& texts) {
  std::optional<Quantities> with_point = read_with('.', texts);
  std::optional<Quantities> with_comma = read_with(',', texts);
  if (!with_point) return with_comma;
  if (with_comma && with_comma->numbers != with_point->numbers)
    with_point->doubtful =
        std::ranges::mismatch(with_point->numbers, with_comma->numbers).in1 - with_point->numbers.begin();
  return with_point;
}

bool Quantities::are_plain(const std::vector<std::string_view>& texts) const {
  const std::set<std::string_view> signs{"", "$", "€", "£", "¥", "₹", "₩"};
  const auto fits = [this](std::string_view text) {
    const std::string_view digits = Parts(text, '.').digits;
    const std::size_t comma = digits.find(',');
    const bool in_pairs = comma != std::string_view::npos && digits.substr(comma).find(',', 1) == 3;
    return !in_pairs && text.substr(text.find_last_of(kDigits) + 1) == after;
  };
  return signs.contains(before) && std::ranges::all_of(texts, fits);
}

bool Quantities::follow_word() const { return !before.empty() && !is_currency(before); }

int Quantities::distinct() const { return static_cast<int>(std::set(numbers.begin(), numbers.end()).size()); }

std::string Quantities::name(double number) const {
  if (!clock.empty()) return moment_text(number, clock);
  return before + (fractions.contains(number) ? fractions.at(number) : fmt::format("{}", number)) + after;
}

std::map<double, std::string> Quantities::names() const {
  std::vector<double> sorted = numbers;
  std::ranges::sort(sorted);
  const bool cut = distinct() > kMaxUnbinned;
  std::map<double, std::string> names;
  int ranges_left = kRanges;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const double low = *first;
    const double high = cut ? first[(sorted.end() - first - 1) / ranges_left--] : low;
    const std::string start = name(low);
    const std::string range =
        low == high ? start : start.substr(0, start.size() - after.size()) + " to " + name(high);
    for (; first != sorted.end() && *first <= high; ++first) names.try_emplace(*first, range);
  }
  return names;
}

}  // namespace acerlab::assistant
