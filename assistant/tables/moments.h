// Reads times of day and dates as seconds, so that they can be ordered like other numbers. A column's *clock*
// is the format of its cells, as strptime takes it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace acerlab::assistant {

/// Returns the clocks that can read every text. There are two if the day and the month could be either way
/// round.
std::vector<std::string> clocks_of(const std::vector<std::string_view>& texts);

/// Reads a moment of the clock's kind, which is a time of day or else a date. It may be in any format, but
/// one whose day and month could be confused must be the clock's own.
std::optional<double> seconds_in(std::string_view text, const std::string& clock);

/// Formats a moment as in ISO 8601, without the parts that are zero.
std::string moment_text(double seconds, const std::string& clock);

}  // namespace acerlab::assistant
