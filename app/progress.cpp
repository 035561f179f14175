#include "app/progress.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

namespace acerlab::app {
namespace {

constexpr int kBarWidth = 40;
constexpr double kSecondsBetweenQuestions = 0.5;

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

Progress::Progress(int first, int total, std::string_view units)
    : first_(first),
      total_(total),
      terminal_(audience != nullptr ? audience->is_terminal() : isatty(STDERR_FILENO) == 1) {
  say(fmt::format("\n  {:>9}   success   reward    turns   seconds\n", units));
}

Progress::~Progress() { say(std::string(erase()) + '\n'); }

int Progress::stride(int dialogues) const {
  const int shown = terminal_ ? std::max(total_ / 100, 1) : total_;
  if (audience == nullptr) return shown;
  // The first steps have small batches, so their pace is trusted only as far again.
  const double played = dialogues - first_;
  const double due =
      played * (kSecondsBetweenQuestions / std::max(stopwatch_.seconds(), kSecondsBetweenQuestions));
  return std::clamp(static_cast<int>(due), 1, shown);
}

bool Progress::interrupted() { return audience != nullptr && audience->wants_stop(); }

void Progress::advance(int dialogues) const {
  if (!terminal_ || dialogues == first_) return;
  const double done = static_cast<double>(dialogues) / total_;
  const int filled = static_cast<int>(done * kBarWidth);
  const double seconds_left = stopwatch_.seconds() / (dialogues - first_) * (total_ - dialogues);
  say(fmt::format("{}  {:━<{}}{:·<{}} {:3.0f}%  {:.0f} s left", erase(), "", filled, "", kBarWidth - filled,
                  100 * done, seconds_left));
}

void Progress::snapshot(int dialogues, const Scores& scores) const {
  const sim::Score score = mean(scores);
  say(fmt::format("{}  {:9}   {:6.1f}%   {:6.2f}   {:6.2f}   {:7.1f}\n", erase(), dialogues,
                  100 * score.success, score.reward, score.turns, stopwatch_.seconds()));
  if (audience != nullptr) audience->snapshot(dialogues, scores);
}

const char* Progress::erase() const { return terminal_ ? "\r\x1b[K" : ""; }

}  // namespace acerlab::app
