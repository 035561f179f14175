#include "lab/runs/train.h"

#include <algorithm>

#include "lab/runs/plan.h"
#include "lab/runs/training_loop.h"
#include "lab/settings/fingerprint.h"
#include "lab/tasks/dialogues.h"
#include "lab/tasks/gymnasium.h"
#include "lab/tasks/world.h"

namespace acerlab::lab {
namespace {

Run train_on(const World& world, Settings asked, const Callbacks& callbacks) {
  asked["world"] = Value(world.name).from("--world");
  const bool is_new = !asked.contains("resume");
  if (is_new && !world.digest.empty()) asked[kWorldDigest] = world.digest;
  if (is_new && asked.contains("init-from")) {
    const RunFolder source = RunFolder::of_policies(asked.at("init-from").text());
    const Settings saved = exists(source.config()) ? source.settings() : Settings();
    if (saved.contains("world") && saved.at("world").text() == world.name) inherit_constants(asked, saved);
  }
  RunPlan plan(asked, [&](const Settings& given) {
    require_kind(kWorldTask, given);
    return world.defaults(given);
  });
  require_kind(kWorldTask, plan.given);
  plan.config.device = world.hardware(plan.given).at("device").text();
  return execute_plan(plan, std::make_shared<const WorldTask>(world, plan.config), callbacks);
}

}  // namespace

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
  const Settings asked = checked(settings, training_options(), "train");
  if (asked.contains("world"))
    return train_on(World::compile(asked, callbacks.announcer("Compile")), asked, callbacks);
  const RunPlan plan(asked, table_defaults);
  if (plan.config.world)
    throw InputError("the run is on the world {}; a header is code, so name it yourself, as --world FILE.h",
                     *plan.config.world);
  require_kind(kDialogueTask, plan.given);
  return execute_plan(plan, std::make_shared<const DialogueTask>(plan.config), callbacks);
}

Run train(const Settings& settings, const worlds::Program& world, const Callbacks& callbacks) {
  const std::string name = world.name;
  return train_on({name.substr(name.rfind(':') + 1), world}, checked(settings, training_options(), "train"),
                  callbacks);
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
