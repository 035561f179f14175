#include <csignal>

#include "app/commands.h"

int main(int argc, char** argv) {
  using namespace acerlab::app;
  std::signal(SIGXFSZ, SIG_IGN);  // a file past its size limit is then an error like a full disk
  const std::vector<Command> commands{
      train_command(), eval_command(),  sweep_command(),   domain_command(),
      chat_command(),  bench_command(), profile_command(),
  };
  return run_program(commands, argc, argv);
}
