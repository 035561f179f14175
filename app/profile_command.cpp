#include "app/command.h"
#include "bench/profiler.h"

namespace acerlab::app {

Command profile_command() {
  const auto profile = [](const Settings& flags) {
    const auto [text, json] = bench::profile(only(flags, bench::profile_options()), console());
    return Report{text, json};
  };
  return {
      "profile", "Show each kernel's time, and how near it comes to the machine's peaks",
      "It profiles an update and then a training step. With --workload it profiles only that update, and\n"
      "with --preset or --network shared only the step.\n\n"
      "Examples:\n"
      "  acerlab profile\n"
      "  acerlab profile --workload master.safetensors --learners 256 --device cuda",
      bench::profile_options(), profile};
}

}  // namespace acerlab::app
