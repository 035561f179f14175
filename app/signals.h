// Ctrl-C and SIGTERM, as a request to save and exit.
#pragma once

namespace acerlab::app {

/// From now on such a signal is only noted. Another, two seconds later, ends the process.
void note_stop_signals();
bool stop_signalled();

}  // namespace acerlab::app
