#include "bench/setup.h"

#include <fmt/format.h>

#include "lab/tasks/dialogues.h"
#include "rl/algorithm.h"

namespace acerlab::bench {

using lab::counted;
using lab::Options;
using lab::Settings;
using lab::Type;

namespace {

const Settings& without_conflicts(const Settings& flags, Setup::Algorithms allowed) {
  refuse_together(flags, "workload", shape_settings());
  refuse_together(flags, "workload", {"train", "preset", "dialogues", "dialogues-per-step"});
  refuse_together(flags, "memory", {"save-workload", "save-result"});
  if (flags.contains("algo") && !flags.contains("train")) flags.at("algo").choice({"acer", "acer-composed"});
  if (allowed == Setup::Algorithms::kOnEngine &&
      rl::algorithm_named(configure(flags).training.algorithm).runs_on_host())
    flags.at("algo").refuse("an algorithm on the engine, such as acer or dqn");
  return flags;  // NOLINT(bugprone-return-const-ref-from-parameter): only used in a member initialiser
}

}  // namespace

const std::vector<std::string>& shape_settings() {
  static const std::vector<std::string> names{"network",         "memory",       "memory-units",
                                              "actions",         "payload-head", "hidden",
                                              "batch-dialogues", "domain",       "env"};
  return names;
}

Options setup_options() {
  const auto under = [](const char* heading, const std::vector<std::string>& names) {
    Options options = lab::options_named(names);
    for (lab::Option& option : options) option.heading = heading;
    return options;
  };
  return Options{{"workload", "FILE", "A network and a batch, as safetensors, in place of acerlab's own"},
                 {"learners", "L", "Learners side by side", Type::kInteger, "1"},
                 {"algo", "NAME", "acer or acer-composed; with --train, others too", Type::kText, "acer"}} +
         under("Options", {"no-graph", "no-fusion"}) + under("Without --workload", shape_settings()) +
         under("For training", {"preset", "dialogues", "dialogues-per-step"}) + lab::hardware_options();
}

void refuse_together(const Settings& flags, const std::string& name, const std::vector<std::string>& others) {
  for (const std::string& other : others) {
    if (flags.contains(name) && flags.contains(other))
      throw InputError("--{} does not go with --{}; leave one out", other, name);
  }
}

Setup::Setup(const Settings& flags, Algorithms allowed)
    : flags(without_conflicts(flags, allowed)),
      config(configure(flags)),
      learners(number_or(flags, "learners", lab::kLearnerCounts, 1)),
      hardware(lab::Hardware::choose(config)),
      simulator(lab::DialogueTask(config).simulator) {}

ArrayFile Setup::workload_file() const {
  if (!has_workloads())
    throw InputError("--preset and --network shared are timed only in training; give --train");
  if (flags.contains("workload")) return ArrayFile::read(flags.at("workload").text());
  rl::Settings plain = config.training;
  plain.architecture.memory = rl::MemoryKind::kNone;  // `workload` adds it
  return builtin_workload(simulator, plain);
}

Workload Setup::workload(const ArrayFile& file) const {
  Workload workload = Workload::from(file);
  workload.run_as(config.training);
  if (const rl::Architecture& own = config.training.architecture; own.memory != rl::MemoryKind::kNone)
    workload.add_memory(own.memory_units);
  return workload;
}

Training Setup::training() const {
  return {hardware.device,
          &simulator,
          config.training,
          learners,
          config.episodes,
          hardware.threads,
          flags.contains("preset") || flags.contains("algo")
              ? std::optional(config.learner_settings().front())
              : std::nullopt};
}

std::string Setup::describe(const rl::Spaces& spaces, const rl::Settings& settings) const {
  const rl::Architecture& own = settings.architecture;
  const bool master = std::ranges::count(spaces.has_payload, true) > 0;
  return fmt::format(
      "{}{}, {}{}, batch {}{}", own.network == rl::NetworkKind::kShared ? "shared, " : "",
      !master                                       ? "summary"
      : own.payload_head == rl::PayloadHead::kJoint ? "joint"
                                                    : "slots",
      own.network == rl::NetworkKind::kModule ? "module" : fmt::to_string(fmt::join(own.hidden, " x ")),
      own.memory != rl::MemoryKind::kNone ? " with memory" : "", settings.batch_episodes,
      learners > 1 ? ", " + counted(learners, "learner") : "");
}

double Setup::busy_cores() const {
  return hardware.device.is_cuda() ? 0 : 1.0 * learners / kernels::ceil_div(learners, hardware.threads);
}

void Setup::announce_device(const lab::Callbacks& callbacks) const {
  callbacks.announce("Device", hardware.text());
  if (hardware.device.hardware().find("emulator") == std::string::npos) return;
  callbacks.announce("Warning", "the times, peaks, registers and occupancy of an emulator mean nothing");
}

std::string describe_cpu_share(double share) {
  constexpr double kUndisturbed = 0.9;
  return fmt::format("The CPU time was {:.0f}% of the wall time on each core in use{}.\n", 100 * share,
                     share < kUndisturbed
                         ? ". Warning: the cores are shared with other work, so these figures are too slow"
                         : "");
}

}  // namespace acerlab::bench
