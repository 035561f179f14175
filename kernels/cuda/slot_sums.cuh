// The bias correction's exact sum over payloads for the `slots` head, in registers. Include it after
// rows/payloads-inl.h.
#pragma once

#include <bit>

ACERLAB_LANES_BEGIN

/// Stands for PayloadTable (rows/payloads-inl.h), with no table. The lanes span the first slots, each lane's
/// registers the next three, and a loop the rest. Of the weights w, only the marginals by slot are kept.
class SlotSums {
 public:
  static constexpr bool kTakesJoint = false;
  ACERLAB_HD static int floats(const ActionSpace& /*space*/) { return 0; }
  static bool suits(const ActionSpace& space) {
    return space.master && space.head == PayloadHead::kSlots && space.samples == 0;
  }

  ACERLAB_LANES SlotSums(const AcerCotangents& op, int learner, int row, float* /*workspace*/)
      : op_(op), learner_(learner), row_(row) {}

  ACERLAB_LANES float add(const Correction& correction) {
    const int slots = op_.space.slots;
    const float* stated = of(op_.pi_payload);
    const float* q = of(op_.heads.payload_q);
    if (!started_) spell_out_low_slots(stated, q);
    const float* mu = op_.batch.mu_payload ? of(op_.batch.mu_payload) : nullptr;
    const auto greedy = static_cast<int>(of(op_.batch.turns)->greedy_payload);
    float total = 0;
#pragma unroll 1
    for (int high = 0; high < 1 << slots; high += 1 << kLowSlots) {
      Correction with_high = correction;
#pragma unroll 1
      for (int slot = kLowSlots; slot < slots; ++slot) {
        with_high.pi_s *= has(high, slot) ? stated[slot] : 1 - stated[slot];
        with_high.advantage += (has(high, slot) ? 0.5F : -0.5F) * q[slot];
      }
      float behaved[kOwn];
      behaviour(mu, greedy, high + lane(), behaved);
      float part = 0;
#pragma unroll
      for (int i = 0; i < kOwn; ++i) {
        const float weight = with_high.weight(pi_[i], behaved[i], q_[i]);
        part += weight;
#pragma unroll
        for (int bit = 0; bit < kRegisterSlots; ++bit) {
          if (has(i, bit)) by_slot_[bit] += weight;
        }
      }
#pragma unroll
      for (int slot = kLowSlots; slot < kMaxExactSlots; ++slot)
        by_slot_[slot - kLaneSlots] += has(high, slot) ? part : 0;
      total += part;
    }
    all_ += total;
    return sum(total);
  }

  /// What has been added to the payloads that state each of these slots.
  ACERLAB_LANES float weights_of_slots(const Chunk& slots) const {
    float result = 0;
#pragma unroll
    for (int slot = 0; slot < kMaxExactSlots; ++slot) {
      if (!started_ || slot < slots.first() || slot >= slots.last()) continue;
      const float total = sum(slot >= kLaneSlots  ? by_slot_[slot < kLaneSlots ? 0 : slot - kLaneSlots]
                              : has(lane(), slot) ? all_
                                                  : 0);
      if (slots.is(slot)) result = total;
    }
    return result;
  }

 private:
  static constexpr int kLaneSlots = std::countr_zero(unsigned{kLanes}), kRegisterSlots = 3;
  static constexpr int kLowSlots = kLaneSlots + kRegisterSlots, kOwn = 1 << kRegisterSlots;

  ACERLAB_LANES static bool has(int payload, int slot) { return (payload >> slot & 1) != 0; }
  template <class T>
  ACERLAB_LANES T* of(const View<T>& view) const {
    return view.row(learner_, row_);
  }

  /// μ_p of the lane's payloads, which start at `own` and are kLanes apart. Without `mu` it is the greedy
  /// one's.
  ACERLAB_LANES void behaviour(const float* mu, int greedy, int own, float (&behaved)[kOwn]) const {
    if (mu == nullptr) {
#pragma unroll
      for (int i = 0; i < kOwn; ++i) behaved[i] = greedy - own == i * kLanes ? 1 : 0;
    } else {
#pragma unroll
      for (int i = 0; i < kOwn; ++i)
        behaved[i] = i * kLanes < (1 << op_.space.slots) - own ? mu[own + i * kLanes] : 0;
    }
  }

  /// The low slots' share of π_p and Q_p, for the lane's own payloads. A slot that does not exist is never
  /// stated.
  ACERLAB_LANES void spell_out_low_slots(const float* stated, const float* q) {
    started_ = true;
    pi_[0] = 1;
    q_[0] = 0;
#pragma unroll
    for (int slot = 0; slot < kLowSlots; ++slot) {
      const float chance = slot < op_.space.slots ? stated[slot] : 0;
      const float half = slot < op_.space.slots ? q[slot] / 2 : 0;
      if (slot < kLaneSlots) {
        pi_[0] *= has(lane(), slot) ? chance : 1 - chance;
        q_[0] += has(lane(), slot) ? half : -half;
      }
      const int known = (1 << slot) >> kLaneSlots;  // each of these becomes two
      for (int i = 0; i < known; ++i) {  // nvcc 12.0 crashes on `#pragma unroll` here, and unrolls it anyway
        pi_[known + i] = pi_[i] * chance;
        q_[known + i] = q_[i] + half;
        pi_[i] *= 1 - chance;
        q_[i] -= half;
      }
    }
  }

  const AcerCotangents& op_;
  int learner_, row_;
  bool started_ = false;
  float pi_[kOwn], q_[kOwn];
  float all_ = 0, by_slot_[kMaxExactSlots - kLaneSlots] = {};
};

ACERLAB_LANES_END
