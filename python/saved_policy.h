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
      : folder_(lab::RunFolder::open(run)),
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

  /// The number of the greedy action. An empty mask allows all.
  std::int64_t predict(std::span<const float> observation, std::span<const bool> mask) const {
    if (observation.size() != spaces().cells.size())
      throw InputError("the observation has {} numbers; give {}", observation.size(), spaces().cells.size());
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

 private:
  lab::RunFolder folder_;
  std::uint64_t seed_;
  rl::Policy policy_;
  std::vector<std::string> domains_;
  rl::Agent agent_;
  Numbering numbering_;
};

}  // namespace acerlab::python
