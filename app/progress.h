// What a command says while it works, and to whom.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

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
  /// Is asked after each snapshot, and several times a second. A run that is to stop leaves checkpoints.
  virtual bool wants_stop() = 0;
  /// Whether a snapshot may make it want to, in which case training must not have gone past that snapshot.
  virtual bool judges_snapshots() const { return false; }

 private:
  Audience* outer_;
};

/// A line of the heading that a command starts with.
void announce(std::string_view label, std::string_view text);
/// Any number of them, under one label.
void announce(std::string_view label, const std::vector<std::string>& lines);

/// Lets a run be stopped: by the audience if there is one, and otherwise by Ctrl-C or SIGTERM.
void listen_for_stop();
bool stop_wanted();
/// Whether the audience judges snapshots.
bool stops_at_snapshots();

/// Lines and, on a terminal, a bar below them.
class Progress {
 public:
  /// Of `total` work, which goes on from `first`.
  Progress(double first, double total, std::string_view heading);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  /// Leaves no bar behind, so that a summary or an error starts on a clean line.
  ~Progress();

  void advance(double done) const;
  void line(std::string_view text) const;
  /// A line under `snapshot_heading`.
  void snapshot(int dialogues, const Scores& scores) const;
  static std::string snapshot_heading(std::string_view units);
  /// At the pace so far, such as "40 s" or "12 min".
  std::string time_left(double done) const;

 private:
  const char* erase() const;

  double first_, total_;
  bool terminal_;
  Stopwatch stopwatch_;
};

}  // namespace acerlab::app
