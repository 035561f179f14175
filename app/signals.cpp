#include "app/signals.h"

#include <atomic>
#include <csignal>
#include <ctime>

namespace acerlab::app {
namespace {

std::atomic<std::time_t> first_signal = 0;

// `timeout` and job schedulers may send one request twice.
void note(int signal) {
  std::time_t first = 0;
  const std::time_t now = std::time(nullptr);
  if (first_signal.compare_exchange_strong(first, now) || now <= first + 1) return;
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void note_stop_signals() {
  std::signal(SIGINT, note);
  std::signal(SIGTERM, note);
}

bool stop_signalled() { return first_signal != 0; }

}  // namespace acerlab::app
