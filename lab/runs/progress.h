// Progress output for training. A snapshot is a periodic evaluation of the policies.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "lab/runs/callbacks.h"
#include "lab/settings/task_kind.h"

namespace acerlab::lab {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Formats a duration, such as "40 s" or "12 min".
std::string duration_text(double seconds);

// These format a score for a progress line. Many Gymnasium environments have no notion of success, so for
// them it has no column, and `success_remark` shows it only when it is above zero.
std::string score_heading(const TaskKind& kind);
std::string score_columns(const Score& score, const TaskKind& kind);
std::string success_remark(const Score& score, const TaskKind& kind);

/// Prints progress lines and, on a terminal, a progress bar below them.
class Progress {
 public:
  /// `total` is the amount of work, of which `first` is already done.
  Progress(const Callbacks& callbacks, double first, double total, std::string_view heading);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Erases the bar, so that a summary or an error starts on a clean line.
  ~Progress();

  void advance(double done) const;
  void line(std::string_view text) const;
  void snapshot(const SeedSnapshots& snapshots, const TaskKind& kind) const;
  std::string time_left(double done) const;

 private:
  const char* erase() const;

  const Callbacks& callbacks_;
  double first_, total_;
  Stopwatch stopwatch_;
};

}  // namespace acerlab::lab
