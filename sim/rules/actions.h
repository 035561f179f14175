// The summary actions, the choices that a policy makes, and their masks. docs/glossary.md defines the terms.
#pragma once

#include <optional>

#include "sim/rules/belief.h"

namespace acerlab::sim {

/// The kinds of summary action. Request, confirm and select exist once per search slot, in alphabetical order
/// of the slots. The other moves exist once and come last, or first with a per-slot belief (per_slot.h). With
/// a slot-free belief (slot_free.h), every move exists once and `doubtful_slot` picks its slot.
enum class Move : int {
  kRequest,
  kConfirm,
  kSelect,
  kInform,
  kInformByname,
  kInformRequested,
  kInformAlternatives,
  kReqmore,
  kBye,
};
inline constexpr int kMovesOnSlot = static_cast<int>(Move::kInform);
inline constexpr int kOtherMoves = static_cast<int>(Move::kBye) + 1 - kMovesOnSlot;

struct SummaryAction {
  Move move;
  int slot;  ///< kNoSlot if the move takes no slot, or if `doubtful_slot` is to pick it
};

ACERLAB_HD inline int summary_actions(const Tables& tables) {
  return kMovesOnSlot * (tables.top_goals > 0 ? 1 : tables.search_slots) + kOtherMoves;
}

ACERLAB_HD inline SummaryAction summary_action(const Tables& tables, int index) {
  if (tables.top_goals > 0) return {static_cast<Move>(index), kNoSlot};
  const int on_slots = kMovesOnSlot * tables.search_slots;
  if (tables.per_slot_belief) index += index < kOtherMoves ? on_slots : -kOtherMoves;
  if (index >= on_slots) return {static_cast<Move>(index - on_slots + kMovesOnSlot), kNoSlot};
  return {static_cast<Move>(index % kMovesOnSlot), tables.alphabetical[index / kMovesOnSlot]};
}

ACERLAB_HD inline bool is_inform(Move move) {
  return move >= Move::kInform && move <= Move::kInformAlternatives;
}

/// Returns the move that would produce `act`, or nullopt for the greeting and interjections. All inform moves
/// produce the same act types, so they are told apart by how the user is searching (`belief.mode`).
inline std::optional<Move> move_of(const Tables& tables, const Belief& belief, const SystemAct& act) {
  if (asks_which(act, tables.name)) return Move::kInformByname;
  switch (act.type) {
    case System::kHello:
    case System::kReprompt:
    case System::kCount: return {};
    case System::kRequest: return Move::kRequest;
    case System::kConfirm: return Move::kConfirm;
    case System::kSelect: return Move::kSelect;
    case System::kReqmore: return Move::kReqmore;
    case System::kBye: return Move::kBye;
    default: break;
  }
  if (belief.mode == kByAlternatives) return Move::kInformAlternatives;
  if (belief.mode != kByName) return Move::kInform;
  return belief.name_is_likely ? Move::kInformByname : Move::kInformRequested;
}

/// Once this many search slots have a known value, the system may offer a venue without asking further.
inline constexpr int kEnoughAccepted = 4;

ACERLAB_HD inline bool makes_sense(const Belief& belief, SummaryAction action) {
  const bool has_offered = belief.last_offered != kNone;
  switch (action.move) {
    case Move::kRequest: return true;
    case Move::kConfirm: return has(belief.one_value, action.slot);
    case Move::kSelect: return has(belief.two_values, action.slot);
    case Move::kInform:
      return belief.mode == kByConstraints &&
             (belief.accepted.size() >= kEnoughAccepted || !belief.matches.discriminable);
    case Move::kInformByname: return belief.mode == kByName && belief.name_is_likely;
    case Move::kInformRequested: return belief.mode == kByName && !belief.name_is_likely && has_offered;
    case Move::kInformAlternatives: return belief.alternatives_asked && has_offered;
    case Move::kReqmore: return has_offered;
    case Move::kBye: return belief.mode == kFinished;
  }
  return false;
}

/// Picks the search slot for a move that names none: the slot whose likeliest value is least likely, or for
/// `select` the one whose top two values are closest. Slots where `makes_sense` allows the move come first.
ACERLAB_NOINLINE inline int doubtful_slot(const Tables& tables, const Belief& belief, Move move) {
  constexpr float kMaskedCost = 2;  // larger than any probability
  int chosen = tables.alphabetical[0];
  float least = 2 * kMaskedCost;
  for (int i = 0; i < tables.search_slots; ++i) {
    const int slot = tables.alphabetical[i];
    const TopTwo leaders = belief.leaders(slot);
    const float certainty = leaders.first.belief - (move == Move::kSelect ? leaders.second.belief : 0) +
                            (makes_sense(belief, {move, slot}) ? 0 : kMaskedCost);
    if (certainty >= least) continue;
    least = certainty;
    chosen = slot;
  }
  return chosen;
}

/// Calls `visit` with each summary action's index and whether it is allowed.
template <class Visit>
ACERLAB_HD void for_each_action(const Tables& tables, const Belief& belief, Visit visit) {
  int index = tables.per_slot_belief ? kOtherMoves : 0;
  const auto visit_next = [&](int move, int slot) {
    visit(index++, !tables.masks || makes_sense(belief, {static_cast<Move>(move), slot}));
  };
  const bool slot_free = tables.top_goals > 0;
  for (int i = 0; i < (slot_free ? 1 : tables.search_slots); ++i) {
    for (int move = 0; move < kMovesOnSlot; ++move)
      visit_next(move,
                 slot_free ? doubtful_slot(tables, belief, static_cast<Move>(move)) : tables.alphabetical[i]);
  }
  if (tables.per_slot_belief) index = 0;
  for (int move = kMovesOnSlot; move < kMovesOnSlot + kOtherMoves; ++move) visit_next(move, kNoSlot);
}

ACERLAB_HD inline void write_mask(const Tables& tables, const Belief& belief, float* mask) {
  for_each_action(tables, belief, [mask](int index, bool allowed) { mask[index] = allowed ? 1 : 0; });
}

}  // namespace acerlab::sim
