// The one form in which a domain holds text, so that what reads alike compares equal.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace acerlab::sim {

/// Case-folded and in Unicode's form NFKC, with plain dashes and apostrophes, single spaces between words,
/// and no control or invisible characters. Nothing if the text is not UTF-8.
std::optional<std::string> folded(std::string_view text);

}  // namespace acerlab::sim
