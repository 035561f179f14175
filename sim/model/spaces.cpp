#include "sim/model/spaces.h"

#include <fmt/core.h>

#include <array>

#include "sim/rules/actions.h"
#include "sim/rules/observation.h"

namespace acerlab::sim {
namespace {

const std::vector<std::string>& status_names() {
  static const std::vector<std::string> names{"offered", "unstated",    "unmatched",
                                              "settled", "few_matches", "many_matches"};
  return names;
}

using Names = std::vector<std::string>;

void add(Names& names, const std::string& prefix, const Names& endings) {
  for (const std::string& ending : endings) names.push_back(prefix + ending);
}

// These functions list names in the order in which `observe` (sim/rules/observation.h) writes the values.

void add_manner(Names& names) {
  add(names, "method.", method_names());
  add(names, "discourse.", {"ack", "hello", "none", "repeat", "silence", "thankyou"});
}

void add_matches(Names& names, const std::string& prefix) {
  add(names, prefix, {"0_rows", "1_row", "2_to_4_rows", "more_rows", "discriminable"});
}

void add_situation(Names& names, const Names& askable) {
  add(names, "status=", status_names());
  add(names, "mode=", method_names());
  add(names, "said=", system_act_names());
  add(names, "said=", {"no_match", "no_more"});
  add(names, "asked=", askable);
  add(names, "heard#1=", user_act_names());
  add(names, "", {"has_offered", "wants_another", "wants_answers", "names_a_venue"});
}

std::vector<std::string> slot_free_names(int top_goals) {
  std::vector<std::string> names;
  for (int rank = 1; rank <= top_goals; ++rank) names.push_back(fmt::format("goal#{}", rank));
  for (const std::string& status : status_names()) names.push_back("status=" + status);
  for (int rank = 1; rank < top_goals; ++rank) {
    for (const std::string& act : user_act_names()) names.push_back(fmt::format("heard#{}={}", rank, act));
  }
  return names;
}

std::vector<std::string> cell_names(const Tables& tables, const Vocabulary& vocabulary) {
  if (tables.top_goals > 0) return slot_free_names(tables.top_goals);
  const auto& slots = vocabulary.slots().words();
  std::vector<std::string> names;
  for (int slot = 0; slot < tables.informable; ++slot) {
    const std::string prefix = "goal." + slots[slot];
    if (tables.compact_belief) {
      for (int rank = 1; rank <= kCompactValues; ++rank) add(names, prefix, {fmt::format("#{}", rank)});
    } else {
      add(names, prefix + '=', vocabulary.choices(slot));
    }
    add(names, prefix, {"=NONE", "=dontcare"});
  }
  add_manner(names);
  for (int i = 0; i < tables.slots; ++i) add(names, "requested.", {slots[tables.requestable[i]]});
  add(names, "last_act.", {"name_none", "offer"});
  for (int k = 1; k <= kQueries; ++k) add_matches(names, fmt::format("query{}.", k));
  if (tables.situated_belief) add_situation(names, {slots.begin(), slots.begin() + tables.informable});
  return names;
}

constexpr std::array kMoves{
    "request", "confirm", "select", "inform", "inform_byname", "inform_requested", "inform_alternatives",
    "reqmore", "bye"};

}  // namespace

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names{"none",     "byconstraints",  "byname",
                                              "finished", "byalternatives", "restart"};
  return names;
}

rl::Spaces per_slot_spaces(const Names& slots, int searched, bool master_actions, int max_cells) {
  rl::Spaces spaces{
      .max_cells = max_cells,
      .summary_actions = {kMoves.begin() + kMovesOnSlot, kMoves.end()},
      .payload_slots = master_actions ? slots : Names(),
      .horizon = kMaxTurns,
      .nodes = {
          .cells = {"present",    "relevant",           "requested", "wanted",          "most_requested",
                    "told",       "just_told",          "value#1",   "value#2",         "value#3",
                    "none",       "dontcare",           "likeliest", "missed_by_offer", "searched",
                    "just_asked", "times_asked",        "accepted",  "accepted_value",  "blocks_matches",
                    "splits",     "share_unlike_offer", "variety",   "values"},
          .actions = {kMoves.begin(), kMoves.begin() + kMovesOnSlot},
          .count = static_cast<int>(slots.size()),
          .acting = searched,
          .giving_up = static_cast<int>(Move::kBye) - kMovesOnSlot}};
  add_manner(spaces.cells);
  add_situation(spaces.cells, {});
  add_matches(spaces.cells, "matches.");
  add(spaces.cells, "",
      {"name#1", "name=NONE", "requested.name", "turns", "repeated", "repeats", "matches", "accepted",
       "enough_accepted", "open_slots", "accepted_values", "most_doubt", "most_requested", "most_missed"});
  for (int node = 0; node < spaces.nodes.count; ++node) {
    add(spaces.cells, "slot." + slots[node] + '.', spaces.nodes.cells);
    for (int move = 0; node < searched && move < kMovesOnSlot; ++move)
      spaces.summary_actions.push_back(kMoves[move] + ('_' + slots[node]));
  }
  for (int index = 0; index < std::ssize(spaces.summary_actions); ++index)
    spaces.has_payload.push_back(master_actions && index < kOtherMoves &&
                                 is_inform(static_cast<Move>(index + kMovesOnSlot)));
  return spaces;
}

rl::Spaces describe_spaces(const Tables& tables, const Vocabulary& vocabulary) {
  const auto& slots = vocabulary.slots().words();
  Names stated;
  for (int i = 0; i < tables.slots - 1; ++i) stated.push_back(slots[tables.stated[i]]);
  if (tables.per_slot_belief)
    return per_slot_spaces(stated, tables.search_slots, tables.master_actions, most_cells(tables));
  rl::Spaces spaces{
      .cells = cell_names(tables, vocabulary), .max_cells = most_cells(tables), .horizon = kMaxTurns};
  for (int index = 0; index < summary_actions(tables); ++index) {
    const auto [move, slot] = summary_action(tables, index);
    spaces.summary_actions.push_back(kMoves[static_cast<int>(move)] +
                                     (slot == kNoSlot ? "" : '_' + slots[slot]));
    spaces.has_payload.push_back(tables.master_actions && is_inform(move));
  }
  if (tables.master_actions) spaces.payload_slots = stated;
  return spaces;
}

}  // namespace acerlab::sim
