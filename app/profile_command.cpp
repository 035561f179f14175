// acerlab profile
#include <fmt/format.h>

#include <fstream>
#include <optional>

#include "app/bench_setup.h"
#include "app/commands.h"
#include "app/progress.h"
#include "bench/pictures.h"
#include "bench/updates.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

using bench::Profile;
using bench::Roofline;

constexpr int kWarmUp = 1000;
constexpr double kProfileSeconds = 1;
constexpr const char* kFolder = "runs/profile";
constexpr double kMicro = 1e6, kGiga = 1e9;

/// Such as "12.3 M", or a dash for nothing.
std::string scaled(double value) {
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
  std::string text =
      fmt::format("{:26}{:>7}{:>10}{:>8}{:>9}{:>9}{:>9}{:>7} {:6}{}\n", "", "calls", "us", "share", "FLOPs",
                  "bytes", "FLOP/s", "roof", "", on_gpu ? "          grid  regs  shared  occup" : "");
  for (const Profile::Row& row : profile.rows) {
    std::string line = fmt::format(
        "{:26}{:>7}{:10.1f}{:7.1f}%{:>9}{:>9}{:>9}{:>7} {:6}",
        std::string(2 * static_cast<std::size_t>(row.depth), ' ') + row.name,
        row.is_op ? fmt::format("{:.3g}", row.calls) : "", row.seconds * kMicro,
        100 * row.seconds / profile.rows[0].seconds, scaled(row.work.flops), scaled(row.work.bytes),
        scaled(row.work.flops / row.seconds),
        row.least_seconds > 0 ? fmt::format("{:.0f}%", 100 * row.roofline_fraction()) : "-", row.bound);
    // Of an op's several grids, the table has room for the largest.
    if (!row.kernels.empty())
      line += use_text(std::ranges::max(row.kernels, {}, &kernels::KernelUse::blocks));
    text += line.erase(line.find_last_not_of(' ') + 1) + '\n';
  }
  return text + fmt::format("Without probes a step takes {:.1f} us.\n", profile.plain_seconds * kMicro);
}

Json row_json(const Profile::Row& row) {
  Json json;
  json.add("path", row.path).add("calls", row.calls).add("seconds", row.seconds);
  json.add("flops", row.work.flops).add("bytes", row.work.bytes);
  json.add("roofline_fraction", row.roofline_fraction()).add("bound", row.bound);
  std::vector<Json> kernels;
  for (const auto& [blocks, threads, registers, shared_bytes, occupancy] : row.kernels) {
    kernels.emplace_back().add("blocks", blocks).add("threads", threads).add("registers", registers);
    kernels.back().add("shared_bytes", static_cast<std::int64_t>(shared_bytes)).add("occupancy", occupancy);
  }
  return json.add("kernels", std::move(kernels));
}

Report report_peaks(const Roofline& roofline, Device device) {
  Report report{fmt::format("Peaks of {}{}, as measured:\n  FMA {:.0f} GFLOP/s",
                            device.is_cuda() ? "" : "one core of ", device.hardware(),
                            roofline.flops_per_second / kGiga)};
  std::vector<Json> levels;
  for (const auto& [name, capacity, rate] : roofline.levels) {
    report.text += fmt::format(", {} {:.0f} GB/s", name, rate / kGiga);
    levels.emplace_back().add("name", name).add("capacity", capacity).add("bytes_per_second", rate);
  }
  report.text += '\n';
  report.json.add("device", device.name()).add("hardware", device.hardware());
  report.json.add("flops_per_second", roofline.flops_per_second).add("levels", std::move(levels));
  return report;
}

void write(const std::filesystem::path& path, const std::string& text) {
  std::ofstream file(path);
  if (!(file << text).flush())
    throw std::system_error(errno, std::generic_category(), "cannot write " + path.string());
}

struct Target {
  std::string name;  ///< for files and JSON
  std::string title;
  bench::Subject subject;
};

Report profile(const Arguments& flags) {
  refuse_together(flags, "workload", {"warm-up"});
  BenchSetup setup(flags);
  const Device device = setup.hardware.device;
  // On the CPU a thread runs one learner at a time, however many there are.
  setup.hardware.threads = 1;
  if (!device.is_cuda()) setup.learners = 1;
  const int steps = number_or(flags, "steps", {1, 1000}, bench::Updates::kRound);
  const int warm_up = number_or(flags, "warm-up", {0, 1e6}, kWarmUp);
  const double seconds = number_or(flags, "seconds", {0, 86400}, kProfileSeconds);
  const Value folder = flags.contains("out") ? flags.at("out") : Value{"--out", kFolder};

  std::optional<bench::Workload> workload;
  std::vector<Target> targets;
  if (!flags.contains("train")) {
    workload = setup.workload(setup.workload_file());
    targets.push_back({"update",
                       fmt::format("An update: {}, {}", setup.describe(workload->spaces, workload->settings),
                                   counted(workload->turns(), "turn")),
                       bench::Subject::update(device, *workload, setup.learners, steps)});
  }
  if (!flags.contains("workload")) {
    targets.push_back({"training",
                       fmt::format("A training step: {}, after {}",
                                   setup.describe(setup.simulator.spaces(), setup.config.training),
                                   counted(warm_up, "dialogue")),
                       bench::Subject::training_step(setup.training(), warm_up, steps)});
  }
  std::error_code error;
  std::filesystem::create_directories(folder.text, error);
  if (error) folder.refuse("a folder that can be made");
  setup.announce_device();

  const Roofline roofline = Roofline::measure(device);
  Report report = report_peaks(roofline, device);
  for (const auto& [name, title, subject] : targets) {
    const Profile found = during("the profile of " + name, device, [&, &subject = subject] {
      return Profile::take(subject, roofline, seconds);
    });
    const std::string caption = fmt::format("{}, on {}", title, device.hardware());
    const std::string stem = std::filesystem::path(folder.text) / name;
    write(stem + "-trace.json", bench::chrome_trace(found, caption));
    write(stem + "-roofline.svg", bench::roofline_picture(found, roofline, caption));
    report.text += fmt::format("\n{}\n{}Wrote {}-trace.json, for Perfetto, and {}-roofline.svg\n", title,
                               kernel_table(found, device.is_cuda()), stem, stem);
    std::vector<Json> rows;
    rows.reserve(found.rows.size());
    for (const Profile::Row& row : found.rows) rows.push_back(row_json(row));
    report.json.add(name, std::move(rows)).add(name + "_plain_seconds", found.plain_seconds);
  }
  return report;
}

}  // namespace

Command profile_command() {
  std::vector<Option> options{
      {"train", "", "Only a training step: playing, storing, drawing and updating"},
      {"out", "DIR",
       fmt::format("Where the traces and roofline pictures go, replacing earlier ones [{}]", kFolder)},
      {"steps", "N", fmt::format("Steps in a pass [{}]", bench::Updates::kRound)},
      {"seconds", "T",
       fmt::format("Time to repeat the pass for; the times shown are medians [{}]", kProfileSeconds)},
      {"warm-up", "N", fmt::format("Dialogues of the run that come before the pass [{}]", kWarmUp),
       "For training"}};
  std::ranges::copy(setup_options(), std::back_inserter(options));
  options.push_back(threads_option());
  options.back().help = "Ignored: on the CPU the profile is that of one learner on one thread";
  return {"profile", "Show each kernel's time, and how near it comes to the machine's peaks",
          "It profiles an update and then a training step. With --workload it profiles only that update.\n\n"
          "Examples:\n"
          "  acerlab profile\n"
          "  acerlab profile --workload master.safetensors --learners 256 --device cuda",
          options, profile};
}

}  // namespace acerlab::app
