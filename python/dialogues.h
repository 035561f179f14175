// The simulator behind acerlab.gym: parallel dialogues, one per row, each of which restarts when it ends.
#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <span>
#include <vector>

#include "engine/error.h"
#include "lab/tasks/dialogues.h"
#include "python/numbering.h"

namespace acerlab::python {

class Dialogues {
 public:
  /// `settings` describe the task, such as its domain and error rate.
  Dialogues(const lab::Settings& settings, int count)
      : task_(lab::configure(settings)),
        numbering_(spaces()),
        seed_(Tensor::filled<std::uint64_t>(Device::cpu(), {1}, 0)),
        next_(Tensor::filled(Device::cpu(), {1}, 0)),
        action_(Tensor::empty<rl::Action>(Device::cpu(), {1})) {
    constexpr int kMostMaskEntries = 1 << 27;
    if (count < 1 || numbering_.size() > kMostMaskEntries / count)
      throw InputError("{} of {} actions each are too much to mask; use summary actions",
                       lab::counted(count, "dialogue"), numbering_.size());
    for (int row = 0; row < count; ++row) rows_.push_back(task_.simulator.open(Device::cpu(), 1, 1));
  }

  Dialogues(const Dialogues&) = delete;  // otherwise nanobind would try to copy the vector of unique_ptr

  const rl::Spaces& spaces() const { return task_.simulator.spaces(); }
  const Numbering& numbering() const { return numbering_; }

  /// Makes the following dialogues meet the training users of `seed`, or its test users, from the first on.
  void seed(std::uint64_t seed, bool test) {
    seed_.out<std::uint64_t>()(0) = seed;
    next_.out<int>()(0) = 0;
    purpose_ = test ? rl::Purpose::kEvaluation : rl::Purpose::kTraining;
  }

  /// Starts the next dialogue in every row.
  void reset() {
    now_.resize(rows_.size());
    for (std::size_t row = 0; row < rows_.size(); ++row) start(row);
  }

  /// A finished row ignores its action and restarts. An invalid action throws InputError and changes nothing.
  void step(std::span<const std::int64_t> actions) {
    if (actions.size() != now().size())
      throw InputError("there are {} actions for {} dialogues", actions.size(), now_.size());
    const auto over = [this](std::size_t row) {
      return now_[row].outcome.in<rl::Outcome>()(0).status != rl::Status::kRunning;
    };
    std::vector<rl::Action> taken(now_.size());
    for (std::size_t row = 0; row < now_.size(); ++row) {
      if (!over(row)) taken[row] = numbering_.action(actions[row]);
    }
    for (std::size_t row = 0; row < now_.size(); ++row) {
      if (over(row)) {
        start(row);
      } else {
        action_.out<rl::Action>()(0) = taken[row];
        now_[row] = rows_[row]->step(action_);
      }
    }
  }

  /// Returns each row's latest time step. Throws InputError before the first reset.
  const std::vector<rl::TimeStep>& now() const {
    if (now_.empty()) throw InputError("no dialogue has started; call reset first");
    return now_;
  }

 private:
  void start(std::size_t row) {
    now_[row] = rows_[row]->reset(seed_, next_, purpose_);
    int& next = next_.out<int>()(0);
    next = next == std::numeric_limits<int>::max() ? 0 : next + 1;
  }

  lab::DialogueTask task_;
  Numbering numbering_;
  std::vector<std::unique_ptr<rl::Episodes>> rows_;
  std::vector<rl::TimeStep> now_;
  Tensor seed_, next_, action_;  // one element each
  rl::Purpose purpose_ = rl::Purpose::kTraining;
};

}  // namespace acerlab::python
