#include "python/dialogues.h"

#include <fmt/core.h>

#include <limits>

#include "engine/error.h"

namespace acerlab::python {
namespace {

constexpr int kMostMaskEntries = 1 << 27;

}  // namespace

Dialogues::Dialogues(const app::Arguments& flags, int count)
    : task_(flags, {}),
      numbering_(spaces()),
      seed_(Tensor::filled<std::uint64_t>(Device::cpu(), {1}, 0)),
      next_(Tensor::filled(Device::cpu(), {1}, 0)),
      action_(Tensor::empty<rl::Action>(Device::cpu(), {1})) {
  if (count < 1 || numbering_.size() > kMostMaskEntries / count) {
    throw InputError(fmt::format("{} of {} actions each are too much to mask; use summary actions",
                                 app::counted(count, "dialogue"), numbering_.size()));
  }
  for (int row = 0; row < count; ++row) rows_.push_back(task_.simulator.open(Device::cpu(), 1, 1));
}

void Dialogues::seed(std::uint64_t seed, bool test) {
  seed_.out<std::uint64_t>()(0) = seed;
  next_.out<int>()(0) = 0;
  purpose_ = test ? rl::Purpose::kEvaluation : rl::Purpose::kTraining;
}

void Dialogues::reset() {
  now_.resize(rows_.size());
  for (std::size_t row = 0; row < rows_.size(); ++row) start(row);
}

void Dialogues::start(std::size_t row) {
  now_[row] = rows_[row]->reset(seed_, next_, purpose_);
  int& next = next_.out<int>()(0);
  next = next == std::numeric_limits<int>::max() ? 0 : next + 1;
}

void Dialogues::step(std::span<const std::int64_t> actions) {
  if (actions.size() != now().size())
    throw InputError(fmt::format("there are {} actions for {} dialogues", actions.size(), now_.size()));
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

const std::vector<rl::TimeStep>& Dialogues::now() const {
  if (now_.empty()) throw InputError("no dialogue has started; call reset first");
  return now_;
}

}  // namespace acerlab::python
