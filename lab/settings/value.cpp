#include "lab/settings/value.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "engine/error.h"

namespace acerlab::lab {
namespace {

template <class T>
std::optional<T> read_number(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  T number{};
  const auto [stop, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && stop == text.end() ? std::optional(number) : std::nullopt;
}

/// Converts to T, or returns nullopt if it does not fit. Going through decimal text inverts `widen` exactly.
template <class T, class From>
std::optional<T> narrow(From number) {
  if constexpr (std::is_integral_v<T> && std::is_integral_v<From>) {
    return std::in_range<T>(number) ? std::optional(static_cast<T>(number)) : std::nullopt;
  } else {
    return read_number<T>(fmt::to_string(number));
  }
}

}  // namespace

std::string Range::text() const {
  if (open && std::isfinite(high)) return fmt::format("above {}, up to {}", low, high);
  if (std::isfinite(high)) return fmt::format("from {} to {}", low, high);
  return open ? fmt::format("above {}", low) : fmt::format("from {} up", low);
}

double widen(float number) { return *read_number<double>(fmt::to_string(number)); }

bool is_count(const std::string& text) {
  return text.find_first_not_of("0123456789+-., ") == std::string::npos;
}

Value Value::parse(const std::string& text, Type type, bool list) {
  if (list && text.find(',') != std::string::npos) {
    std::vector<Value> items;
    for (std::size_t begin = 0, end = 0; end != std::string::npos; begin = end + 1) {
      end = text.find(',', begin);
      items.push_back(parse(text.substr(begin, end - begin), type));
    }
    return items;
  }
  Value value = text;
  const auto whole = read_number<std::int64_t>(canonical(text));
  const auto real = read_number<double>(canonical(text));
  if (type == Type::kReal && real) value = *real;
  if ((type == Type::kInteger || type == Type::kCountOrPath) && whole) value = *whole;
  value.typed_ = text;
  return value;
}

Value Value::from(std::string place) const {
  Value copy = *this;
  copy.origin = std::move(place);
  return copy;
}

template <class T>
T Value::number(const Range& range) const {
  const auto* const whole = std::get_if<std::int64_t>(&data);
  const double* const real = std::is_integral_v<T> ? nullptr : std::get_if<double>(&data);
  const std::optional<T> result = whole != nullptr  ? narrow<T>(*whole)
                                  : real != nullptr ? narrow<T>(*real)
                                                    : std::nullopt;
  const auto value = static_cast<double>(result.value_or(0));
  const bool within = (range.open ? value > range.low : value >= range.low) && value <= range.high;
  if (result && std::isfinite(value) && within) return *result;

  const char* const kind = std::is_integral_v<T> ? "whole " : std::isfinite(value) ? "" : "finite ";
  const bool overflows = !result && (whole != nullptr || real != nullptr);
  refuse(fmt::format("a {}number {}{}", kind, range.text(), overflows ? " that fits 32 bits" : ""));
}

template int Value::number(const Range&) const;
template std::int64_t Value::number(const Range&) const;
template float Value::number(const Range&) const;
template double Value::number(const Range&) const;

std::size_t Value::choice(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, canonical(text()));
  if (found == names.end()) refuse(alternatives(names));
  return found - names.begin();
}

void Value::refuse(std::string_view wanted) const {
  throw InputError("{} cannot be '{}'; give {}", origin, typed_.empty() ? text() : typed_, wanted);
}

std::vector<Value> Value::items() const {
  const auto* const list = std::get_if<std::vector<Value>>(&data);
  if (list == nullptr || list->empty()) return {*this};
  std::vector<Value> items;
  for (const Value& item : *list) items.push_back(item.from(origin));
  return items;
}

bool Value::is_set() const {
  const auto* const list = std::get_if<std::vector<Value>>(&data);
  return list == nullptr || !list->empty();
}

std::string Value::text() const {
  struct Print {
    std::string operator()(bool on) const { return on ? "true" : "false"; }
    std::string operator()(std::int64_t number) const { return std::to_string(number); }
    std::string operator()(const std::string& text) const { return text; }
    std::string operator()(double number) const {
      const std::string text = fmt::to_string(number);
      return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
    }
    std::string operator()(const std::vector<Value>& list) const {
      std::vector<std::string> texts;
      for (const Value& item : list) texts.push_back(item.text());
      return fmt::to_string(fmt::join(texts, ","));
    }
  };
  return std::visit(Print(), data);
}

}  // namespace acerlab::lab
