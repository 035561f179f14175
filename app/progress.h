// What a command says while it works, and to whom.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "app/scores.h"

namespace acerlab::app {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// While one lives, the commands that its thread runs report to it. Otherwise they write to standard error.
class Audience {
 public:
  Audience();
  Audience(const Audience&) = delete;
  Audience& operator=(const Audience&) = delete;
  virtual ~Audience();

  virtual void say(const std::string& text) noexcept = 0;
  /// Whether a line can be drawn over.
  virtual bool is_terminal() const = 0;
  virtual void snapshot(int dialogues, const Scores& scores) = 0;
  /// Is asked after each snapshot, and about twice a second. A run that is to stop leaves checkpoints.
  virtual bool wants_stop() = 0;

 private:
  Audience* outer_;
};

/// A line of the heading that a command starts with.
void announce(std::string_view label, std::string_view text);

/// A line a snapshot and, on a terminal, a bar below them.
class Progress {
 public:
  /// Of a run of `total` dialogues that goes on from `first`. The heading calls them `units`.
  Progress(int first, int total, std::string_view units);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Leaves no bar behind, so that a summary or an error starts on a clean line.
  ~Progress();

  /// How many more may pass before `advance` has something new to show, or the audience is to be asked.
  int stride(int dialogues) const;
  void advance(int dialogues) const;
  void snapshot(int dialogues, const Scores& scores) const;
  static bool interrupted();

 private:
  const char* erase() const;

  int first_, total_;
  bool terminal_;
  Stopwatch stopwatch_;
};

}  // namespace acerlab::app
