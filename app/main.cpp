#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "app/command.h"

int main(int argc, char** argv) {
  using namespace acerlab::app;
  // If a standard stream is closed, the next file opened would take its descriptor. Fill it with a read-only
  // /dev/null, so that writes to it still fail.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // exceeding the file size limit then fails like a full disk
  const std::vector<Command> commands{
      train_command(),      eval_command(), sweep_command(), domain_command(),
      fit_errors_command(), chat_command(), bench_command(), profile_command(),
  };
  return run_program(commands, argc, argv);
}
