// acerlab bench
#include <fmt/core.h>

#include "app/commands.h"
#include "app/config.h"
#include "app/hardware.h"
#include "app/progress.h"
#include "bench/agreement.h"
#include "bench/updates.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

Report benchmark(const Arguments& flags) {
  if (!flags.contains("workload")) throw InputError("bench needs --workload FILE");
  const Config config = configure(flags);
  const Hardware hardware = Hardware::choose(flags);
  const int learners = number_or(flags, "learners", {1, 65535}, 1);
  const double seconds = number_or(flags, "seconds", {0, 86400}, 3.0);
  bench::Workload workload = bench::Workload::from(ArrayFile::read(flags.at("workload").text));
  workload.settings.algorithm = config.training.algorithm;
  workload.settings.recorded = config.training.recorded;
  announce("Device", hardware.text());

  const bench::Updates updates(hardware.device, workload, learners, hardware.threads);
  const ArrayFile result = updates.result();
  if (flags.contains("save-result")) result.write(flags.at("save-result").text);
  Report report;
  if (seconds == 0) {
    report.json.add("updates_per_second", nullptr);
    return report;
  }
  bench::SecondOpinion(hardware.device, workload).confirm(workload, result);
  const bench::Rate rate = updates.time(seconds);
  report.text = fmt::format("{:.0f} updates/s ± {:.1f}%, {:.0f} turns/s\n", rate.median, 100 * rate.spread(),
                            rate.median * workload.turns());
  report.json.add("updates_per_second", rate.median).add("best", rate.best).add("spread", rate.spread());
  return report;
}

}  // namespace

Command bench_command() {
  return {"bench",
          "Check and time the update",
          "Example:\n  acerlab bench --workload master.safetensors --learners 8",
          {{"workload", "FILE", "A network and a batch, as safetensors"},
           {"save-result", "FILE", "Write the workload's result"},
           {"learners", "L", "Learners that update side by side [1]"},
           {"seconds", "T", "Time to measure for; 0 only computes the result [3]"},
           setting("algo").flag(),
           setting("no-graph").flag(),
           device_option(),
           threads_option()},
          benchmark};
}

}  // namespace acerlab::app
