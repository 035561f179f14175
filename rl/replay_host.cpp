// Copies one learner's replay buffer to and from host memory. kernels/turn_memory.h describes the storage.

#include <algorithm>
#include <cmath>
#include <numeric>

#include "engine/error.h"
#include "engine/views.h"
#include "rl/replay.h"

namespace acerlab::rl {
namespace {

using kernels::Cell;
using kernels::RecordLayout;
using kernels::Stored;
using kernels::Word;

Tensor rows_of(const Tensor& all, int learner, int first = 0, int count = 1) {
  return slice(slice(all, kLearners, learner, learner + 1), kRows, first, first + count);
}

/// Returns the part of a ring buffer that holds the episode in `slot`.
Tensor words_of(const Tensor& rings, int learner, int slot, Stored stored) {
  return slice(rows_of(rings, learner, slot % rings.rows()), kCols, stored.begin, stored.end);
}

HostTurn read_record(const RecordLayout& layout, Word* record) {
  const auto [cells, count, mask, turn, mu_summary, mu_payload] = layout.views<const float>(record);
  const auto floats = [](const kernels::In<float>& row) {
    return std::vector(row.data, row.data + row.cols);
  };
  return {{cells.data, cells.data + count(0)}, floats(mask), turn(0), floats(mu_summary), floats(mu_payload)};
}

void write_record(const RecordLayout& layout, const HostTurn& host, int place, Word* record) {
  const auto [cells, count, mask, turn, mu_summary, mu_payload] = layout.views<float>(record);
  std::ranges::copy(host.cells, cells.data);
  count(0) = static_cast<int>(host.cells.size());
  std::ranges::copy(host.mask, mask.data);
  turn(0) = host.turn;
  turn(0).place = place;
  std::ranges::copy(host.mu_summary, mu_summary.data);
  std::ranges::copy(host.mu_payload, mu_payload.data);
}

/// Returns what is wrong with a turn, or null. Kernels use the values as indices without further checks.
const char* fault_in(const HostTurn& host, const RecordLayout& layout, const ActionSpace& space, int inputs) {
  const Turn& turn = host.turn;
  int previous = -1;
  for (const Cell cell : host.cells) {
    if (cell.index <= previous || cell.index >= inputs) return "cells out of order or out of range";
    if (!std::isfinite(cell.value)) return "an observation that is not finite";
    previous = cell.index;
  }
  if (std::ssize(host.cells) > layout.max_cells) return "too many cells";
  if (std::ssize(host.mask) != layout.summaries || std::ssize(host.mu_summary) != layout.mu_summary ||
      std::ssize(host.mu_payload) != layout.mu_payload) {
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
  return std::min(rows_of(committed_, learner).to_host<int>()[0], slots_.rows());
}

std::vector<HostEpisode> Replay::episodes(int learner, int first_slot, int count) const {
  std::vector<HostEpisode> result;
  if (count == 0) return result;
  for (int slot = first_slot;
       const Stored stored : rows_of(slots_, learner, first_slot, count).to_host<Stored>()) {
    std::vector<Word> words = words_of(rings_, learner, slot++, stored).to_host<Word>();
    HostEpisode& episode = result.emplace_back();
    for (std::size_t at = 0; at < words.size(); at += layout_.header() + episode.back().cells.size())
      episode.push_back(read_record(layout_, &words[at]));
  }
  return result;
}

void Replay::assign(int learner, const std::vector<HostEpisode>& episodes, int first) {
  if (std::ssize(episodes) > slots_.rows())
    throw InputError("there are {} episodes, but replay holds {}", episodes.size(), slots_.rows());
  if (grows()) rows_of(slots_, learner, 0, slots_.rows()).assign(std::vector<Stored>(slots_.rows()));
  rows_of(committed_, learner).assign(std::vector{first});
  append(learner, episodes);
}

void Replay::append(int learner, const std::vector<HostEpisode>& episodes) {
  const std::vector<float> has_payload = space_.has_payload.to_host();
  const int count = static_cast<int>(episodes.size());
  while (grows() && steps_that_fit(learner, 1) < kernels::ceil_div(count, rings_.rows()) &&
         possible_growth() > 0)
    grow();
  const kernels::TurnMemory view = memory();
  int number = rows_of(committed_, learner).to_host<int>()[0];
  for (const HostEpisode& episode : episodes) {
    const int slot = number++ % slots_.rows();
    if (episode.empty() || std::ssize(episode) > view.slot_rows())
      throw InputError("episode {} has {} turns, not 1 to {}", slot, episode.size(), view.slot_rows() - 1);
    Stored stored = view.start_after(
        grows() ? rows_of(slots_, learner, view.previous_in_ring(slot)).to_host<Stored>()[0].end : 0);
    std::vector<Word> words;
    std::vector<int> offsets(view.slot_rows());
    for (const HostTurn& turn : episode) {
      if (const char* fault = fault_in(turn, layout_, space_, inputs_))
        throw InputError("turn {} of episode {} has {}", stored.rows, slot, fault);
      const int offset = offsets[stored.rows] = static_cast<int>(words.size());
      const bool allows_payload =
          std::inner_product(turn.mask.begin(), turn.mask.end(), has_payload.begin(), 0.0F) > 0;
      words.resize(offset + layout_.header() + turn.cells.size());
      write_record(layout_, turn, stored.append(allows_payload), &words[offset]);
    }
    stored.end += static_cast<int>(words.size());
    words_of(rings_, learner, slot, stored).assign(words);
    rows_of(offsets_, learner, slot).assign(offsets);
    rows_of(slots_, learner, slot).assign(std::vector{stored});
  }
  rows_of(committed_, learner).assign(std::vector{number});
}

}  // namespace acerlab::rl
