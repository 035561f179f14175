// One seed's policy of a run, for acerlab.load.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <span>

#include "lab/runs/run_folder.h"
#include "python/numbering.h"
#include "rl/agent.h"

namespace acerlab::python {

class SavedPolicy {
 public:
  /// That of the setting `seed`, or else the run's first.
  SavedPolicy(const std::filesystem::path& run, const lab::Settings& settings)
      : seed_(lab::RunFolder::open(run).chosen_seed(settings)),
        policy_(rl::Policy::read(lab::RunFolder(run).policy(seed_))),
        agent_(policy_),
        numbering_(spaces()) {}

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
  std::uint64_t seed_;
  rl::Policy policy_;
  rl::Agent agent_;
  Numbering numbering_;
};

}  // namespace acerlab::python
