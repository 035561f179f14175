#include "rl/host_environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "engine/error.h"
#include "engine/safetensors.h"

namespace acerlab::rl {
namespace {

[[noreturn]] void refuse(const std::string& what) { throw InputError("the environment gave " + what); }

bool is_running(Outcome last) { return last.status == Status::kRunning || last.status == Status::kRestarted; }

void check_mask(const StepResult& result, const Spaces& spaces) {
  const std::vector<bool>& mask = result.mask;
  if (mask.empty()) return;
  if (mask.size() != spaces.summary_actions.size())
    refuse(fmt::format("a mask of {} actions, not {}", mask.size(), spaces.summary_actions.size()));
  if (is_running(result.outcome) && std::ranges::count(mask, true) == 0)
    refuse("a mask that allows no action");
}

void check(const StepResult& result, const Spaces& spaces) {
  const auto& [observation, mask, outcome] = result;
  if (observation.size() != spaces.cells.size())
    refuse(fmt::format("an observation of {} numbers, not {}", observation.size(), spaces.cells.size()));
  if (!std::ranges::all_of(observation, [](float value) { return std::isfinite(value); }))
    refuse("an observation that is not finite");
  if (std::ssize(observation) - std::ranges::count(observation, 0) > spaces.max_cells)
    refuse(fmt::format("an observation with more than {} cells that are not zero", spaces.max_cells));
  if (!std::isfinite(outcome.reward)) refuse("a reward that is not finite");
  check_mask(result, spaces);
}

TimeStep time_step_of(const std::vector<StepResult>& results, const Spaces& spaces, Device device,
                      const Shape& rows) {
  const int inputs = static_cast<int>(spaces.cells.size());
  const int actions = static_cast<int>(spaces.summary_actions.size());
  std::vector<kernels::Cell> cells(results.size() * spaces.max_cells);
  std::vector<int> counts(results.size());
  std::vector<float> masks(results.size() * actions, 1);
  std::vector<Outcome> outcomes;
  for (std::size_t i = 0; i < results.size(); ++i) {
    check(results[i], spaces);
    const auto& [observation, mask, outcome] = results[i];
    for (int cell = 0; cell < inputs; ++cell) {
      const float value = spaces.scales.empty()
                              ? observation[cell]
                              : (observation[cell] - spaces.shifts[cell]) / spaces.scales[cell];
      if (value != 0) cells[i * spaces.max_cells + counts[i]++] = {cell, value};
    }
    // The last mask of an episode may allow nothing.
    if (std::ranges::count(mask, true) > 0) std::copy(mask.begin(), mask.end(), &masks[i * actions]);
    outcomes.push_back(outcome);
  }
  return {{Tensor::from_host(device, rows.with(kCols, spaces.max_cells), cells),
           Tensor::from_host(device, rows, counts), inputs},
          Tensor::from_host(device, rows.with(kCols, actions), masks),
          Tensor::from_host(device, rows, outcomes)};
}

/// Returns the result of stepping an episode that has already ended.
StepResult idle(const Spaces& spaces, Outcome last) {
  return {spaces.shifts.empty() ? std::vector<float>(spaces.cells.size()) : spaces.shifts,
          {},
          {0, last.status, last.success}};
}

class Worlds : public Episodes {
 public:
  Worlds(const Spaces& spaces, const HostEnvironment::Maker& make, Device device, const Shape& rows)
      : spaces_(spaces),
        device_(device),
        rows_(rows),
        worlds_(rows.elements()),
        results_(rows.elements()),
        trails_(rows.elements()) {
    std::ranges::generate(worlds_, make);
    for (StepResult& result : results_) result.outcome.status = Status::kTerminal;
  }

  TimeStep reset(const Tensor& seeds, const Tensor& first, Purpose purpose) override {
    const std::vector<std::uint64_t> own_seeds = seeds.to_host<std::uint64_t>();
    const std::vector<int> own_first = first.to_host<int>();
    const bool in_segments = purpose == Purpose::kTraining && spaces_.segment > 0;
    for (int i = 0; i < std::ssize(worlds_); ++i) {
      const bool goes_on = in_segments && is_running(results_[i].outcome);
      if (!goes_on) {
        const int learner = i / rows_[kRows];
        const int number = own_first.at(learner) + i % rows_[kRows];
        const std::uint32_t seed = kernels::Random(own_seeds.at(learner), purpose, number).bits();
        results_[i] = worlds_[i]->reset(seed);
        if (in_segments) trails_[i] = {seed};
      }
      results_[i].outcome = {.status = in_segments && !goes_on ? Status::kRestarted : Status::kRunning};
    }
    return time_step_of(results_, spaces_, device_, rows_);
  }

  TimeStep step(const Tensor& actions) override {
    const std::vector<Action> taken = actions.to_host<Action>();
    for (std::size_t i = 0; i < worlds_.size(); ++i) {
      StepResult& result = results_[i];
      Trail& trail = trails_[i];
      if (trail.size() > kLongestTrail) trail.clear();
      if (!trail.empty())
        trail.insert(trail.end(), {static_cast<std::uint64_t>(taken.at(i).summary), taken[i].payload});
      result = is_running(result.outcome) ? worlds_[i]->take(taken.at(i)) : idle(spaces_, result.outcome);
    }
    return time_step_of(results_, spaces_, device_, rows_);
  }

  void save(int learner, ArrayFile& checkpoint) const override {
    for (int row = 0, i = learner * rows_[kRows]; row < rows_[kRows]; ++row, ++i) {
      if (is_running(results_[i].outcome) && !trails_[i].empty())
        checkpoint.set(trail_name(row), {std::ssize(trails_[i])}, trails_[i]);
    }
  }

  void restore(int learner, const ArrayFile& checkpoint) override {
    for (int row = 0, i = learner * rows_[kRows]; row < rows_[kRows]; ++row, ++i) {
      const std::string name = trail_name(row);
      trails_[i] =
          checkpoint.has(name) ? checkpoint.get<std::uint64_t>(name, checkpoint.sizes(name)) : Trail();
      results_[i] = retraced(*worlds_[i], trails_[i]);
    }
  }

 private:
  /// An episode's seed, and then each action's summary and payload. They determine the state of its World.
  using Trail = std::vector<std::uint64_t>;
  /// An episode with a longer trail would take too long to play again, so a resumed run starts a new one.
  static constexpr std::size_t kLongestTrail = 200'000;

  static std::string trail_name(int row) { return fmt::format("episode.{}", row); }

  /// Plays an episode again. The result is terminal if that fails, as it may if the World has draws of its
  /// own.
  StepResult retraced(World& world, const Trail& trail) const {
    const StepResult over{.outcome = {.status = Status::kTerminal}};
    StepResult now = trail.empty() ? over : world.reset(static_cast<std::uint32_t>(trail.front()));
    for (std::size_t i = 1; i + 1 < trail.size() && is_running(now.outcome); i += 2) {
      check(now, spaces_);
      const bool is_allowed =
          trail[i] < spaces_.summary_actions.size() && (now.mask.empty() || now.mask[trail[i]]);
      now = is_allowed ? world.take({static_cast<int>(trail[i]), trail[i + 1]}) : over;
    }
    return now;
  }

  const Spaces& spaces_;
  Device device_;
  Shape rows_;
  std::vector<std::unique_ptr<World>> worlds_;
  std::vector<StepResult> results_;
  std::vector<Trail> trails_;  // empty except in training by segments
};

/// Splits each learner's episodes over as many VectorWorlds as needed. Surplus rows are stepped but ignored.
class VectorWorlds : public Episodes {
 public:
  VectorWorlds(const Spaces& spaces, const HostEnvironment::VectorMaker& make, int width, Device device,
               const Shape& rows)
      : spaces_(spaces),
        device_(device),
        rows_(rows),
        width_(width),
        results_(rows.elements()),
        ended_(rows.elements()) {
    for (int learner = 0; learner < rows[kLearners]; ++learner) {
      for (int row = 0; row < rows[kRows]; row += width)
        parts_.push_back(
            {make(), learner, row, learner * rows[kRows] + row, std::min(width, rows[kRows] - row)});
    }
  }

  TimeStep reset(const Tensor& seeds, const Tensor& first, Purpose purpose) override {
    const bool was_training = std::exchange(restarts_, purpose == Purpose::kTraining && spaces_.segment > 0);
    for (Part& part : parts_) {
      if (was_training && restarts_) break;
      kernels::Random random(seeds.to_host<std::uint64_t>().at(part.learner), purpose,
                             first.to_host<int>().at(part.learner) + part.row);
      std::copy_n(noted(part, part.world->reset(random.bits())).begin(), part.count,
                  results_.begin() + part.first);
      std::fill_n(ended_.begin() + part.first, part.count, false);
    }
    for (StepResult& result : results_) {
      const bool has_begun = restarts_ && (!was_training || result.outcome.status == Status::kRestarted);
      result.outcome = {.status = has_begun ? Status::kRestarted : Status::kRunning};
    }
    return time_step_of(results_, spaces_, device_, rows_);
  }

  TimeStep step(const Tensor& actions) override {
    const std::vector<Action> taken = actions.to_host<Action>();
    for (Part& part : parts_) {
      std::vector<Action> own = part.allowed;
      for (int i = 0; i < part.count; ++i) {
        if (!ended_[part.first + i]) own[i] = taken.at(part.first + i);
      }
      std::vector<StepResult> next = noted(part, part.world->step(own));
      for (int i = 0; i < part.count; ++i) set_result(part.first + i, std::move(next[i]));
    }
    return time_step_of(results_, spaces_, device_, rows_);
  }

 private:
  struct Part {
    std::unique_ptr<VectorWorld> world;
    int learner, row;
    int first, count;  ///< this world's range in `results_`
    /// One allowed action per row, since a row that the agent does not control must still take an action.
    std::vector<Action> allowed;
  };

  std::vector<StepResult> noted(Part& part, std::vector<StepResult> results) const {
    if (std::ssize(results) != width_)
      throw InputError("the environment gave {} results, not {}", results.size(), width_);
    part.allowed.clear();
    for (const StepResult& result : results) {
      check_mask(result, spaces_);
      const auto first = std::ranges::find(result.mask, true);
      part.allowed.push_back(
          {first == result.mask.end() ? 0 : static_cast<int>(first - result.mask.begin()), 0});
    }
    return results;
  }

  void set_result(int row, StepResult next) {
    Status& status = next.outcome.status;
    const bool was_over = ended_[row];
    ended_[row] = status != Status::kRunning || (was_over && !restarts_);
    if (was_over && !restarts_) next = idle(spaces_, results_[row].outcome);
    // The last mask of an episode may allow nothing.
    if (std::ranges::count(next.mask, true) == 0) next.mask.clear();
    if (restarts_)
      status = was_over                      ? Status::kRestarted
               : status == Status::kTerminal ? Status::kTerminalThenRestarts
                                             : Status::kRunning;
    results_[row] = std::move(next);
  }

  const Spaces& spaces_;
  Device device_;
  Shape rows_;
  int width_;
  std::vector<Part> parts_;
  std::vector<StepResult> results_;
  std::vector<bool> ended_;  // whether the row's last step (in evaluation, any step) ended an episode
  bool restarts_ = false;    // whether a row continues into its next episode, as in training
};

}  // namespace

HostEnvironment::HostEnvironment(Spaces spaces, Maker make)
    : spaces_(std::move(spaces)), make_(std::move(make)) {
  if (spaces_.cells.empty() || spaces_.summary_actions.empty() || spaces_.horizon < 1)
    throw InputError("an environment needs a cell to observe, an action, and a horizon of at least 1");
  if (spaces_.payload_slots.empty()) spaces_.has_payload.clear();
  spaces_.has_payload.resize(spaces_.summary_actions.size(), !spaces_.payload_slots.empty());
  if (spaces_.max_cells < 1) spaces_.max_cells = static_cast<int>(spaces_.cells.size());
}

HostEnvironment::HostEnvironment(Spaces spaces, VectorMaker make, int width)
    : HostEnvironment(std::move(spaces), Maker()) {
  if (width < 1) throw InputError("a vector environment needs at least 1 episode, not {}", width);
  make_vector_ = std::move(make);
  width_ = width;
}

HostEnvironment HostEnvironment::in_segments(int steps) const {
  HostEnvironment copy = *this;
  copy.spaces_.segment = std::min(steps, spaces_.horizon);
  return copy;
}

HostEnvironment HostEnvironment::scaled(std::vector<float> shifts, std::vector<float> scales) const {
  if (shifts.empty() && scales.empty()) return *this;
  const std::size_t cells = spaces_.cells.size();
  const auto for_each_cell = [cells](std::vector<float> given, float neutral) {
    if (given.size() > 1 && given.size() != cells)
      throw InputError("the observation has {} numbers, and its shift or scale {}; give one, or one for each",
                       cells, given.size());
    given.resize(cells, given.empty() ? neutral : float{given.front()});
    return given;
  };
  HostEnvironment copy = *this;
  copy.spaces_.shifts = for_each_cell(std::move(shifts), 0);
  copy.spaces_.scales = for_each_cell(std::move(scales), 1);
  if (std::ranges::count(copy.spaces_.shifts, 0) < std::ssize(spaces_.cells))
    copy.spaces_.max_cells = static_cast<int>(cells);
  return copy;
}

std::unique_ptr<Episodes> HostEnvironment::open(Device device, int learners, int episodes) const {
  const Shape rows{learners, episodes, 1};
  if (width_ > 0) return std::make_unique<VectorWorlds>(spaces_, make_vector_, width_, device, rows);
  return std::make_unique<Worlds>(spaces_, make_, device, rows);
}

}  // namespace acerlab::rl
