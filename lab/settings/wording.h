// Names as users type them, and phrases for messages.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::lab {

/// Trimmed, in lower case, and with dashes for underscores: the form in which names are compared.
std::string canonical(std::string_view name);

/// The name that `word` most likely misspells, or nothing if none is close.
std::string nearest(std::string_view word, const std::vector<std::string>& names);

/// Such as "a, b or c".
std::string alternatives(const std::vector<std::string>& names);

/// Such as "1 seed" or "4,000 steps".
std::string counted(std::size_t count, std::string_view noun);

/// With U+FFFD for each byte that is not UTF-8, as in a file's name.
std::string valid_utf8(const std::string& bytes);

/// A path as it must be typed in a command.
std::string shell_word(std::string_view path);

}  // namespace acerlab::lab
