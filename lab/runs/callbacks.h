// Callbacks with which a caller monitors and stops `train`, `evaluate` and `sweep`; the defaults do nothing.
// A snapshot is a periodic evaluation of the policies during training.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lab/runs/scores.h"

namespace acerlab::lab {

/// `train` and `evaluate` call these on the caller's thread. `sweep` calls `log` from one of its worker
/// threads at a time, and `should_stop` from several at once.
struct Callbacks {
  /// Logs lines of the start-up banner, with `label` to the left of the first.
  void announce(const std::string& label, const std::string& line) const;
  void announce(std::string label, const std::vector<std::string>& lines) const;
  /// Returns a function that announces lines under `label`, and that may outlive this.
  std::function<void(const std::string&)> announcer(const std::string& label) const;

  /// Receives the text that the command-line program would write to standard error. It must not throw.
  std::function<void(const std::string& text)> log = [](const std::string& /*text*/) {};
  /// Whether `log` writes to a terminal, where a progress bar can be redrawn in place.
  bool terminal = false;
  /// Called once the input has been validated, before any file is written.
  std::function<void()> on_start = [] {};
  /// Receives each seed's scores after `played` episodes or steps of training. `sweep` does not call it.
  std::function<void(int played, const Scores&)> on_snapshot = [](int /*played*/, const Scores& /*scores*/) {
  };
  /// Polled after each snapshot and several times per second. A run that it stops can be resumed.
  std::function<bool()> should_stop = [] { return false; };
  /// If true, training pauses until each snapshot is reported, so that a callback can stop it exactly there.
  /// Otherwise a GPU keeps training during the evaluation.
  bool waits_for_snapshots = false;
  /// Called just before `on_snapshot`, with each seed's scores, episode and step counts, and diagnostics.
  std::function<void(const SeedSnapshots&)> on_details = [](const SeedSnapshots& /*by_seed*/) {};
  /// `sweep` calls this in place of those two, with some of one variant's seeds, from one thread at a time.
  std::function<void(const std::string& variant, const SeedSnapshots&)> on_variant =
      [](const std::string& /*variant*/, const SeedSnapshots& /*by_seed*/) {};
};

}  // namespace acerlab::lab
