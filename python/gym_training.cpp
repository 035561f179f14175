#include "python/gym_training.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <utility>

#include "app/course.h"
#include "app/self_check.h"
#include "engine/error.h"
#include "rl/algorithm.h"

namespace acerlab::python {
namespace {

/// Every step waits for Python, which gains nothing from a GPU or from threads. Test episodes may be long.
app::Arguments gym_defaults() {
  app::Arguments defaults;
  for (const auto& [name, text] : {std::pair{"device", "cpu"}, {"threads", "1"}, {"eval-dialogues", "10"}})
    defaults[name] = {name, text};
  return defaults;
}

void refuse_task(const app::Arguments& given) {
  for (const app::Setting& setting : app::settings()) {
    if (setting.option.group != std::string_view(app::kTaskGroup) || !given.contains(setting.option.name))
      continue;
    throw InputError(
        fmt::format("{} is for dialogues; leave it out, and give a Gymnasium environment its own "
                    "settings when you make it",
                    given.at(setting.option.name).origin));
  }
}

std::string folder_name(std::string id) {
  std::ranges::replace_if(
      id, [](unsigned char letter) { return std::isalnum(letter) == 0; }, '-');
  return id;
}

}  // namespace

app::Report train_on_worlds(const app::Arguments& flags, rl::Spaces spaces, rl::HostEnvironment::Maker make) {
  const app::Plan plan(flags, gym_defaults());
  refuse_task(plan.given);
  const app::Config& config = plan.config;
  if (config.pretraining.wanted()) throw InputError("--pretrain imitates dialogues; leave it out");
  if (rl::algorithm_named(config.training.algorithm).runs_on_host()) {
    throw InputError(fmt::format("{} is for dialogues; give an algorithm on the engine, such as acer or dqn",
                                 config.training.algorithm));
  }
  const std::string& id = flags.at("gymnasium").text;
  spaces.segment = std::min(config.segment_steps, spaces.horizon);
  const std::string description = fmt::format(
      "{}: {}, {}; segments of up to {}", id, app::counted(spaces.cells.size(), "input"),
      app::counted(spaces.summary_actions.size(), "action"), app::counted(spaces.segment, "step"));
  const rl::HostEnvironment environment(std::move(spaces), std::move(make));

  // The check needs both devices to play the same episodes, which only the simulator promises.
  const auto check = [&](Device device, app::RunSize size) {
    return app::self_check(device, sim::Simulator(sim::load_domain(config.domain, {}), config.task),
                           config.training, size);
  };
  return app::carry_out(plan, {environment, folder_name(id), description, check,
                               [](const auto&... /*run*/) { return app::Report(); }});
}

}  // namespace acerlab::python
