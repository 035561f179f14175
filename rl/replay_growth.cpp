// Grows a replay buffer before new episodes would overwrite ones that it still holds. kernels/turn_memory.h
// explains its slots, rings and words.
#include <algorithm>
#include <limits>

#include "engine/ops.h"
#include "engine/views.h"
#include "kernels/probe.h"
#include "rl/replay.h"

namespace acerlab::rl {

using kernels::Stored;
using kernels::Word;

// A ring of this many words fits kLeastSteps more steps even if every episode has the maximum length.
std::int64_t Replay::worst_case_words() const {
  return std::int64_t{memory().longest_episode()} * (slots_.rows() / rings_.rows() + kLeastSteps + 3);
}

std::size_t Replay::possible_growth() const {
  if (!grows()) return 0;
  return sizeof(Word) * rings_.learners() * rings_.rows() * (worst_case_words() - rings_.cols());
}

// A ring's next episode is written after its newest, and takes the slot of its oldest. Until every slot has
// been used, the oldest episode begins at word 0.
int Replay::steps_that_fit(int first_learner, int learners) const {
  const kernels::Observer::Scope unobserved(nullptr);  // hide these launches from the profiler
  const int rings = rings_.rows(), words = rings_.cols(), capacity = slots_.rows();
  const Tensor slots = slice(slots_, kLearners, first_learner, first_learner + learners);
  const int committed = committed_.to_host<int>()[first_learner];
  const auto one_of_each_ring = [&](int first) {
    const Tensor found = Tensor::empty<Stored>(slots.device(), slots.shape().with(kRows, rings));
    const int before_end = std::min(rings, capacity - first);
    copy_into(slice(found, kRows, 0, before_end), slice(slots, kRows, first, first + before_end));
    if (before_end < rings)
      copy_into(slice(found, kRows, before_end, rings), slice(slots, kRows, 0, rings - before_end));
    return found.to_host<Stored>();
  };
  const std::vector<Stored> oldest = one_of_each_ring(committed % capacity);
  const std::vector<Stored> newest = one_of_each_ring(memory().previous_in_ring(committed % capacity));
  int most_used = 0;
  for (std::size_t i = 0; i < oldest.size(); ++i) {
    const int used = newest[i].end - (committed < capacity ? 0 : oldest[i].begin);
    most_used = std::max(most_used, used < 0 ? used + words : used);
  }
  // Up to one episode's length is lost at the end of a ring, and one word keeps a full ring from looking
  // empty.
  return (words - 1 - most_used) / memory().longest_episode() - 1;
}

int Replay::reserve() {
  if (!grows()) return std::numeric_limits<int>::max();
  for (;; grow()) {
    if (const int steps = steps_that_fit(0, slots_.learners()); steps >= kLeastSteps) return steps;
  }
}

// Rotates each ring so that its oldest episode comes first, which leaves all the free space at its end.
void Replay::grow() {
  const kernels::Observer::Scope unobserved(nullptr);
  const int rings = rings_.rows(), words = rings_.cols(), capacity = slots_.rows();
  const auto more_words = static_cast<int>(std::min<std::int64_t>(words + words / 2, worst_case_words()));
  const Tensor larger = Tensor::empty<Word>(rings_.device(), rings_.shape().with(kCols, more_words));
  std::vector<Stored> slots = slots_.to_host<Stored>();
  for (int learner = 0; const int committed : committed_.to_host<int>()) {
    Stored* const own = &slots[static_cast<std::size_t>(learner) * capacity];
    for (int episode = committed; episode < committed + rings; ++episode) {
      const int ring = episode % rings;
      const int oldest = committed < capacity ? 0 : own[episode % capacity].begin;
      const auto part = [&](const Tensor& all, int first, int count) {
        return slice(slice(slice(all, kLearners, learner, learner + 1), kRows, ring, ring + 1), kCols, first,
                     first + count);
      };
      copy_into(part(larger, 0, words - oldest), part(rings_, oldest, words - oldest));
      if (oldest > 0) copy_into(part(larger, words - oldest, oldest), part(rings_, 0, oldest));
      for (int slot = ring; slot < capacity; slot += rings) {
        const int shift = own[slot].begin < oldest ? words - oldest : -oldest;
        own[slot].begin += shift;
        own[slot].end += shift;
      }
    }
    ++learner;
  }
  slots_.assign(slots);
  rings_ = larger;
  ++moves_;
}

}  // namespace acerlab::rl
