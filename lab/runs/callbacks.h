// How a caller follows, and stops, what `train`, `evaluate` and `sweep` do. By default they are silent.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "lab/runs/scores.h"

namespace acerlab::lab {

/// `train` and `evaluate` call them on the caller's thread. `sweep` calls `log` from one of its threads at a
/// time, and `should_stop` from several at once.
struct Callbacks {
  /// Logs lines of the heading that comes before the work, the first under a label.
  void announce(const std::string& label, const std::string& line) const;
  void announce(std::string label, const std::vector<std::string>& lines) const;

  /// Gets the text that the command writes to standard error. It must not throw.
  std::function<void(const std::string& text)> log = [](const std::string& /*text*/) {};
  /// Whether that text goes to a terminal, so that a progress bar can be drawn over.
  bool terminal = false;
  /// Is called once the input has been accepted, before anything is written.
  std::function<void()> on_start = [] {};
  /// Gets each seed's test scores after so much training, in the unit of the run's budget. `sweep` does not
  /// call it.
  std::function<void(int played, const Scores&)> on_snapshot = [](int /*played*/, const Scores& /*scores*/) {
  };
  /// Is asked after each snapshot, and several times a second. A run that it stops can be resumed.
  std::function<bool()> should_stop = [] { return false; };
  /// Whether training waits for each snapshot, so that one can stop it there. Otherwise a GPU trains on
  /// meanwhile.
  bool waits_for_snapshots = false;
  /// Gets the same snapshot in full, with each seed's counts of episodes and steps, and its diagnostics.
  std::function<void(const SeedSnapshots&)> on_details = [](const SeedSnapshots& /*by_seed*/) {};
};

}  // namespace acerlab::lab
