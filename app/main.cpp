#include "app/commands.h"

int main(int argc, char** argv) {
  using namespace acerlab::app;
  const std::vector<Command> commands{};
  return run_program(commands, argc, argv);
}
