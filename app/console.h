// The terminal's side of a command: progress on standard error, and Ctrl-C.
#pragma once

#include "lab/runs/callbacks.h"

namespace acerlab::app {

/// They write progress to standard error.
lab::Callbacks console();
/// The same, and once the work has started, Ctrl-C or SIGTERM asks it to save and stop. Another such signal,
/// two seconds later, ends the process.
lab::Callbacks stoppable_console();

}  // namespace acerlab::app
