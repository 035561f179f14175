// String helpers for matching the names that users type and for wording messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::lab {

/// Normalises a name for comparison: trims it, lowercases it and replaces underscores with dashes.
std::string canonical(std::string_view name);

/// Returns the name that `word` most likely misspells, or "" if none is close.
std::string nearest(std::string_view word, const std::vector<std::string>& names);

/// Joins the names as in "a, b or c".
std::string alternatives(const std::vector<std::string>& names);

/// Formats a count with its noun, such as "1 seed" or "4,000 steps".
std::string counted(std::size_t count, std::string_view noun);

/// Formats a count of environment steps, or returns "" if it is unknown (NaN).
std::string steps_text(double steps);

/// Replaces invalid UTF-8, which a file name may contain, with U+FFFD.
std::string valid_utf8(const std::string& bytes);

/// Quotes a path for the shell if it needs quoting.
std::string shell_word(std::string_view path);

}  // namespace acerlab::lab
