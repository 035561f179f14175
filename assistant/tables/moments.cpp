#include "assistant/tables/moments.h"

#include <fmt/chrono.h>

#include <algorithm>
#include <array>
#include <ctime>
#include <span>

namespace acerlab::assistant {
namespace {

constexpr std::array kTimes{"%H:%M", "%H:%M:%S", "%I:%M %p", "%I %p"};
constexpr std::array kDates{"%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S", "%Y-%m-%dt%H:%M:%S",
                            "%Y/%m/%d", "%d.%m.%Y",       "%d %b %Y",          "%b %d, %Y"};
constexpr std::array kClocks{"%H:%M", "%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"};

std::optional<double> read(const std::string& text, const char* format) {
  constexpr int kEpochYear = 70, kFirstYear = -900;  // as std::tm counts them, from 1900
  std::tm moment{.tm_mday = 1, .tm_year = kEpochYear};
  const char* const end = strptime(text.c_str(), format, &moment);
  const int day = moment.tm_mday;
  const std::time_t seconds = timegm(&moment);  // which turns 31 April into 1 May
  // strptime also takes the score 2:1 for a time, and the version 1.2.3 for a date.
  const std::size_t colon = text.find(':');
  const bool has_minutes =
      colon == std::string::npos ||
      std::min(text.find_first_not_of("0123456789", colon + 1), text.size()) == colon + 3;
  if (end == nullptr || *end != '\0' || moment.tm_mday != day || moment.tm_year < kFirstYear || !has_minutes)
    return std::nullopt;
  return static_cast<double>(seconds);
}

bool is_time_of_day(const std::string& clock) { return clock == kTimes.front(); }

}  // namespace

std::vector<std::string> clocks_of(const std::vector<std::string_view>& texts) {
  std::vector<std::string> clocks;
  for (const std::string clock : kClocks) {
    const auto fits = [&](std::string_view text) { return seconds_in(text, clock).has_value(); };
    if (!texts.empty() && std::ranges::all_of(texts, fits)) clocks.push_back(clock);
    if (!clocks.empty() && clock.find('/') == std::string::npos) break;
  }
  return clocks;
}

std::optional<double> seconds_in(std::string_view text, const std::string& clock) {
  const std::string own(text);
  std::optional<double> seconds = read(own, clock.c_str());
  for (const char* const format : is_time_of_day(clock) ? std::span<const char* const>(kTimes) : kDates)
    seconds = seconds ? seconds : read(own, format);
  return seconds;
}

std::string moment_text(double seconds, const std::string& clock) {
  const std::tm moment = fmt::gmtime(static_cast<std::time_t>(seconds));
  std::string time =
      moment.tm_sec != 0 ? fmt::format("{:%H:%M:%S}", moment) : fmt::format("{:%H:%M}", moment);
  if (is_time_of_day(clock)) return time;
  return fmt::format("{:%Y-%m-%d}{}", moment, time == "00:00" ? "" : ' ' + time);
}

}  // namespace acerlab::assistant
