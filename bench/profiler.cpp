#include "bench/profiler.h"

#include <fmt/format.h>

#include <fstream>
#include <optional>

#include "bench/profile.h"
#include "bench/setup.h"
#include "bench/updates.h"
#include "engine/graph/print.h"
#include "lab/runs/progress.h"
#include "lab/tasks/gymnasium.h"
#include "lab/tasks/world.h"
#include "rl/algorithm.h"

namespace acerlab::bench {

using lab::counted;
using lab::Options;
using lab::Settings;
using lab::Type;

namespace {

using Json = nlohmann::ordered_json;

constexpr int kWarmUp = 1000;
constexpr double kProfileSeconds = 1;
constexpr const char* kFolder = "runs/profile";
constexpr double kMicroseconds = 1e6, kGiga = 1e9;

/// Formats a number with an SI prefix, such as "12.3 M". Zero becomes a dash.
std::string with_prefix(double value) {
  if (value <= 0) return "-";
  if (value < 999.5) return fmt::format("{:.0f}  ", value);
  const char* prefix = " kMGT";
  for (; value >= 999.5 && prefix[1] != '\0'; ++prefix) value /= 1000;
  return fmt::format("{:.{}f} {}", value, value < 9.995 ? 2 : value < 99.95 ? 1 : 0, *prefix);
}

std::string use_text(const kernels::KernelUse& use) {
  return fmt::format("{:>14}{:6}{:8}{:6.0f}%", fmt::format("{} x {}", use.blocks, use.threads), use.registers,
                     use.shared_bytes, 100 * use.occupancy);
}

std::string kernel_table(const Profile& profile, bool on_gpu) {
  const auto indented = [](const Profile::Row& row) {
    return std::string(2 * static_cast<std::size_t>(row.depth), ' ') + row.name;
  };
  std::size_t width = 0;
  for (const Profile::Row& row : profile.rows) width = std::max(width, indented(row).size());
  std::string text = fmt::format("{:{}}{:>7}{:>10}{:>8}{:>9}{:>9}{:>9}{:>7} {:6}{}\n", "", width, "calls",
                                 "us", "share", "FLOPs", "bytes", "FLOP/s", "roof", "",
                                 on_gpu ? "          grid  regs  shared  occup" : "");
  for (const Profile::Row& row : profile.rows) {
    std::string line = fmt::format(
        "{:{}}{:>7}{:10.1f}{:7.1f}%{:>9}{:>9}{:>9}{:>7} {:6}", indented(row), width,
        row.is_op ? fmt::format("{:.3g}", row.calls) : "", row.seconds * kMicroseconds,
        100 * row.seconds / profile.rows[0].seconds, with_prefix(row.work.flops), with_prefix(row.work.bytes),
        with_prefix(row.work.flops / row.seconds),
        row.least_seconds > 0 ? fmt::format("{:.0f}%", 100 * row.roofline_fraction()) : "-", row.bound);
    // If an op launches several grids, the table shows only the largest.
    if (!row.kernels.empty())
      line += use_text(std::ranges::max(row.kernels, {}, &kernels::KernelUse::blocks));
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text +
         fmt::format("Without probes a step takes {:.1f} us.\n", profile.plain_seconds * kMicroseconds);
}

Json row_json(const Profile::Row& row) {
  Json kernels = Json::array();
  for (const auto& [blocks, threads, registers, shared_bytes, occupancy] : row.kernels) {
    kernels.push_back({{"blocks", blocks},
                       {"threads", threads},
                       {"registers", registers},
                       {"shared_bytes", shared_bytes},
                       {"occupancy", occupancy}});
  }
  return {{"path", row.path},        {"calls", row.calls},
          {"seconds", row.seconds},  {"flops", row.work.flops},
          {"bytes", row.work.bytes}, {"roofline_fraction", row.roofline_fraction()},
          {"bound", row.bound},      {"kernels", kernels}};
}

ProfileReport report_peaks(const Roofline& roofline, Device device) {
  ProfileReport report{fmt::format("Peaks of {}{}, as measured:\n  FMA {:.0f} GFLOP/s",
                                   device.is_cuda() ? "" : "one core of ", device.hardware(),
                                   roofline.flops_per_second / kGiga)};
  Json levels;
  for (const auto& [name, capacity, rate] : roofline.levels) {
    report.text += fmt::format(", {} {:.0f} GB/s", name, rate / kGiga);
    levels.push_back({{"name", name}, {"capacity", capacity}, {"bytes_per_second", rate}});
  }
  report.text += '\n';
  report.json = {{"device", device.name()},
                 {"hardware", device.hardware()},
                 {"flops_per_second", roofline.flops_per_second},
                 {"levels", levels}};
  return report;
}

void write(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text).flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

struct Target {
  std::string name;  ///< used in file names and JSON keys
  std::string title;
  RepeatableStep repeatable;
};

/// The flags that say how to profile, rather than what.
struct Procedure {
  explicit Procedure(const Settings& flags)
      : steps(number_or(flags, "steps", {1, 1000}, Updates::kRound)),
        warm_up(number_or(flags, "warm-up", {0, 1e6}, kWarmUp)),
        seconds(number_or(flags, "seconds", {0, 86400}, kProfileSeconds)),
        folder(flags.contains("out") ? flags.at("out") : lab::Value(kFolder).from("--out")) {}

  /// Calls `announce` once the last input has been checked.
  ProfileReport run(const std::vector<Target>& targets, const std::function<void()>& announce) const;

  int steps, warm_up;
  double seconds;
  lab::Value folder;
};

ProfileReport Procedure::run(const std::vector<Target>& targets,
                             const std::function<void()>& announce) const {
  std::error_code error;
  std::filesystem::create_directories(folder.text(), error);
  if (error) folder.refuse("a folder that can be made");
  announce();
  const Device device = targets.front().repeatable.device;
  const lab::Stopwatch stopwatch;
  const double cpu_before = cpu_seconds();
  const Roofline roofline = Roofline::measure(device);
  ProfileReport report = report_peaks(roofline, device);
  for (const auto& [name, title, repeatable] : targets) {
    const Profile found = lab::with_fault_context(
        "the profile of " + name, device,
        [&, &repeatable = repeatable] { return Profile::take(repeatable, roofline, seconds); });
    const std::string caption = fmt::format("{}, on {}", title, device.hardware());
    const std::string stem = std::filesystem::path(folder.text()) / name;
    write(stem + "-trace.json", chrome_trace(found, caption));
    write(stem + "-roofline.svg", roofline_picture(found, roofline, caption));
    report.text += fmt::format("\n{}\n{}Wrote {}-trace.json, for Perfetto, and {}-roofline.svg\n", title,
                               kernel_table(found, device.is_cuda()), stem, stem);
    if (!repeatable.graph.empty()) {
      write(stem + "-graph.txt", graph::as_text(repeatable.graph));
      write(stem + "-graph.dot", graph::as_dot(repeatable.graph));
      report.text += fmt::format("Wrote its graph to {0}-graph.txt and, for Graphviz, {0}-graph.dot\n", stem);
    }
    for (const Profile::Row& row : found.rows) report.json[name].push_back(row_json(row));
    report.json[name + "_plain_seconds"] = found.plain_seconds;
  }
  if (device.is_cuda()) return report;
  const double share = std::min((cpu_seconds() - cpu_before) / stopwatch.seconds(), 1.0);
  report.text += '\n' + describe_cpu_share(share);
  report.json["cpu_share"] = share;
  return report;
}

/// Leaves out `steps`, which here counts the profile's steps, and not the environment's.
Settings training_flags(Settings flags) {
  flags.erase("steps");
  return flags;
}

ProfileReport profile_task(const Procedure& procedure, const lab::Task& task, const lab::Config& config,
                           int learners, const lab::Callbacks& callbacks) {
  const lab::Hardware hardware = lab::Hardware::choose(config);
  std::vector all(hardware.device.is_cuda() ? learners : 1, config.learner_settings().front());
  for (std::size_t i = 0; i < all.size(); ++i) all[i].seed = i;
  return procedure.run(
      {{"training",
        fmt::format("A training step on {}, after {}", task.name(), counted(procedure.warm_up, "segment")),
        RepeatableStep::any_training_step(hardware.device, task.environment(), config.training, all,
                                          procedure.warm_up, procedure.steps)}},
      [&] { callbacks.announce("Device", hardware.text()); });
}

ProfileReport profile_world(const Settings& flags, const lab::Callbacks& callbacks) {
  refuse_together(flags, "world", {"workload"});
  const Procedure procedure(flags);
  Settings given = training_flags(flags);
  require_kind(lab::kWorldTask, given);
  const lab::World world = lab::World::compile(given, callbacks.announcer("Compile"));
  given.merge(world.defaults(given));
  given["device"] = world.hardware(given).at("device");
  const lab::Config config = lab::configure(given);
  return profile_task(procedure, lab::WorldTask(world, config), config,
                      number_or(flags, "learners", lab::kLearnerCounts, 1), callbacks);
}

}  // namespace

ProfileReport profile(const Settings& flags, const lab::Callbacks& callbacks) {
  if (flags.contains("world")) return profile_world(flags, callbacks);
  require_kind(lab::kDialogueTask, flags);
  refuse_together(flags, "workload", {"warm-up"});
  const Procedure procedure(flags);
  Setup setup(flags, Setup::Algorithms::kAny);
  const Device device = setup.hardware.device;
  // A CPU thread trains one learner (one seed) at a time, so a single learner is representative.
  setup.hardware.threads = 1;
  if (!device.is_cuda()) setup.learners = 1;

  std::optional<Workload> workload;
  std::vector<Target> targets;
  if (!flags.contains("train") && setup.has_workloads()) {
    workload = setup.workload(setup.workload_file());
    targets.push_back({"update",
                       fmt::format("An update: {}, {}", setup.describe(workload->spaces, workload->settings),
                                   counted(workload->turns(), "turn")),
                       RepeatableStep::update(device, *workload, setup.learners, procedure.steps)});
  }
  if (!flags.contains("workload")) {
    const rl::Settings& settings = setup.config.training;
    const bool on_host = rl::algorithm_named(settings.algorithm).runs_on_host();
    targets.push_back(
        {"training",
         fmt::format("A training step: {}, after {}",
                     on_host ? settings.algorithm : setup.describe(setup.simulator.spaces(), settings),
                     counted(procedure.warm_up, "dialogue")),
         on_host ? RepeatableStep::any_training_step(device, setup.simulator, settings,
                                                     {setup.config.learner_settings().front()},
                                                     procedure.warm_up, procedure.steps)
                 : RepeatableStep::training_step(setup.training(), procedure.warm_up, procedure.steps)});
  }
  return procedure.run(targets, [&] { setup.announce_device(callbacks); });
}

ProfileReport profile(const Settings& flags, const rl::HostEnvironment& environment,
                      const lab::Callbacks& callbacks) {
  refuse_together(flags, "gymnasium", {"workload", "learners"});
  Settings given = training_flags(flags);
  given.merge(lab::GymnasiumTask::defaults(environment, given).settings);
  const lab::Config config = lab::configure(given);
  return profile_task(Procedure(flags), lab::GymnasiumTask(environment, config), config, 1, callbacks);
}

ProfileReport profile(const Settings& flags, const Recording& recording) {
  const Procedure procedure(flags);
  const RepeatableStep replay = RepeatableStep::replay(recording, procedure.steps);
  ProfileReport report = procedure.run({{"recording", "A recorded step", replay}}, [] {});
  replay.reset();
  return report;
}

Options profile_options() {
  Options options =
      Options{{"train", "", "Only a training step: playing, storing, drawing and updating"},
              {"out", "DIR", "Where the traces and roofline pictures go, replacing earlier ones", Type::kText,
               kFolder},
              {"steps", "N", "Steps in a pass", Type::kInteger, fmt::to_string(Updates::kRound)},
              {"seconds", "T", "Time to repeat the pass for; the times shown are medians", Type::kReal,
               fmt::to_string(kProfileSeconds)},
              {"warm-up", "N", "Dialogues of the run that come before the pass", Type::kInteger,
               fmt::to_string(kWarmUp), false, "For training"}} +
      lab::options_named({"world", "constants", "segment-steps"}) + setup_options();
  options.back().help = "Ignored: on the CPU the profile is that of one learner on one thread";
  return options;
}

}  // namespace acerlab::bench
