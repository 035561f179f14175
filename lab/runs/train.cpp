#include "lab/runs/train.h"

#include <algorithm>

#include "lab/runs/plan.h"
#include "lab/runs/training_loop.h"
#include "lab/tasks/dialogues.h"
#include "lab/tasks/gymnasium.h"

namespace acerlab::lab {

Options training_options() {
  return Options{
             {"config", "FILE.toml", "A file of settings. Flags override it, and it overrides the preset"},
             {"out", "DIR", "A new or empty folder for the run", Type::kText, "runs/DOMAIN-envN-K"},
             {"stop-after", "N", "Checkpoint after N of the planned dialogues or steps, and stop",
              Type::kInteger},
             {"resume", "DIR", "Continue a run that was stopped or killed, or lengthen it, or add seeds"},
             checkpoint_option()} +
         Options(all_settings().begin(), all_settings().end());
}

Run train(const Settings& settings, const Callbacks& callbacks) {
  const RunPlan plan(checked(settings, training_options(), "train"), table_defaults);
  require_kind(kDialogueTask, plan.given);
  return execute_plan(plan, std::make_shared<const DialogueTask>(plan.config), callbacks);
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
    const auto found = GymnasiumTask::defaults(environment, given);
    probe_steps = found.probe_steps;
    return found.settings;
  });
  std::ranges::copy(describe_probe(probe_steps), std::back_inserter(plan.notes));
  require_kind(kGymnasiumTask, plan.given);
  Run run = execute_plan(plan, std::make_shared<const GymnasiumTask>(environment, plan.config), callbacks);
  run.probe_steps = probe_steps;
  return run;
}

}  // namespace acerlab::lab
