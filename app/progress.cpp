#include "app/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>

namespace acerlab::app {
namespace {

constexpr int kBarWidth = 40;

// A run is worth more than its progress lines, so a write that fails is let pass.
void say(const std::string& text) { std::fputs(text.c_str(), stderr); }

}  // namespace

void announce(std::string_view label, std::string_view text) { say(fmt::format("{:9}{}\n", label, text)); }

Progress::Progress(int first, int total)
    : first_(first), total_(total), terminal_(isatty(STDERR_FILENO) == 1) {
  say("\n  dialogues   success   reward    turns   seconds\n");
}

Progress::~Progress() { std::fprintf(stderr, "%s\n", erase()); }

int Progress::stride() const { return terminal_ ? std::max(total_ / 100, 1) : total_; }

void Progress::advance(int dialogues) const {
  if (!terminal_ || dialogues == first_) return;
  const double done = static_cast<double>(dialogues) / total_;
  const int filled = static_cast<int>(done * kBarWidth);
  const double seconds_left = stopwatch_.seconds() / (dialogues - first_) * (total_ - dialogues);
  say(fmt::format("{}  {:━<{}}{:·<{}} {:3.0f}%  {:.0f} s left", erase(), "", filled, "", kBarWidth - filled,
                  100 * done, seconds_left));
}

void Progress::snapshot(int dialogues, const sim::Score& score) const {
  say(fmt::format("{}  {:9}   {:6.1f}%   {:6.2f}   {:6.2f}   {:7.1f}\n", erase(), dialogues,
                  100 * score.success, score.reward, score.turns, stopwatch_.seconds()));
}

const char* Progress::erase() const { return terminal_ ? "\r\x1b[K" : ""; }

}  // namespace acerlab::app
