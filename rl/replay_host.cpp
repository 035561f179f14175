// Moving a learner's replay to and from the host.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/error.h"
#include "engine/views.h"
#include "kernels/replay.h"
#include "rl/replay.h"

namespace acerlab::rl {
namespace {

using kernels::Cell;
using kernels::Stored;

/// A host copy of some of one learner's rows of a tensor, which may be absent.
template <class T>
class Mirror {
 public:
  Mirror(const Tensor& tensor, int learner, int first, int rows) {
    if (!tensor || rows == 0) return;
    tensor_ = slice(slice(tensor, kLearners, learner, learner + 1), kRows, first, first + rows);
    values_ = tensor_.to_host<T>();
  }

  int cols() const { return tensor_ ? tensor_.cols() : 0; }
  T& operator[](int row) { return values_[static_cast<std::size_t>(row) * cols()]; }
  std::vector<T> get(int row, int count) {
    return count > 0 ? std::vector<T>(&(*this)[row], &(*this)[row] + count) : std::vector<T>();
  }
  std::vector<T> get(int row) { return get(row, cols()); }
  void set(int row, const std::vector<T>& values) {
    if (!values.empty()) std::ranges::copy(values, &(*this)[row]);
  }
  void upload() const {
    if (tensor_) tensor_.assign(values_);
  }

 private:
  Tensor tensor_;
  std::vector<T> values_;
};

struct MirroredTurns {
  MirroredTurns(const Turns& memory, int learner, int first, int rows)
      : cells(memory.observation.cells, learner, first, rows),
        counts(memory.observation.counts, learner, first, rows),
        mask(memory.mask, learner, first, rows),
        turns(memory.turns, learner, first, rows),
        mu_summary(memory.mu_summary, learner, first, rows),
        mu_payload(memory.mu_payload, learner, first, rows) {}

  HostTurn get(int row) {
    return {cells.get(row, counts[row]), mask.get(row), turns[row], mu_summary.get(row), mu_payload.get(row)};
  }
  void set(int row, const HostTurn& turn) {
    cells.set(row, turn.cells);
    counts[row] = static_cast<int>(turn.cells.size());
    mask.set(row, turn.mask);
    turns[row] = turn.turn;
    mu_summary.set(row, turn.mu_summary);
    mu_payload.set(row, turn.mu_payload);
  }
  void upload() const {
    std::apply([](const auto&... mirror) { (mirror.upload(), ...); },
               std::tie(cells, counts, mask, turns, mu_summary, mu_payload));
  }

  Mirror<Cell> cells;
  Mirror<int> counts;
  Mirror<float> mask;
  Mirror<Turn> turns;
  Mirror<float> mu_summary, mu_payload;
};

/// What is wrong with a turn, or null. The kernels index with what passes.
const char* fault_in(const HostTurn& host, const MirroredTurns& memory, const ActionSpace& space,
                     int inputs) {
  const Turn& turn = host.turn;
  int previous = -1;
  for (const Cell cell : host.cells) {
    if (cell.index <= previous || cell.index >= inputs) return "cells out of order or out of range";
    if (!std::isfinite(cell.value)) return "an observation that is not finite";
    previous = cell.index;
  }
  if (std::ssize(host.cells) > memory.cells.cols()) return "too many cells";
  if (std::ssize(host.mask) != memory.mask.cols() ||
      std::ssize(host.mu_summary) != memory.mu_summary.cols() ||
      std::ssize(host.mu_payload) != memory.mu_payload.cols()) {
    return "a mask or a behaviour policy of the wrong size";
  }
  if (std::ranges::any_of(host.mask, [](float m) { return m != 0 && m != 1; }))
    return "a mask entry other than 0 and 1";
  if (turn.summary < 0 || turn.summary >= space.summaries()) return "a summary action out of range";
  if (turn.payload > space.all_slots()) return "a payload out of range";
  if (turn.acted != 0 && host.mask[turn.summary] == 0) return "an action that its mask forbids";
  if (!(turn.epsilon >= 0 && turn.epsilon <= 1)) return "an epsilon outside 0 to 1";
  return std::isfinite(turn.reward) ? nullptr : "a reward that is not finite";
}

}  // namespace

int Replay::held(int learner) const {
  if (!slots_) throw TensorError("replay: this copy has only the counters");
  return std::min(Mirror<int>(committed_, learner, 0, 1)[0], slots_.rows());
}

std::vector<HostEpisode> Replay::episodes(int learner) const { return episodes(learner, 0, held(learner)); }

std::vector<HostEpisode> Replay::episodes(int learner, int first, int count) const {
  Mirror<Stored> slots(slots_, learner, first, count);
  MirroredTurns memory(memory_, learner, first * slot_rows_, count * slot_rows_);
  std::vector<HostEpisode> result(count);
  for (int slot = 0; slot < count; ++slot) {
    for (int t = 0; t < slots[slot].rows; ++t) result[slot].push_back(memory.get(slot * slot_rows_ + t));
  }
  return result;
}

void Replay::assign(int learner, const std::vector<HostEpisode>& episodes) const {
  assign(learner, 0, episodes);
}

void Replay::assign(int learner, int first, const std::vector<HostEpisode>& episodes) const {
  const int count = static_cast<int>(episodes.size());
  if (first + count > slots_.rows())
    throw InputError("there are {} episodes, but replay holds {}", first + count, slots_.rows());
  const std::vector<float> has_payload = space_.has_payload.to_host();
  Mirror<Stored> slots(slots_, learner, first, count);
  MirroredTurns memory(memory_, learner, first * slot_rows_, count * slot_rows_);
  for (int slot = 0; slot < count; ++slot) {
    if (episodes[slot].empty() || std::ssize(episodes[slot]) > slot_rows_)
      throw InputError("episode {} has {} turns, not 1 to {}", first + slot, episodes[slot].size(),
                       slot_rows_ - 1);
    Stored& stored = slots[slot] = {0, 0};
    for (const HostTurn& turn : episodes[slot]) {
      if (const char* fault = fault_in(turn, memory, space_, inputs_))
        throw InputError("turn {} of episode {} has {}", stored.rows, first + slot, fault);
      const int row = slot * slot_rows_ + stored.rows;
      memory.set(row, turn);
      memory.turns[row].place = stored.append(
          std::inner_product(turn.mask.begin(), turn.mask.end(), has_payload.begin(), 0.0F) > 0);
    }
  }
  memory.upload();
  slots.upload();
  slice(committed_, kLearners, learner, learner + 1).assign(std::vector{first + count});
}

}  // namespace acerlab::rl
