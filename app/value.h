// What a user wrote for a flag or a key, and the numbers and choices that it stands for.
#pragma once

#include <cstddef>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::app {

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

/// Whatever cannot be read throws an InputError that names the origin, the text and what would do.
struct Value {
  std::string origin;  ///< such as "--env" or "run.toml:3: env"
  std::string text;

  /// T is int, std::int64_t, float or double.
  template <class T>
  T number(const Range& range) const;
  /// The index of the text among `names`, whatever its case.
  std::size_t choice(const std::vector<std::string>& names) const;
  /// Of a switch.
  bool is_on() const { return choice({"true", "false"}) == 0; }
  /// The parts between commas.
  std::vector<Value> items() const;

  [[noreturn]] void refuse(std::string_view wanted) const;
};

/// Trimmed, in lower case, and with dashes for underscores: the form in which names are compared.
std::string canonical(std::string_view name);

/// The name that `word` most likely misspells, or nothing if none is close.
std::string nearest(std::string_view word, const std::vector<std::string>& names);

/// Such as "a, b or c".
std::string alternatives(const std::vector<std::string>& names);

/// Such as "1 seed" or "4,000 dialogues".
std::string counted(std::size_t count, std::string_view noun);

/// With U+FFFD for each byte that is not UTF-8, as in a file's name.
std::string valid_utf8(const std::string& bytes);

/// A path as it must be typed in a command.
std::string shell_word(std::string_view path);

}  // namespace acerlab::app
