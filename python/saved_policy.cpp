#include "python/saved_policy.h"

#include <fmt/core.h>

#include <cmath>

#include "app/hardware.h"
#include "app/saved_task.h"
#include "engine/error.h"

namespace acerlab::python {

SavedPolicy::SavedPolicy(const app::Arguments& flags)
    : folder_(app::RunFolder::open(std::filesystem::absolute(flags.at("run").text))),
      seed_(folder_.chosen_seed(flags)),
      policy_(rl::Policy::read(path())),
      agent_(policy_),
      numbering_(spaces()) {}

std::int64_t SavedPolicy::predict(std::span<const float> observation, std::span<const bool> mask) const {
  if (observation.size() != spaces().cells.size()) {
    throw InputError(
        fmt::format("the observation has {} numbers; give {}", observation.size(), spaces().cells.size()));
  }
  std::vector<kernels::Cell> cells;
  for (int index = 0; const float value : observation) {
    if (!std::isfinite(value)) throw InputError("the observation holds a number that is not finite");
    if (value != 0) cells.push_back({index, value});
    ++index;
  }
  const std::vector<float> allowed =
      mask.empty() ? std::vector<float>(spaces().summary_actions.size(), 1) : numbering_.summary_mask(mask);
  return numbering_.number(agent_.act(cells, allowed));
}

sim::Score SavedPolicy::evaluate(const app::Arguments& flags) const {
  const app::SavedTask task(flags, folder_.settings());
  const int dialogues = flags.at("dialogues").number<int>(app::kTestDialogues);
  const std::uint64_t users = app::number_or<std::int64_t>(flags, "seed", app::kSeeds, seed_);
  const rl::Policy policy = rl::Policy::read(path(), task.simulator.spaces());
  const Device device = app::Hardware::choose(flags).device;
  const auto found = app::during("the evaluation", device, [&] {
    return rl::evaluate(device, task.simulator, {policy}, {users}, dialogues);
  });
  return app::scores_of({seed_}, found).front().score;
}

}  // namespace acerlab::python
