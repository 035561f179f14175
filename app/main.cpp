#include "app/commands.h"

int main(int argc, char** argv) {
  using namespace acerlab::app;
  const std::vector<Command> commands{
      train_command(), eval_command(), domain_command(), chat_command(), bench_command(), profile_command(),
  };
  return run_program(commands, argc, argv);
}
