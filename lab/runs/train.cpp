#include "lab/runs/train.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "lab/runs/plan.h"
#include "lab/runs/training_loop.h"
#include "rl/algorithm.h"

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
  const RunPlan plan(checked(settings, training_options(), "train"));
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
  // Every step waits for the host, which gains nothing from a GPU. Python would gain nothing from threads
  // either. Test episodes may be long.
  const RunPlan plan(checked(settings, training_options(), "train"),
                     {{"device", "cpu"}, {"threads", 1}, {"eval-dialogues", 10}});
  const Config& config = plan.config;
  if (const Settings task = only(plan.given, task_options()); !task.empty())
    throw InputError(task.begin()->second.origin +
                     " is for dialogues; leave it out, and give a Gymnasium environment its own settings "
                     "when you make it");
  if (!config.gymnasium)
    throw InputError("the environment has no name; give it one as the setting gymnasium");
  if (config.pretraining.wanted()) throw InputError("--pretrain imitates dialogues; leave it out");
  if (rl::algorithm_named(config.training.algorithm).runs_on_host())
    throw InputError(config.training.algorithm +
                     " is for dialogues; give an algorithm on the engine, such as acer or dqn");

  std::string name = *config.gymnasium;
  spaces.segment = std::min(config.segment_steps, spaces.horizon);
  const std::string description =
      fmt::format("{}: {}, {}; segments of up to {}", name, counted(spaces.cells.size(), "input"),
                  counted(spaces.summary_actions.size(), "action"), counted(spaces.segment, "step"));
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  // The check needs both devices to play the same episodes, which only the simulator promises.
  const auto check = [&](Device device, RunSize size) {
    return self_check(device, Task(config).simulator, config.training, size, callbacks);
  };
  return carry_out(plan, {rl::HostEnvironment(std::move(spaces), std::move(make)), name, description, check},
                   callbacks);
}

}  // namespace acerlab::lab
