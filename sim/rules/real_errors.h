// Turns the user's true act into an n-best list as a real recogniser would (recogniser.h, docs/errors.md).
#pragma once

#include <algorithm>

#include "sim/rules/tables.h"

namespace acerlab::sim {

class Mishearing {
 public:
  ACERLAB_HD Mishearing(const Tables& tables, const UserAct& meant, Rng& rng)
      : tables_(tables), recogniser_(*tables.recogniser), meant_(meant), rng_(rng) {
    for (int i = 0; i < meant.items.size(); ++i) valued_ |= meant.items[i].value != kNone ? bit(i) : 0;
  }

  /// `after_error` says whether the first entry of the list before was wrong. The confidences add up to 1.
  ACERLAB_NOINLINE NBest list(bool after_error) {
    constexpr float kLeastListed = 0.01F, kLeastLeft = 1e-4F;
    const float burst = after_error ? recogniser_.after_error : recogniser_.after_none;
    const bool wrong = rng_.chance(burst * recogniser_.wrong[static_cast<int>(meant_.type)]);
    const int true_rank = wrong ? 1 + pick(recogniser_.ranks, rng_) : 0;
    const bool is_listed = true_rank < kRanks;
    NBest heard;
    float score = draw(!wrong      ? recogniser_.score_if_right
                       : is_listed ? recogniser_.score_if_listed
                                   : recogniser_.score_if_missing,
                       rng_);
    score = std::max(score, kLeastListed);
    float left = 1;
    for (int rank = 0; rank < kRanks && left >= (is_listed && rank <= true_rank ? kLeastLeft : kLeastListed);
         ++rank) {
      const Quantiles& shares = rank == true_rank ? recogniser_.share_if_true : recogniser_.share_if_false;
      if (rank > 0) score = std::min(score, std::max(left * draw(shares, rng_), kLeastLeft));
      heard.push({rank == true_rank ? meant_
                                    : new_confusion(rank == 0 ? recogniser_.first : recogniser_.later, heard),
                  score});
      left -= score;
    }
    give_to_null(left, heard);
    return heard;
  }

 private:
  ACERLAB_HD static void give_to_null(float confidence, NBest& heard) {
    for (Hypothesis& hypothesis : heard) {
      if (hypothesis.act.type != User::kNull) continue;
      hypothesis.confidence += confidence;
      return;
    }
    if (confidence > 0) heard.push({say(User::kNull), confidence});
  }

  /// Returns a wrong act that the list lacks. If the statistics allow too few, it takes the first free type.
  ACERLAB_NOINLINE UserAct new_confusion(const Confusions& confusions, const NBest& heard) {
    constexpr int kTries = 8;
    for (int tries = 0;; ++tries) {
      const UserAct act =
          tries < kTries ? confusion(confusions) : say(static_cast<User>(kUserActTypes - 1 + kTries - tries));
      bool is_new = !(act == meant_);
      for (const Hypothesis& listed : heard) is_new = is_new && !(act == listed.act);
      if (is_new) return act;
    }
  }

  ACERLAB_NOINLINE UserAct confusion(const Confusions& chances) {
    if (meant_.type != User::kNull && rng_.chance(chances.nothing[static_cast<int>(meant_.type)]))
      return say(User::kNull);
    UserAct act = meant_;
    const int items = act.items.size();
    const bool is_all_items =
        act.type == User::kInform || act.type == User::kRequest || act.type == User::kConfirm;
    if (items > (is_all_items ? 1 : 0) && rng_.chance(chances.fewer_items)) {
      act.items.erase(rng_.below(items));
    } else if (valued_ != 0 && rng_.chance(chances.other_value)) {
      mistake_value(act.items[any_member(valued_, rng_)]);
    } else if (items > 0 && rng_.chance(chances.extra_item)) {
      if (const Item extra = valued_ != 0 ? any_constraint() : any_question(); !has(act.slots(), extra.slot))
        act.items.push(extra);
    } else {
      const bool keeps_items = items > 0 && rng_.chance(chances.other_type);
      act.type = static_cast<User>(pick(chances.types, rng_));
      if (!keeps_items) return unrelated(act.type, chances.dontcare);
      if (act.type < User::kInform || act.type > User::kNegate)
        act.type = valued_ != 0 ? User::kAffirm : User::kReqalts;
    }
    return act;
  }

  ACERLAB_HD UserAct unrelated(User type, float dontcare) {
    if (type == User::kRequest) return say(type, any_question());
    if (type == User::kInform && rng_.chance(dontcare)) return say(type, Item{kNoSlot, kDontcare});
    return type == User::kInform || type == User::kConfirm ? say(type, any_constraint()) : say(type);
  }

  ACERLAB_HD void mistake_value(Item& item) {
    if (!tables_.is_informable(item.slot)) {
      item = any_constraint();
    } else if (item.value == kDontcare || item.value < tables_.slot[item.slot].values) {
      item.value = tables_.value_neighbours[tables_.cell(item)].draw(rng_);
    }
  }

  ACERLAB_HD Item any_constraint() {
    const int slot = any_member(tables_.searchable, rng_);
    return {slot, rng_.below(tables_.slot[slot].values)};
  }
  ACERLAB_HD Item any_question() { return {tables_.stated[rng_.below(tables_.slots - 1)], kNone}; }

  const Tables& tables_;
  const Recogniser& recogniser_;
  const UserAct& meant_;
  Rng& rng_;
  Bits valued_ = 0;  // the places of the items that have a value
};

}  // namespace acerlab::sim
