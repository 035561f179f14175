// The task of a saved run, as the commands that start from one need it.
#pragma once

#include <vector>

#include "app/config.h"

namespace acerlab::app {

/// The settings that say what dialogues are about, and with whom.
std::vector<Option> task_options();

/// Those of `saved` that the flags leave in force.
Arguments inherited_task(const Arguments& flags, Arguments saved);

/// The saved task, as far as the flags do not change it.
struct SavedTask {
  /// Another table that has the run's search slots among its columns is searched by them, whatever its rows
  /// would suggest.
  SavedTask(const Arguments& flags, const Arguments& saved);

  std::string text() const;

  Config config;
  sim::Domain domain;
  sim::Simulator simulator;
};

}  // namespace acerlab::app
