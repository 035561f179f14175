#include <fcntl.h>
#include <unistd.h>

#include <csignal>

#include "app/command.h"

int main(int argc, char** argv) {
  using namespace acerlab::app;
  // The next file to be opened would take the place of a standard stream that is closed. Writing to these
  // fails still.
  for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", O_RDONLY);
  }
  std::signal(SIGXFSZ, SIG_IGN);  // a file past its size limit is then an error like a full disk
  const std::vector<Command> commands{
      train_command(), eval_command(),  sweep_command(),   domain_command(),
      chat_command(),  bench_command(), profile_command(),
  };
  return run_program(commands, argc, argv);
}
