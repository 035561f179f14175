#include "lab/tasks/world.h"

#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "lab/tasks/probe.h"
#include "rl/algorithm.h"
#include "worlds/compiler.h"

namespace acerlab::lab {
namespace {

using worlds::Compiler;

constexpr int kDefaultSteps = 1'000'000, kTestsOfAWorld = 20, kBriefSteps = 32;

std::map<std::string, double> constants_in(const Settings& given) {
  std::map<std::string, double> constants;
  for (const std::string& item : configure(only(given, options_named({"constants"}))).constants) {
    const std::size_t equals = item.find('=');
    if (equals == std::string::npos)
      given.at("constants").refuse("a name and a number, as in speed=2,size=8");
    std::string name = item.substr(0, equals);
    std::erase(name, ' ');
    const std::string word = canonical(item.substr(equals + 1));
    const Value value = word == "true"    ? Value(1)
                        : word == "false" ? Value(0)
                                          : Value::parse(item.substr(equals + 1), Type::kReal);
    if (!constants.emplace(name, value.from("the constant " + name).number<double>({-HUGE_VAL})).second)
      throw InputError("the constant {} is set twice; keep one", name);
  }
  return constants;
}

Settings world_settings(const Config& config) {
  Settings settings{{"check-world", config.checks_world}};
  if (!config.constants.empty()) settings["constants"] = config.constants;
  return settings;
}

}  // namespace

void inherit_constants(Settings& given, const Settings& saved) {
  if (!given.contains("constants")) return given.merge(only(saved, options_named({"constants"})));
  std::map<std::string, double> all = constants_in(given);
  all.merge(constants_in(saved));
  std::vector<std::string> items;
  for (const auto& [name, value] : all) items.push_back(fmt::format("{}={}", name, value));
  given["constants"] = Value(items).from(given.at("constants").origin);
}

World World::compile(const Settings& given, const Note& note) {
  const std::filesystem::path header = given.at("world").text();
  const auto compiled_by = [note, header = absolute(header)](const Compiler& compiler) {
    return worlds::compile(header, compiler, [&] {
      if (note) note(fmt::format("{} with {}, once", header.filename().string(), compiler.program.back()));
    });
  };
  const auto [program, digest] = compiled_by(Compiler::for_cpu(is_on(given, "check-world")));
  struct OnGpus {
    std::mutex mutex;
    std::map<int, worlds::Program> programs;
  };
  const auto for_gpu = [=, digest = digest, gpus = std::make_shared<OnGpus>()](Device gpu) {
    const std::lock_guard lock(gpus->mutex);
    if (!gpus->programs.contains(gpu.index())) {
      const worlds::Compiled own = compiled_by(Compiler::for_gpu(gpu.index()));
      if (own.digest != digest)
        throw InputError("{} was edited during the run; start it again", header.string());
      gpus->programs[gpu.index()] = own.program;
    }
    return gpus->programs.at(gpu.index());
  };
  std::string name = valid_utf8(header.stem());
  std::ranges::replace(name, '.', '-');
  return {name, program, digest, for_gpu};
}

worlds::Environment World::environment(const Settings& given, worlds::Environment::Options options) const {
  options.constants = constants_in(given);
  options.is_checked = options.is_checked || is_on(given, "check-world");
  return {program, options, for_gpu};
}

Settings World::hardware(const Settings& given) const {
  const std::string device = configure(only(given, options_named({"device"}))).device;
  if (is_on(given, "check-world") && device.starts_with("cuda"))
    throw InputError("--check-world runs on the CPU; leave out one or the other");
  const bool has_kernels =
      for_gpu ? Device::gpus() == 0 || Compiler::for_gpu(0).is_installed() : program.move_on_cuda != nullptr;
  return {{"device", device == "auto" && (is_on(given, "check-world") || !has_kernels) ? "cpu" : device}};
}

Settings World::defaults(const Settings& given) const {
  const worlds::Environment checked = environment(given, {.is_checked = true});
  Settings defaults{{"eval-dialogues", kTestsOfAWorld}};
  if (!given.contains("dialogues")) defaults["steps"] = kDefaultSteps;

  Config plain =
      configure(only(given, options_named({"algo", "network", "memory", "memory-units", "payload-head"})));
  trace_network(plain, checked.spaces());
  const auto& graph = plain.training.architecture.graph;
  if (rl::algorithm_named(plain.training.algorithm).has(rl::Feature::kTraces))
    defaults["preset"] = graph && graph->state_size() > 0 ? "memory" : "world";

  Settings own = only(given, options_named({"algo", "preset", "seeds", "discount"}));
  own.merge(only(defaults, options_named({"preset"})));
  const Config config = configure(own);
  Probe probe(checked, config.per_seed.front().learner.acer.discount);
  probe.play();
  if (config.preset == "world") defaults["reward-scale"] = probe.rms_reward_scale();
  // Built-in ACER reads its average network only for a trust region, and Adam skips one that stands still.
  if (config.preset == "world" && config.training.algorithm == "acer" && !given.contains("trust-region"))
    defaults["average-decay"] = 1.0;
  if (config.preset == "memory") defaults["reward-scale"] = probe.reward_scale();
  if (given.contains("dialogues") && !given.contains("eval-every") && config.preset == "world")
    defaults["eval-every"] = kernels::ceil_div(given.at("dialogues").number<int>(kCount), kTestsOfAWorld);
  return defaults;
}

WorldTask::WorldTask(const World& world, const Config& config)
    : name_(world.name),
      environment_(world.environment(world_settings(config), {.segment = config.segment_steps})),
      brief_(world.environment(world_settings(config),
                               {.segment = config.segment_steps, .horizon = kBriefSteps})) {
  if (!world.digest.empty() && config.world_digest.value_or(world.digest) != world.digest)
    throw InputError(
        "the header of {} has changed since the run began; put it back, start from the run's policies with "
        "--init-from, or delete world_digest from its config.toml if the rules are the same",
        name_);
  if (rl::algorithm_named(config.training.algorithm).runs_on_host())
    throw InputError("{} is for the simulator; give an algorithm on the engine, such as acer or dqn",
                     config.training.algorithm);
}

std::string describe(const worlds::Environment& environment) {
  const worlds::Program& program = environment.program();
  std::string text = fmt::format("{}: {}, {}", program.name, counted(program.observations, "input"),
                                 counted(program.actions, "action"));
  if (program.switches > 0) text += " with " + counted(program.switches, "bit");
  if (const int segment = environment.spaces().segment; segment > 0)
    text += "; segments of up to " + counted(segment, "step");
  for (const char* separator = "; "; const auto& [name, value] : environment.constants())
    text += fmt::format("{}{}={:g}", std::exchange(separator, ", "), name, value);
  return text;
}

}  // namespace acerlab::lab
