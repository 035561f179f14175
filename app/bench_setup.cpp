#include "app/bench_setup.h"

#include <fmt/format.h>

#include "app/progress.h"
#include "bench/own_workload.h"
#include "engine/error.h"

namespace acerlab::app {
namespace {

const Arguments& without_conflicts(const Arguments& flags) {
  refuse_together(flags, "workload", shape_settings());
  refuse_together(flags, "workload", {"train", "dialogues", "dialogues-per-step"});
  if (flags.contains("algo")) flags.at("algo").choice({"acer", "acer-composed"});
  return flags;  // NOLINT(bugprone-return-const-ref-from-parameter): for an initialiser list
}

}  // namespace

const std::vector<std::string>& shape_settings() {
  static const std::vector<std::string> names{"actions",         "payload-head", "hidden",
                                              "batch-dialogues", "domain",       "env"};
  return names;
}

std::vector<Option> setup_options() {
  std::vector<Option> options{
      {"workload", "FILE", "A network and a batch, as safetensors, in place of acerlab's own"},
      {"learners", "L", "Learners side by side [1]"}};
  const auto add = [&](const std::vector<std::string>& names, const char* group) {
    for (const std::string& name : names) {
      options.push_back(setting(name).flag());
      options.back().group = group;
    }
  };
  options.push_back({"algo", "NAME", "Fused or general ops: acer or acer-composed [acer]"});
  add({"no-graph"}, "Options");
  add(shape_settings(), "Without --workload");
  add({"dialogues", "dialogues-per-step"}, "For training");
  options.insert(options.end(), {device_option(), kernels_option()});
  return options;
}

void refuse_together(const Arguments& flags, const std::string& name,
                     const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (flags.contains(name) && flags.contains(other)) {
      throw InputError(fmt::format("--{} does not go with --{}; leave one out", other, name));
    }
  }
}

BenchSetup::BenchSetup(const Arguments& flags)
    : flags(without_conflicts(flags)),
      config(configure(flags)),
      learners(number_or(flags, "learners", kLearnerCounts, 1)),
      hardware(Hardware::choose(flags)),
      simulator(sim::load_domain(config.domain, config.columns), config.task) {}

ArrayFile BenchSetup::workload_file() const {
  return flags.contains("workload") ? ArrayFile::read(flags.at("workload").text)
                                    : bench::own_workload(simulator, config.training);
}

bench::Workload BenchSetup::workload(const ArrayFile& file) const {
  bench::Workload workload = bench::Workload::from(file);
  workload.run_as(config.training);
  return workload;
}

bench::Training BenchSetup::training() const {
  return {hardware.device, &simulator, config.training, learners, config.dialogues, hardware.threads};
}

std::string BenchSetup::describe(const rl::Spaces& spaces, const rl::Settings& settings) const {
  const auto& [hidden, head, heads] = settings.architecture;
  const bool master = std::ranges::count(spaces.has_payload, true) > 0;
  return fmt::format("{}, {}, batch {}{}",
                     !master                           ? "summary"
                     : head == rl::PayloadHead::kJoint ? "joint"
                                                       : "slots",
                     fmt::join(hidden, " x "), settings.batch_episodes,
                     learners > 1 ? ", " + counted(learners, "learner") : "");
}

void BenchSetup::announce_device() const {
  announce("Device", hardware.text());
  if (hardware.device.hardware().find("emulator") == std::string::npos) return;
  announce("Warning", "the times, peaks, registers and occupancy of an emulator mean nothing");
}

}  // namespace acerlab::app
