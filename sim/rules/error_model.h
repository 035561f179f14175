// PyDial's recognition errors: turns the user's true act (acts.h) into an n-best list with confidences.
#pragma once

#include "sim/rules/tables.h"

namespace acerlab::sim {

/// Returns `slot` with a random value or dontcare, or with no value if users cannot state one for it.
ACERLAB_HD inline Item with_any_value(const Tables& tables, int slot, Rng& rng) {
  if (!tables.is_informable(slot)) return {slot, kNone};
  const int values = tables.slot[slot].values;
  const int value = rng.below(values + 1);
  return {slot, value == values ? kDontcare : value};
}

ACERLAB_HD inline UserAct confuse_type(const Tables& tables, User meant, Rng& rng) {
  const auto type = static_cast<User>(tables.type_neighbours[static_cast<int>(meant)].draw(rng));
  switch (type) {
    case User::kRequest: return say(type, Item{rng.below(tables.slots), kNone});
    case User::kInform:
    case User::kAffirm:
    case User::kNegate:
    case User::kConfirm:
    case User::kReqalts: return say(type, with_any_value(tables, rng.below(tables.slots), rng));
    default: return say(type);
  }
}

/// Corrupts the act's type, its slots or one value. The result can equal `meant` if the chosen item has no
/// value to corrupt.
ACERLAB_HD inline UserAct confuse(const Tables& tables, const UserAct& meant, Rng& rng) {
  constexpr float kTypeShare = 0.2F;
  constexpr float kSlotsShare = 0.3F;
  const float draw = meant.items.empty() || meant.items[0].slot == kNoSlot ? 0 : rng.uniform();
  if (draw < kTypeShare) return confuse_type(tables, meant.type, rng);

  UserAct heard = meant;
  if (draw < kTypeShare + kSlotsShare) {
    for (Item& item : heard.items) {
      if (item.slot < 0) break;
      const int slot = tables.slot_neighbours[item.slot].draw(rng);
      item = item.value == kNone ? Item{slot, kNone} : with_any_value(tables, slot, rng);
    }
  } else if (Item& item = heard.items[rng.below(heard.items.size())];
             tables.is_informable(item.slot) &&
             (item.value == kDontcare || item.value < tables.slot[item.slot].values)) {
    item.value = tables.value_neighbours[tables.cell(item)].draw(rng);
  }
  return heard;
}

/// Samples a corrupted act that is not in `list`, not `meant` and not a bye. The loop terminates because each
/// act type can be confused with six others, and a list has only five ranks.
ACERLAB_HD inline UserAct new_confusion(const Tables& tables, const UserAct& meant, const NBest& list,
                                        Rng& rng) {
  while (true) {
    const UserAct heard = confuse(tables, meant, rng);
    bool fresh = heard.type != User::kBye && !(heard == meant);
    for (const Hypothesis& listed : list) fresh = fresh && !(heard == listed.act);
    if (fresh) return heard;
  }
}

/// Samples a confidence for each rank, and gives those of unused ranks to `null()`. `demoted` means that the
/// true act is in the list but not first.
ACERLAB_HD inline void score_ranks(const NoiseTable& noise, bool demoted, Rng& rng, NBest& list) {
  constexpr float kLowest = 0.01F;
  constexpr float kHighest = 0.99F;
  const auto& normals = demoted ? noise.score_if_demoted : noise.score;
  Bits draws = rng.bits();  // ten random bits for each of the six scores
  draws |= Bits{rng.bits()} << 32U;
  float total = 0;
  float rest = 0;
  for (int rank = 0; rank <= kRanks; ++rank, draws /= NoiseTable::kQuantiles) {
    const float z = noise.standard_normal[static_cast<int>(draws % NoiseTable::kQuantiles)];
    float score = normals[rank].mean + normals[rank].deviation * z;
    score = score < kLowest ? kLowest : score;
    score = score > kHighest ? kHighest : score;
    total += score;
    (rank < list.size() ? list[rank].confidence : rest) += score;
  }

  int null = 0;
  while (null < list.size() && list[null].act.type != User::kNull) ++null;
  if (null == list.size()) list.push({say(User::kNull), 0});
  list[null].confidence += rest;
  for (Hypothesis& hypothesis : list) hypothesis.confidence /= total;
}

ACERLAB_HD inline NBest hear(const Tables& tables, const UserAct& meant, Rng& rng) {
  NBest list;
  if (tables.noise == nullptr) {
    list.push({meant, 1});
    return list;
  }
  const NoiseTable& noise = *tables.noise;
  const bool wrong = rng.chance(noise.error_rate);
  const int length = 1 + (wrong ? noise.length_if_wrong : noise.length_if_right).draw(rng);
  const int true_rank = wrong ? noise.rank_if_wrong.draw(rng) : 0;
  for (int rank = 0; rank < length; ++rank)
    list.push({rank == true_rank ? meant : new_confusion(tables, meant, list, rng), 0});
  // A list without the true act is scored like a correct one, so the worst errors look confident.
  score_ranks(noise, wrong && true_rank < length, rng, list);
  return list;
}

}  // namespace acerlab::sim
