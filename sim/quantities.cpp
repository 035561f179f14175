#include "sim/quantities.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <set>

namespace acerlab::sim {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr std::array<std::string_view, 6> kCurrencies{"$", "€", "£", "¥", "₹", "₩"};

bool all_digits(std::string_view text) { return text.find_first_not_of(kDigits) == std::string_view::npos; }

/// Digits, perhaps in groups of three, then perhaps `point` and more digits, then perhaps e+03.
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
  for (whole.remove_prefix(digits.size()); !whole.empty(); whole.remove_prefix(4)) {
    if (whole.size() < 4 || marks.find(whole.front()) == std::string_view::npos) return std::nullopt;
    digits += whole.substr(1, 3);
  }
  if (digits.size() > kExactDigits || !all_digits(digits) || !all_digits(fraction)) return std::nullopt;

  const std::string plain = fmt::format("0{}.{}{}", digits, fraction, exponent);
  double number = 0;
  const char* const end = plain.data() + plain.size();
  const auto [stop, error] = std::from_chars(plain.data(), end, number);
  return error == std::errc() && stop == end ? std::optional(number) : std::nullopt;
}

std::optional<Quantities> read_with(char point, const std::vector<std::string_view>& texts) {
  Quantities result;
  for (std::string_view text : texts) {
    const auto take = [&text](std::string_view start) {
      if (!text.starts_with(start)) return false;
      text.remove_prefix(start.size());
      return true;
    };
    bool negative = take("-");
    const auto* const currency = std::ranges::find_if(kCurrencies, take);
    const std::string_view before = currency == kCurrencies.end() ? "" : *currency;
    take(" ");
    negative = negative || take("-");

    const std::size_t length = text.find_last_of(kDigits) + 1;
    const std::optional<double> number = unsigned_number(text.substr(0, length), point);
    if (length == 0 || !number) return std::nullopt;
    if (result.numbers.empty()) {
      result.before = before;
      result.after = text.substr(length);
    }
    if (result.before != before || result.after != text.substr(length)) return std::nullopt;
    result.numbers.push_back(negative ? 0 - *number : *number);
  }
  return result;
}

}  // namespace

std::optional<Quantities> Quantities::read(const std::vector<std::string_view>& texts) {
  std::optional<Quantities> with_point = read_with('.', texts);
  std::optional<Quantities> with_comma = read_with(',', texts);
  if (!with_point) return with_comma;
  if (with_comma && with_comma->numbers != with_point->numbers) {
    with_point->doubtful =
        std::ranges::mismatch(with_point->numbers, with_comma->numbers).in1 - with_point->numbers.begin();
  }
  return with_point;
}

int Quantities::distinct() const { return static_cast<int>(std::set(numbers.begin(), numbers.end()).size()); }

std::map<double, std::string> Quantities::names() const {
  std::vector<double> sorted = numbers;
  std::ranges::sort(sorted);
  const bool cut = distinct() > kMostUncut;
  std::map<double, std::string> names;
  int ranges_left = kRanges;
  for (auto first = sorted.begin(); first != sorted.end();) {
    const double low = *first;
    const double high = cut ? first[(sorted.end() - first - 1) / ranges_left--] : low;
    const std::string name = low == high ? fmt::format("{}{}{}", before, low, after)
                                         : fmt::format("{0}{1} to {0}{2}{3}", before, low, high, after);
    for (; first != sorted.end() && *first <= high; ++first) names.try_emplace(*first, name);
  }
  return names;
}

}  // namespace acerlab::sim
