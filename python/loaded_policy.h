// One seed's saved policy, which acerlab.load wraps. python/numbering.h explains how actions are numbered.
#pragma once

#include <cmath>
#include <cstdint>
#include <filesystem>
#include <span>

#include "lab/runs/saved_policies.h"
#include "lab/tasks/dialogues.h"
#include "python/numbering.h"
#include "rl/agent.h"
#include "rl/networks.h"

namespace acerlab::python {

class LoadedPolicy {
 public:
  /// Loads the setting `seed`, or else the run's first seed. Task settings adapt the policy to that task.
  LoadedPolicy(const std::filesystem::path& run, const lab::Settings& settings)
      : run_(is_directory(run) ? absolute(run) : run),
        saved_(lab::RunFolder::open(run), settings),
        policy_(only(settings, lab::dialogue_options()).empty()
                    ? saved_.policy
                    : saved_.laid_out(lab::DialogueTask::of_run(saved_.settings, settings, saved_.domains)
                                          .simulator.spaces())),
        domains_(lab::configure(only(settings, lab::options_named({"domain"}))).domains),
        agent_(policy_),
        numbering_(spaces()) {}

  const lab::SavedPolicy& saved() const { return saved_; }
  /// Returns the policy in its file format, as adapted to its task.
  ArrayFile file() const { return policy_.file(); }
  /// Return the run and the `domain` setting in a form that is independent of the working directory.
  const std::filesystem::path& run() const { return run_; }
  const std::vector<std::string>& domains() const { return domains_; }
  nn::Model graph() const { return *rl::graph_of(spaces(), policy_.architecture); }
  bool acts_on_q() const { return policy_.architecture.heads == rl::HeadSet::kQ; }
  std::size_t state_size() const { return agent_.state().size(); }
  const rl::Spaces& spaces() const { return policy_.spaces; }
  const Numbering& numbering() const { return numbering_; }

  struct Question {
    std::span<const float> observation;
    std::span<const bool> mask;  ///< empty to allow every action
    std::span<const float> state;
  };
  /// Returns the number of the greedy action.
  std::int64_t predict(const Question& asked) const {
    return numbering_.number(agent_at(asked).act(cells_of(asked.observation), allowed(asked.mask)));
  }
  /// Returns V, in units of the scaled rewards that training uses.
  double value(const Question& asked) const {
    return agent_at(asked).value(cells_of(asked.observation), allowed(asked.mask));
  }
  /// Returns each allowed action's probability, and its Q in units of the scaled rewards.
  std::vector<rl::RatedAction> rated(const Question& asked) const {
    return agent_at(asked).likeliest(cells_of(asked.observation), allowed(asked.mask),
                                     static_cast<int>(listed_actions()));
  }
  const std::vector<float>& next_state(const Question& asked) const {
    agent_at(asked).observe(cells_of(asked.observation));
    return agent_.state();
  }

  std::size_t listed_actions() const {
    constexpr std::int64_t kMost = 1 << 22;
    if (numbering_.size() > kMost)
      throw InputError("{} are too many to list; ask for the value, or the greedy action",
                       lab::counted(numbering_.size(), "action"));
    return numbering_.size();
  }

 private:
  rl::Agent& agent_at(const Question& asked) const {
    agent_.remember(asked.state);
    return agent_;
  }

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

  std::filesystem::path run_;
  lab::SavedPolicy saved_;
  rl::Policy policy_;
  std::vector<std::string> domains_;
  mutable rl::Agent agent_;  // each question sets its state, under the GIL
  Numbering numbering_;
};

}  // namespace acerlab::python
