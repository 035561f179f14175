// The lines, and the bar, that show how far training has come.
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

/// Such as "40 s" or "12 min".
std::string duration_text(double seconds);

// A score in a line of progress. Many Gymnasium environments have no notion of success, so there it has no
// column, and is only remarked on once there has been some.
std::string score_heading(const TaskKind& kind);
std::string score_columns(const Score& score, const TaskKind& kind);
std::string success_remark(const Score& score, const TaskKind& kind);

/// Lines and, on a terminal, a bar below them.
class Progress {
 public:
  /// Of `total` work, which goes on from `first`.
  Progress(const Callbacks& callbacks, double first, double total, std::string_view heading);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Leaves no bar behind, so that a summary or an error starts on a clean line.
  ~Progress();

  void advance(double done) const;
  void line(std::string_view text) const;
  /// A line under the heading of a run.
  void snapshot(const SeedSnapshots& snapshots, const TaskKind& kind) const;
  /// At the pace so far.
  std::string time_left(double done) const;

 private:
  const char* erase() const;

  const Callbacks& callbacks_;
  double first_, total_;
  Stopwatch stopwatch_;
};

}  // namespace acerlab::lab
