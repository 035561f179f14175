// The exact sum over payloads in ACER's bias correction, for the `slots` head, computed in registers. Include
// it after rows/payloads-inl.h. docs/acer.md defines the notation, and kernels/turn.h payloads and slots.
#pragma once

#include <bit>

ACERLAB_LANES_BEGIN

/// Replaces PayloadTable without building a table. A payload is a bit per slot: the lane index gives the
/// lowest bits, a register index the next three, and a loop the rest. Only each slot's total weight is kept.
class SlotSums {
 public:
  static constexpr bool kTakesJoint = false;
  ACERLAB_HD static int floats(const ActionSpace& /*space*/) { return 0; }
  static bool supports(const ActionSpace& space) {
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

  /// Returns, for each of these slots, the total weight of the payloads that include it.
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

  /// Loads μ_p for this lane's payloads, own + i·kLanes. If `mu` is null, μ_p is one-hot on `greedy`.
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

  /// Computes the first kLowSlots slots' part of π_p and Q_p for this lane. Missing slots have probability 0.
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
      const int known = (1 << slot) >> kLaneSlots;  // entries so far; this slot splits each in two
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
