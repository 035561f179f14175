#include "app/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>
#include <string>
#include <utility>

#include "app/signals.h"

namespace acerlab::app {
namespace {

constexpr int kBarWidth = 40;

thread_local Audience* audience = nullptr;

// A run is worth more than its progress lines, so a write that fails is let pass.
void say(const std::string& text) {
  if (audience != nullptr) return audience->say(text);
  std::fputs(text.c_str(), stderr);
}

}  // namespace

Audience::Audience() : outer_(std::exchange(audience, this)) {}

Audience::~Audience() { audience = outer_; }

void announce(std::string_view label, std::string_view text) { say(fmt::format("{:9}{}\n", label, text)); }

void announce(std::string_view label, const std::vector<std::string>& lines) {
  for (const std::string& line : lines) announce(std::exchange(label, ""), line);
}

void listen_for_stop() {
  if (audience == nullptr) note_stop_signals();
}

bool stop_wanted() { return audience != nullptr ? audience->wants_stop() : stop_signalled(); }

bool stops_at_snapshots() { return audience != nullptr && audience->judges_snapshots(); }

Progress::Progress(double first, double total, std::string_view heading)
    : first_(first),
      total_(total),
      terminal_(audience != nullptr ? audience->is_terminal() : isatty(STDERR_FILENO) == 1) {
  if (!heading.empty()) say(fmt::format("\n  {}\n", heading));
}

Progress::~Progress() { say(std::string(erase()) + '\n'); }

void Progress::advance(double done) const {
  if (!terminal_ || done == first_) return;
  const int filled = static_cast<int>(done / total_ * kBarWidth);
  say(fmt::format("{}  {:━<{}}{:·<{}} {:3.0f}%  {} left", erase(), "", filled, "", kBarWidth - filled,
                  100 * done / total_, time_left(done)));
}

void Progress::line(std::string_view text) const { say(fmt::format("{}  {}\n", erase(), text)); }

std::string Progress::snapshot_heading(std::string_view units) {
  return fmt::format("{:>9}   success   reward    turns   seconds", units);
}

void Progress::snapshot(int dialogues, const Scores& scores) const {
  const sim::Score score = mean(scores);
  line(fmt::format("{:9}   {:6.1f}%   {:6.2f}   {:6.2f}   {:7.1f}", dialogues, 100 * score.success,
                   score.reward, score.turns, stopwatch_.seconds()));
  if (audience != nullptr) audience->snapshot(dialogues, scores);
}

std::string Progress::time_left(double done) const {
  const double seconds = done < total_ ? stopwatch_.seconds() / (done - first_) * (total_ - done) : 0;
  return seconds < 120 ? fmt::format("{:.0f} s", seconds) : fmt::format("{:.0f} min", seconds / 60);
}

const char* Progress::erase() const { return terminal_ ? "\r\x1b[K" : ""; }

}  // namespace acerlab::app
