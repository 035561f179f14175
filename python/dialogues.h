// Simulated users for acerlab.gym: dialogues side by side, each of which starts anew when it has ended.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "app/saved_task.h"
#include "python/numbering.h"

namespace acerlab::python {

class Dialogues {
 public:
  /// `flags` are settings of the task.
  Dialogues(const app::Arguments& flags, int count);
  Dialogues(const Dialogues&) = delete;  // or nanobind would try to copy the vector

  const rl::Spaces& spaces() const { return task_.simulator.spaces(); }
  const Numbering& numbering() const { return numbering_; }

  /// From now on dialogues meet the training users of `seed`, or its test users, from the first on.
  void seed(std::uint64_t seed, bool test);
  /// Starts the next dialogue in every row.
  void reset();
  /// A row whose dialogue was over ignores its action, and starts the next. An InputError changes nothing.
  void step(std::span<const std::int64_t> actions);

  /// A row a dialogue. An InputError before the first reset.
  const std::vector<rl::TimeStep>& now() const;

 private:
  void start(std::size_t row);

  app::SavedTask task_;
  Numbering numbering_;
  std::vector<std::unique_ptr<rl::Episodes>> rows_;
  std::vector<rl::TimeStep> now_;
  Tensor seed_, next_, action_;  // one element each
  rl::Purpose purpose_ = rl::Purpose::kTraining;
};

}  // namespace acerlab::python
