#include "rl/host_environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/error.h"

namespace acerlab::rl {
namespace {

void check(const StepResult& result, const Spaces& spaces) {
  const auto refuse = [](const std::string& what) { throw InputError("the environment gave " + what); };
  const auto& [observation, mask, outcome] = result;
  if (observation.size() != spaces.cells.size())
    refuse(fmt::format("an observation of {} numbers, not {}", observation.size(), spaces.cells.size()));
  if (!std::ranges::all_of(observation, [](float value) { return std::isfinite(value); }))
    refuse("an observation that is not finite");
  if (std::ssize(observation) - std::ranges::count(observation, 0) > spaces.max_cells)
    refuse(fmt::format("an observation with more than {} cells that are not zero", spaces.max_cells));
  if (!std::isfinite(outcome.reward)) refuse("a reward that is not finite");
  if (mask.empty()) return;
  if (mask.size() != spaces.summary_actions.size())
    refuse(fmt::format("a mask of {} actions, not {}", mask.size(), spaces.summary_actions.size()));
  if (outcome.status == Status::kRunning && std::ranges::count(mask, true) == 0)
    refuse("a mask that allows no action");
}

class Worlds : public Episodes {
 public:
  Worlds(const Spaces& spaces, const HostEnvironment::Maker& make, Device device, const Shape& rows)
      : spaces_(spaces), device_(device), rows_(rows), worlds_(rows.elements()), results_(rows.elements()) {
    std::ranges::generate(worlds_, make);
    for (StepResult& result : results_) result.outcome.status = Status::kTerminal;
  }

  TimeStep reset(const Tensor& seeds, const Tensor& first, Purpose purpose) override {
    const std::vector<std::uint64_t> own_seeds = seeds.to_host<std::uint64_t>();
    const std::vector<int> own_first = first.to_host<int>();
    const bool in_segments = purpose == Purpose::kTraining && spaces_.segment > 0;
    for (int i = 0; i < std::ssize(worlds_); ++i) {
      if (!in_segments || results_[i].outcome.status != Status::kRunning) {
        const int learner = i / rows_[kRows];
        const int number = own_first.at(learner) + i % rows_[kRows];
        results_[i] = worlds_[i]->reset(kernels::Random(own_seeds.at(learner), purpose, number).bits());
      }
      results_[i].outcome = {};
    }
    return time_step();
  }

  TimeStep step(const Tensor& actions) override {
    const std::vector<Action> taken = actions.to_host<Action>();
    for (std::size_t i = 0; i < worlds_.size(); ++i) {
      StepResult& result = results_[i];
      if (result.outcome.status == Status::kRunning) {
        result = worlds_[i]->step(taken.at(i).summary);
      } else {
        result = {
            std::vector<float>(spaces_.cells.size()), {}, {0, result.outcome.status, result.outcome.success}};
      }
    }
    return time_step();
  }

 private:
  TimeStep time_step() const {
    const int inputs = static_cast<int>(spaces_.cells.size());
    const int actions = static_cast<int>(spaces_.summary_actions.size());
    std::vector<kernels::Cell> cells(results_.size() * spaces_.max_cells);
    std::vector<int> counts(results_.size());
    std::vector<float> masks(results_.size() * actions, 1);
    std::vector<Outcome> outcomes;
    for (std::size_t i = 0; i < results_.size(); ++i) {
      check(results_[i], spaces_);
      const auto& [observation, mask, outcome] = results_[i];
      for (int cell = 0; cell < inputs; ++cell) {
        if (observation[cell] != 0) cells[i * spaces_.max_cells + counts[i]++] = {cell, observation[cell]};
      }
      // The last mask of an episode may allow nothing.
      if (std::ranges::count(mask, true) > 0) std::copy(mask.begin(), mask.end(), &masks[i * actions]);
      outcomes.push_back(outcome);
    }
    return {{Tensor::from_host(device_, rows_.with(kCols, spaces_.max_cells), cells),
             Tensor::from_host(device_, rows_, counts), inputs},
            Tensor::from_host(device_, rows_.with(kCols, actions), masks),
            Tensor::from_host(device_, rows_, outcomes)};
  }

  const Spaces& spaces_;
  Device device_;
  Shape rows_;
  std::vector<std::unique_ptr<World>> worlds_;
  std::vector<StepResult> results_;
};

}  // namespace

HostEnvironment::HostEnvironment(Spaces spaces, Maker make)
    : spaces_(std::move(spaces)), make_(std::move(make)) {
  if (spaces_.cells.empty() || spaces_.summary_actions.empty() || spaces_.horizon < 1)
    throw InputError("an environment needs a cell to observe, an action, and a horizon of at least 1");
  if (!spaces_.payload_slots.empty())
    throw InputError("a World takes no payloads; derive from Environment instead");
  spaces_.has_payload.assign(spaces_.summary_actions.size(), false);
  if (spaces_.max_cells < 1) spaces_.max_cells = static_cast<int>(spaces_.cells.size());
}

std::unique_ptr<Episodes> HostEnvironment::open(Device device, int learners, int episodes) const {
  return std::make_unique<Worlds>(spaces_, make_, device, Shape{learners, episodes, 1});
}

}  // namespace acerlab::rl
