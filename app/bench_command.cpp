#include <fmt/format.h>

#include <algorithm>

#include "app/bench.h"
#include "bench/agreement.h"
#include "bench/updates.h"
#include "lab/runs/self_check.h"

namespace acerlab::app {
namespace {

constexpr double kSeconds = 3, kSecondsInTable = 1;
constexpr lab::Range kDurations{0, 86400};

/// Returns the default table's rows, each as the one flag that it changes. The first is `train`'s default.
std::vector<Settings::value_type> table_rows(Device device) {
  return {{"payload-head", "slots"},
          {"payload-head", "joint"},
          {"actions", "summary"},
          {"batch-dialogues", 16},
          {"batch-dialogues", 256},
          {"batch-dialogues", 1024},
          {"learners", device.is_cuda() ? 16 : 4},
          {"learners", device.is_cuda() ? 256 : 32},
          {"hidden", {256, 256}},
          {"hidden", {512, 512}},
          {"hidden", {1024, 1024}}};
}

void check_outputs(const Settings& flags) {
  std::vector<std::filesystem::path> taken;
  for (const std::string name : {"workload", "baseline", "save-workload", "save-result"}) {
    if (!flags.contains(name)) continue;
    std::error_code error;
    const auto path = weakly_canonical(std::filesystem::absolute(flags.at(name).text()), error);
    if (name.starts_with("save")) {
      if (!is_directory(path.parent_path(), error) || !path.has_filename() || is_directory(path, error))
        flags.at(name).refuse("a file in a folder that exists");
      if (std::ranges::count(taken, path) > 0) flags.at(name).refuse("a file that no other flag names");
    }
    taken.push_back(path);
  }
}

/// Checks and times one update. If `seconds` is 0, it only computes the result and leaves the rate empty.
Measurement measure_update(const bench::Setup& setup, double seconds, bool alone) {
  const Settings& flags = setup.flags;
  const Device device = setup.hardware.device;
  const ArrayFile file = setup.workload_file();
  const bench::Workload workload = setup.workload(file);
  Measurement measured{setup.describe(workload.spaces, workload.settings),
                       "updates",
                       {},
                       workload.turns(),
                       setup.busy_cores()};
  if (alone) setup.announce_device(console());
  console().announce("Update", fmt::format("{}: {}", measured.name, counted(measured.turns, "turn")));

  const bench::Updates updates(device, workload, setup.learners, setup.hardware.threads);
  const ArrayFile result = updates.result();
  if (flags.contains("save-workload")) file.write(flags.at("save-workload").text());
  if (flags.contains("save-result")) result.write(flags.at("save-result").text());
  if (seconds == 0) return measured;

  const bench::ReferenceResult opinion(device, workload);
  const double error = opinion.confirm(workload, result);
  if (alone)
    console().announce("Checked", fmt::format("the gradient is within {:.1e} of {}", error, opinion.source));
  measured.rate = updates.time(seconds);
  return measured;
}

Report one_update(const bench::Setup& setup, const Baseline& baseline) {
  const Measurement measured =
      measure_update(setup, number_or(setup.flags, "seconds", kDurations, kSeconds), true);
  if (measured.rate.rounds > 0) return report_rates({measured}, baseline);
  return {"Computed the result, and timed nothing.\n", {{"updates_per_second", nullptr}}};
}

double timed_seconds(const bench::Setup& setup, double fallback) {
  return number_or(setup.flags, "seconds", {0, kDurations.high, true}, fallback);
}

Report table(const bench::Setup& setup, const Baseline& baseline) {
  const double seconds = timed_seconds(setup, kSecondsInTable);
  setup.announce_device(console());
  std::vector<Measurement> measurements;
  for (const auto& [name, value] : table_rows(setup.hardware.device)) {
    Settings flags = setup.flags;
    flags[name] = value;
    measurements.push_back(measure_update(bench::Setup(flags), seconds, false));
  }
  return report_rates(measurements, baseline);
}

/// Checks a GPU as `train` does, but throws instead of falling back to other kernels. Returns the run's name.
std::string begin_training(const bench::Setup& setup) {
  std::string name = setup.describe(setup.simulator.spaces(), setup.config.training);
  setup.announce_device(console());
  console().announce("Training", fmt::format("{}: {}", name, counted(setup.config.episodes, "dialogue")));
  const Device device = setup.hardware.device;
  if (device.is_cuda() &&
      lab::self_check(device, setup.simulator, setup.config.training, {setup.learners}, console())
              .kernels() != device.kernels())
    throw std::runtime_error(
        "nothing was timed, since the tuned kernels disagree with the CPU; try --kernels plain");
  return name;
}

Report training(const bench::Setup& setup, const Baseline& baseline) {
  constexpr double kMostHandcrafted = 1 << 20;
  const double seconds = timed_seconds(setup, kSeconds);
  const std::string name = begin_training(setup);
  const bench::Training run = setup.training();
  const double dialogues = 1.0 * run.learners * run.dialogues;
  const bench::Rate trained = run.time(seconds);
  std::vector<Measurement> measurements{{"training: " + name, "dialogues", trained, 0, setup.busy_cores()}};
  if (run.is_persistent()) {
    bench::Training op_by_op = run;
    op_by_op.settings.persistent = false;
    measurements.push_back({"the same op by op", "dialogues", op_by_op.time(seconds), 0, 0});
  }
  const bench::Rate simulated = bench::time_simulator(
      run.device, setup.simulator, static_cast<int>(std::min(dialogues, kMostHandcrafted)), seconds);
  measurements.push_back({fmt::format("handcrafted, env {}", fmt::join(setup.config.envs, ",")), "dialogues",
                          simulated, 0, run.device.is_cuda() ? 0.0 : 1.0});
  Report report = report_rates(measurements, baseline);
  report.text += fmt::format("A run takes {:.3g} s.\n", dialogues / trained.median);
  report.json.update({{"updates_per_second",
                       trained.median * run.settings.updates_per_step / run.settings.episodes_per_step},
                      {"run_seconds", dialogues / trained.median},
                      {"handcrafted_per_second", simulated.median}});
  return report;
}

Report scaling(const bench::Setup& setup) {
  const double seconds = timed_seconds(setup, kSeconds);
  begin_training(setup);
  const bench::Training run = setup.training();
  std::vector<bench::Ratio> ratios{bench::memory_growth(run)};
  if (!run.device.is_cuda()) std::ranges::copy(bench::thread_scaling(run), std::back_inserter(ratios));
  std::ranges::copy(bench::tenfold_costs(run, seconds), std::back_inserter(ratios));
  Report report = report_ratios(ratios);
  if (!run.device.is_cuda())
    report.text += "\nA seed's weights were the same bits alone, among others and on more threads.\n";
  return report;
}

Report benchmark(const Settings& flags) {
  bench::refuse_together(flags, "train", {"scaling", "save-result", "save-workload"});
  bench::refuse_together(flags, "scaling", {"workload", "baseline", "save-result", "save-workload"});
  const auto any_of = [&](const std::vector<std::string>& names) {
    return std::ranges::any_of(names, [&](const std::string& name) { return flags.contains(name); });
  };
  if (any_of({"dialogues", "dialogues-per-step"}) && !any_of({"train", "scaling"}))
    throw InputError(
        "only a training run plays dialogues; add --train, or for an update give --batch-dialogues");
  check_outputs(flags);
  const bench::Setup setup(flags);
  const Baseline baseline =
      flags.contains("baseline") ? read_baseline(flags.at("baseline").text()) : Baseline();
  const bool one_case =
      any_of(bench::shape_settings()) || any_of({"workload", "learners", "save-result", "save-workload"});

  const Device device = setup.hardware.device;
  Report report = lab::with_fault_context("the benchmark", device, [&] {
    return flags.contains("train")     ? training(setup, baseline)
           : flags.contains("scaling") ? scaling(setup)
           : one_case                  ? one_update(setup, baseline)
                                       : table(setup, baseline);
  });
  report.text =
      fmt::format("On {}{}:\n\n{}", setup.hardware.model(), device.is_cuda() ? "" : " at most", report.text);
  if (device.is_cuda()) report.json["kernels"] = lab::name_of(device.kernels());
  report.json.update({{"device", device.name()},
                      {"hardware", device.hardware()},
                      {"learners", setup.learners},
                      {"threads", setup.hardware.threads}});
  return report;
}

}  // namespace

Command bench_command() {
  const Options options{
      {"train", "", "Time whole training runs, and the simulator alone"},
      {"scaling", "", "Measure how time and memory grow with threads, batch, learners and dialogues"},
      {"seconds", "T", "Time to spend on each rate; 0 only computes a workload's result", Type::kReal,
       "3, and 1 in the table"},
      {"baseline", "FILE", "Compare with what an earlier bench --json printed"},
      {"save-result", "FILE", "Write the workload's result"},
      {"save-workload", "FILE", "Write the workload itself"}};
  return {"bench", "Check the update's answer and time it, or time whole training runs",
          "With no flag that says what to run, it prints a table of heads, batches, learners and widths.\n\n"
          "Examples:\n"
          "  acerlab bench --json > before.json && acerlab bench --baseline before.json\n"
          "  acerlab bench --workload master.safetensors --learners 256 --device cuda\n"
          "  acerlab bench --train --learners 8",
          options + bench::setup_options(), benchmark};
}

}  // namespace acerlab::app
