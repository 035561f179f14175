// One seed's policy of a run, for acerlab.load.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <span>

#include "lab/runs/run_folder.h"
#include "lab/runs/task.h"
#include "python/numbering.h"
#include "rl/agent.h"

namespace acerlab::python {

class SavedPolicy {
 public:
  /// That of the setting `seed`, or else the run's first. With settings of the task, it is laid out for that.
  SavedPolicy(const std::filesystem::path& run, const lab::Settings& settings)
      : folder_(lab::RunFolder::open(run).with_policies(settings)),
        seed_(folder_.chosen_seed(settings)),
        policy_(only(settings, lab::task_options()).empty()
                    ? rl::Policy::read(path())
                    : rl::Policy::read(path(),
                                       lab::Task::of_run(folder_.settings(), settings).simulator.spaces())),
        domains_(lab::configure(only(settings, lab::options_named({"domain"}))).domains),
        agent_(policy_),
        numbering_(spaces()) {}

  std::filesystem::path path() const { return folder_.policy(seed_); }
  /// What opens the same run and the same `domain` from any folder.
  std::filesystem::path run() const {
    return is_directory(folder_.path()) ? absolute(folder_.path()) : folder_.path();
  }
  const std::vector<std::string>& domains() const { return domains_; }
  /// The names of a network's heads.
  std::vector<std::string> heads() const {
    std::vector<std::string> names;
    const rl::ActorCritic model(Device::cpu(), spaces(), policy_.architecture);
    for (const Network::Head& head : model.heads()) names.push_back(head.name);
    return names;
  }

  std::uint64_t seed() const { return seed_; }
  const rl::Spaces& spaces() const { return policy_.spaces; }
  const Numbering& numbering() const { return numbering_; }

  // In these an empty mask allows all.
  /// The number of the greedy action.
  std::int64_t predict(std::span<const float> observation, std::span<const bool> mask) const {
    return numbering_.number(agent_.act(cells_of(observation), allowed(mask)));
  }
  /// V, on the scale of the update's rewards.
  double value(std::span<const float> observation, std::span<const bool> mask) const {
    return agent_.value(cells_of(observation), allowed(mask));
  }
  /// Each allowed action's probability, and its Q on that scale.
  std::vector<rl::RatedAction> rated(std::span<const float> observation, std::span<const bool> mask) const {
    return agent_.likeliest(cells_of(observation), allowed(mask), static_cast<int>(listed_actions()));
  }
  std::size_t listed_actions() const {
    constexpr std::int64_t kMost = 1 << 22;
    if (numbering_.size() > kMost)
      throw InputError("{} are too many to list; ask for the value, or the greedy action",
                       lab::counted(numbering_.size(), "action"));
    return numbering_.size();
  }
  float reward_scale() const { return folder_.reward_scale(seed_); }

 private:
  std::vector<kernels::Cell> cells_of(std::span<const float> observation) const {
    if (observation.size() != spaces().cells.size())
      throw InputError("the observation has {} numbers; give {}", observation.size(), spaces().cells.size());
    std::vector<kernels::Cell> cells;
    for (int index = 0; const float value : observation) {
      if (!std::isfinite(value)) throw InputError("the observation holds a number that is not finite");
      if (value != 0) cells.push_back({index, value});
      ++index;
    }
    return cells;
  }

  std::vector<float> allowed(std::span<const bool> mask) const {
    return mask.empty() ? std::vector<float>(spaces().summary_actions.size(), 1)
                        : numbering_.summary_mask(mask);
  }

  lab::RunFolder folder_;
  std::uint64_t seed_;
  rl::Policy policy_;
  std::vector<std::string> domains_;
  rl::Agent agent_;
  Numbering numbering_;
};

}  // namespace acerlab::python
