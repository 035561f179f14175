// Turns of experience, as replay keeps them and an update reads them.
#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/episode.h"
#include "kernels/view.h"

namespace acerlab::kernels {

/// How a head spreads over payloads: an output a payload, or an independent one a slot.
enum class PayloadHead : int { kJoint, kSlots };

/// Up to this many slots the bias correction visits every payload. Past it, it samples some, and only the
/// `slots` head is possible.
inline constexpr int kMaxExactSlots = 10;
inline constexpr int kPayloadSamples = 32;
inline constexpr int kMaxPayloadSlots = 63;

/// The payloads that a master action may carry.
struct PayloadSpace {
  int slots = 0;
  PayloadHead head = PayloadHead::kJoint;
  bool master = false;  ///< whether there are payload heads; with no slots, a joint one has a single output
  /// How many payloads the bias correction samples, up to kPayloadSamples; or 0 to visit all.
  int samples = slots > kMaxExactSlots ? kPayloadSamples : 0;
  /// Whether exploration chooses evenly among master actions. Otherwise it does among summary actions.
  bool explores_payloads = false;

  /// Only where all are visited.
  ACERLAB_HD int payloads() const { return 1 << slots; }
  ACERLAB_HD std::uint64_t all_slots() const { return (std::uint64_t{1} << slots) - 1; }
  /// How many of exploration's choices an action with a payload counts for, and what share of one each
  /// payload has.
  ACERLAB_HD float payload_choices() const {
    return explores_payloads ? static_cast<float>(all_slots() + 1) : 1;
  }
  ACERLAB_HD float payload_share() const {
    return explores_payloads ? 1 : 1 / static_cast<float>(all_slots() + 1);
  }
  ACERLAB_HD int head_width() const { return head == PayloadHead::kJoint ? payloads() : slots; }
  /// A stored μ_p has a probability for each payload or, where they are sampled, for each slot.
  ACERLAB_HD int mu_width() const { return samples > 0 ? slots : payloads(); }
};

/// What a learner can do. A master action is a summary action, with a payload if that takes one.
struct ActionSpace : PayloadSpace {
  In<float> has_payload;  ///< [summary actions]: 1 or 0

  ACERLAB_HD int summaries() const { return has_payload.cols; }
  ACERLAB_HD bool takes_payload(int summary) const { return has_payload.data[summary] > 0; }
};

/// The outputs of the network, or their cotangents. The payload heads are absent without master actions,
/// and are live only in the leading rows whose mask allows an action with a payload.
template <class T>
struct HeadViews {
  View<T> policy, q, payload_policy, payload_q;

  ACERLAB_HD bool has_payload_row(int learner, int row) const {
    return payload_policy && row < payload_policy.live_rows(learner);
  }

  double bytes(auto& meter) const { return meter.bytes(policy, q, payload_policy, payload_q); }
};

inline constexpr float kActedLast = 2;

/// One decision. The behaviour was μ = ε·uniform + (1 − ε)·μ_s·μ_p, and when acting is greedy, μ_s and μ_p
/// are one-hot on the greedy action.
struct Turn {
  static constexpr const char* kTypeName = "turn";
  std::uint64_t payload, greedy_payload;
  int summary, greedy_summary;
  float epsilon;
  float reward;
  /// 1, or 0 in the extra row that ends a truncated segment or episode, whose value is all that counts. It is
  /// kActedLast where such a row follows a terminal turn, and even its value does not count.
  float acted;
  /// Its number among the turns of its episode that allow a payload, or the complement of its number among
  /// those that do not.
  int place;
};

/// A row a turn. The views are all read-only if Float is const.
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
