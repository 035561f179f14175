// What a command says while it works. All of it goes to standard error.
#pragma once

#include <chrono>
#include <string_view>

#include "sim/simulator.h"

namespace acerlab::app {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// A line of the heading that a command starts with.
void announce(std::string_view label, std::string_view text);

/// A line a snapshot and, on a terminal, a bar below them.
class Progress {
 public:
  /// Of a run of `total` dialogues that goes on from `first`.
  Progress(int first, int total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Leaves no bar behind, so that a summary or an error starts on a clean line.
  ~Progress();

  /// How many dialogues may pass before `advance` has something new to show.
  int stride() const;
  void advance(int dialogues) const;
  void snapshot(int dialogues, const sim::Score& score) const;

 private:
  const char* erase() const;

  int first_, total_;
  bool terminal_;
  Stopwatch stopwatch_;
};

}  // namespace acerlab::app
