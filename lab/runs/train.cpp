#include "lab/runs/train.h"

#include <algorithm>
#include <cctype>

#include "lab/runs/own_environment.h"
#include "lab/runs/plan.h"
#include "lab/runs/training_loop.h"

namespace acerlab::lab {

Options training_options() {
  return Options{
             {"config", "FILE.toml", "A file of settings. Those given here beat it, and it beats the preset"},
             {"out", "DIR", "A new or empty folder for the run", Type::kText, "runs/DOMAIN-envN-K"},
             {"stop-after", "N", "Checkpoint after N dialogues of the planned run, and stop", Type::kInteger},
             {"resume", "DIR", "Continue a run that was stopped or killed, or with more dialogues or seeds"},
             checkpoint_option()} +
         Options(all_settings().begin(), all_settings().end());
}

Run train(const Settings& settings, const Callbacks& callbacks) {
  const RunPlan plan(checked(settings, training_options(), "train"), table_defaults);
  require_dialogues(plan.given);
  const auto task = std::make_shared<const Task>(plan.config);
  const auto check = [&](Device device, RunSize size) {
    return self_check(device, task->simulator, plan.config.training, size, callbacks);
  };
  Run run =
      carry_out(plan, {task->simulator, task->name(), task->text(), check, task->assumptions()}, callbacks);
  run.task = task;
  return run;
}

Run train(const Settings& settings, rl::Spaces spaces, rl::HostEnvironment::Maker make,
          const Callbacks& callbacks) {
  return train(settings, rl::HostEnvironment(std::move(spaces), std::move(make)), callbacks);
}

Run train(const Settings& settings, const rl::HostEnvironment& environment, const Callbacks& callbacks) {
  Settings asked = checked(settings, training_options(), "train");
  if (!asked.contains("resume") && !environment.arguments.empty())
    asked[kGymnasiumArguments] = environment.arguments;
  int probe_steps = 0;
  RunPlan plan(asked, [&](const Settings& given) {
    const EnvironmentDefaults found = defaults_on(environment, given);
    probe_steps = found.probe_steps;
    return found.settings;
  });
  std::ranges::copy(describe_probe(probe_steps), std::back_inserter(plan.notes));
  const Config& config = plan.config;
  const rl::HostEnvironment segmented = suited(environment, config, plan.given);
  std::string name = config.gymnasium.value_or("");
  const std::string description = describe(segmented, name);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  // The check needs both devices to play the same episodes, which only the simulator promises.
  const auto check = [&](Device device, RunSize size) {
    return self_check(device, Task(config).simulator, config.training, size, callbacks);
  };
  Run run = carry_out(plan, {segmented, name, description, check}, callbacks);
  run.probe_steps = probe_steps;
  return run;
}

}  // namespace acerlab::lab
