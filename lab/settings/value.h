// The value of a setting, whether it comes from C++, Python, a TOML file or a command-line flag.
#pragma once

#include <any>
#include <concepts>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "lab/settings/wording.h"

namespace acerlab::lab {

enum class Type { kSwitch, kInteger, kReal, kText, kCountOrPath };

/// The valid range of a numeric setting. NaN and infinity are never valid.
struct Range {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  bool open = false;  ///< whether `low` itself is excluded

  /// Returns the range in words, such as "from 0 to 1" or "above 0".
  std::string text() const;
};

inline constexpr Range kNotNegative{};
inline constexpr Range kCount{.low = 1};

/// Converts through the float's shortest decimal form, so that 0.985F becomes 0.985 and not 0.98500001.
double widen(float number);

/// Returns whether the text of a Type::kCountOrPath setting is a number rather than a path.
bool is_count(const std::string& text);

/// A boolean, a number, a string, or a list of those. The empty list means that the setting is unset.
class Value {
 public:
  // NOLINTBEGIN(google-explicit-constructor): so that settings can be written as {{"seeds", 3}}
  Value() = default;
  Value(bool on) : data(on) {}
  Value(std::integral auto number) : data(static_cast<std::int64_t>(number)) {}
  Value(double number) : data(number) {}
  Value(float number) : data(widen(number)) {}
  Value(const char* text) : data(std::string(text)) {}
  Value(std::string text) : data(std::move(text)) {}
  Value(const std::filesystem::path& path) : data(path.string()) {}
  template <class T>
  Value(const std::optional<T>& value) : Value(value ? Value(*value) : Value()) {}
  template <class T>
  Value(const std::vector<T>& list) : data(std::vector<Value>(list.begin(), list.end())) {}
  template <class T>
  requires(!std::same_as<T, Value>) Value(std::initializer_list<T> list) : Value(std::vector<T>(list)) {}
  // NOLINTEND(google-explicit-constructor)

  /// Parses a flag's text. Text that is not of that type stays a string, which `number` later rejects.
  static Value parse(const std::string& text, Type type, bool list = false);
  /// Returns a copy whose `origin` is `place`.
  Value from(std::string place) const;

  // These accessors throw InputError for an invalid value, naming its origin and what would be valid.
  /// T is int, std::int64_t, float or double.
  template <class T>
  T number(const Range& range) const;
  /// Returns the index of this value's text in `names`, ignoring case.
  std::size_t choice(const std::vector<std::string>& names) const;
  bool is_on() const { return choice({"true", "false"}) == 0; }
  [[noreturn]] void refuse(std::string_view wanted) const;

  /// Returns the items of a list. Any other value, including the empty list, is returned as the only item.
  std::vector<Value> items() const;
  bool is_set() const;
  /// Formats the value. Lists are comma-separated, and reals have a point or an exponent and round-trip.
  std::string text() const;

  std::variant<std::vector<Value>, bool, std::int64_t, double, std::string> data;
  std::string origin;  ///< the value's source for error messages, such as "--env" or "run.toml:3: env"
  /// What the text stands for, if that is more than a file can hold; see `network` in config.h.
  std::any object;

 private:
  std::string typed_;  // the text that `parse` was given, for messages
};

/// Maps setting names, such as "learning-rate", to values. docs/settings.md lists the names.
using Settings = std::map<std::string, Value>;

inline bool is_on(const Settings& given, const std::string& name) {
  return given.contains(name) && given.at(name).is_on();
}

template <class T>
T number_or(const Settings& given, const std::string& name, const Range& range, T fallback) {
  return given.contains(name) ? given.at(name).number<T>(range) : fallback;
}

}  // namespace acerlab::lab
