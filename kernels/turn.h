// Turns (environment steps) as the replay buffer stores them and an update reads them. An action is a
// discrete *summary* action plus, for some of those, a *payload*: a subset of the slots. The pair is a
// *master* action (docs/glossary.md). μ is the behaviour policy, with factors μ_s and μ_p (docs/acer.md).
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/episode.h"
#include "kernels/view.h"

namespace acerlab::kernels {

/// How the network parameterises payloads: one output per payload, or one independent output per slot.
enum class PayloadHead : int { kJoint, kSlots };

/// ACER's bias correction sums over every payload for up to this many slots. With more slots it samples
/// payloads, and only the `slots` head is supported.
inline constexpr int kMaxExactSlots = 10;
inline constexpr int kPayloadSamples = 32;
inline constexpr int kMaxPayloadSlots = 63;

struct PayloadSpace {
  int slots = 0;
  PayloadHead head = PayloadHead::kJoint;
  bool master = false;  ///< whether there are payload heads; with no slots, a joint head has one output
  /// The number of payloads that the bias correction samples, up to kPayloadSamples, or 0 to sum over all.
  int samples = slots > kMaxExactSlots ? kPayloadSamples : 0;
  /// Whether exploration is uniform over master actions rather than over summary actions.
  bool explores_payloads = false;

  /// Valid only for up to kMaxExactSlots slots.
  ACERLAB_HD int payloads() const { return 1 << slots; }
  ACERLAB_HD std::uint64_t all_slots() const { return (std::uint64_t{1} << slots) - 1; }
  /// In exploration, a summary action without a payload has weight 1. These two functions return the weight
  /// of one that takes a payload, and the weight of each of its payloads.
  ACERLAB_HD float payload_choices() const {
    return explores_payloads ? static_cast<float>(all_slots() + 1) : 1;
  }
  ACERLAB_HD float payload_share() const {
    return explores_payloads ? 1 : 1 / static_cast<float>(all_slots() + 1);
  }
  ACERLAB_HD int head_width() const { return head == PayloadHead::kJoint ? payloads() : slots; }
  /// A stored μ_p has one probability per payload or, if the bias correction samples payloads, one per slot.
  ACERLAB_HD int mu_width() const { return samples > 0 ? slots : payloads(); }
};

struct ActionSpace : PayloadSpace {
  In<float> has_payload;  ///< per summary action: 1 if it takes a payload, else 0

  ACERLAB_HD int summaries() const { return has_payload.cols; }
  ACERLAB_HD bool takes_payload(int summary) const { return has_payload.data[summary] > 0; }
};

/// The network's outputs, or the loss gradients at them. The payload heads are absent without master actions,
/// and cover only the leading rows of a batch, whose masks allow an action with a payload.
template <class T>
struct HeadViews {
  View<T> policy, q, payload_policy, payload_q;

  ACERLAB_HD bool has_payload_row(int learner, int row) const {
    return payload_policy && row < payload_policy.live_rows(learner);
  }

  double bytes(auto& meter) const { return meter.bytes(policy, q, payload_policy, payload_q); }
};

inline constexpr float kActedLast = 2;

/// One decision, sampled from μ = ε·uniform + (1 − ε)·μ_s·μ_p. With greedy acting, μ_s and μ_p are one-hot.
struct Turn {
  static constexpr const char* kTypeName = "turn";
  std::uint64_t payload, greedy_payload;
  int summary, greedy_summary;
  float epsilon;
  float reward;
  /// 1 for a normal turn. 0 for an extra row after a truncation, which only supplies a value to bootstrap
  /// from. kActedLast for a terminal turn that is followed by such a row, whose value must then be ignored.
  float acted;
  /// The turn's index among its episode's turns that allow a payload, or else ~(its index among the others).
  int place;
};

/// A batch with one row per turn. The views are all read-only if Float is const.
template <class Float>
struct TurnViews {
  template <class T>
  using Of = View<std::conditional_t<std::is_const_v<Float>, const T, T>>;

  Of<Cell> cells;
  Of<int> counts;
  Of<float> mask;
  Of<Turn> turns;
  Of<float> mu_summary, mu_payload;  ///< μ_s and μ_p; absent when they are one-hot

  double bytes(auto& meter) const {
    return meter.sum(cells, counts) * sizeof(Cell) + meter.bytes(counts, mask, turns, mu_summary, mu_payload);
  }
};

/// The turns [begin, end) of a batch, in the order in which they were played.
struct Segment {
  static constexpr const char* kTypeName = "segment";
  int begin, end;
};

}  // namespace acerlab::kernels
