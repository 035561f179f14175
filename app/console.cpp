// Connects a command to the terminal: progress goes to standard error, and Ctrl-C requests a stop.
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>

#include "app/command.h"

namespace acerlab::app {
namespace {

std::atomic<std::time_t> first_signal = 0;

// Records a stop request. A repeat over a second later kills the process; `timeout` may signal twice at once.
void note(int signal) {
  std::time_t first = 0;
  const std::time_t now = std::time(nullptr);
  if (first_signal.compare_exchange_strong(first, now) || now <= first + 1) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

// Failed writes are ignored, because losing progress lines should not end a run.
lab::Callbacks console() {
  return {.log = [](const std::string& text) { std::fputs(text.c_str(), stderr); },
          .terminal = isatty(STDERR_FILENO) == 1};
}

lab::Callbacks stoppable_console() {
  lab::Callbacks callbacks = console();
  callbacks.on_start = [] {
    std::signal(SIGINT, note);
    std::signal(SIGTERM, note);
  };
  callbacks.should_stop = [] { return first_signal != 0; };
  return callbacks;
}

}  // namespace acerlab::app
