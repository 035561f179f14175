// The value of a setting, as a C++ program, Python, a TOML file or a flag gives it.
#pragma once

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

/// The numbers that a setting takes. NaN and infinity are never among them.
struct Range {
  double low = 0;
  double high = std::numeric_limits<double>::infinity();
  bool open = false;  ///< whether `low` itself is left out

  /// Such as "from 0 to 1" or "above 0".
  std::string text() const;
};

inline constexpr Range kPositive{.open = true};
inline constexpr Range kNotNegative{};
inline constexpr Range kFraction{.high = 1};
inline constexpr Range kCount{.low = 1};

/// By its shortest decimal, so that 197 in 200 is 0.985 and not 0.98500001.
double widen(float number);

/// Whether the text of a Type::kCountOrPath is a number.
bool is_count(const std::string& text);

/// A switch, a number, some text, or a list of those. The empty list stands for a setting that is not set.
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

  /// Reads a flag's text. What is not of that type stays text, for the readers below to refuse.
  static Value parse(const std::string& text, Type type, bool list = false);
  /// The same value with an origin.
  Value from(std::string place) const;

  // Whatever these cannot read is an InputError that names the origin, the value and what would do.
  /// T is int, std::int64_t, float or double.
  template <class T>
  T number(const Range& range) const;
  /// The index of the text among `names`, whatever its case.
  std::size_t choice(const std::vector<std::string>& names) const;
  bool is_on() const { return choice({"true", "false"}) == 0; }
  [[noreturn]] void refuse(std::string_view wanted) const;

  /// Those of a list, or itself alone. An empty list has itself as its one item, which no reader takes.
  std::vector<Value> items() const;
  bool is_set() const;
  /// A real number always has a point or an exponent, and reads back to the same bits. Commas join a list.
  std::string text() const;

  std::variant<std::vector<Value>, bool, std::int64_t, double, std::string> data;
  std::string origin;  ///< what messages call it, such as "--env" or "run.toml:3: env"

 private:
  std::string typed_;  // the text that `parse` was given, for messages
};

/// Values by the names of their settings, such as "learning-rate". docs/settings.md lists them.
using Settings = std::map<std::string, Value>;

/// Whether a switch was given, and is on.
inline bool is_on(const Settings& given, const std::string& name) {
  return given.contains(name) && given.at(name).is_on();
}

/// The number given, or `fallback` if there is none.
template <class T>
T number_or(const Settings& given, const std::string& name, const Range& range, T fallback) {
  return given.contains(name) ? given.at(name).number<T>(range) : fallback;
}

}  // namespace acerlab::lab
