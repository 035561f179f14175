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

// These two are in the order in which `observe` writes the cells.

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
  const auto add = [&names](const std::string& prefix, const std::vector<std::string>& endings) {
    for (const std::string& ending : endings) names.push_back(prefix + ending);
  };
  for (int slot = 0; slot < tables.informable; ++slot) {
    const std::string prefix = "goal." + slots[slot];
    if (tables.compact_belief) {
      for (int rank = 1; rank <= kCompactValues; ++rank) add(prefix, {fmt::format("#{}", rank)});
    } else {
      add(prefix + '=', vocabulary.values(slot).words());
    }
    add(prefix, {"=NONE", "=dontcare"});
  }
  add("method.", method_names());
  add("discourse.", {"ack", "hello", "none", "repeat", "silence", "thankyou"});
  for (int i = 0; i < tables.slots; ++i) add("requested.", {slots[tables.requestable[i]]});
  add("last_act.", {"name_none", "offer"});
  for (int k = 1; k <= kQueries; ++k)
    add(fmt::format("query{}.", k), {"0_rows", "1_row", "2_to_4_rows", "more_rows", "discriminable"});
  if (!tables.situated_belief) return names;
  add("status=", status_names());
  add("mode=", method_names());
  add("said=", system_act_names());
  add("said=", {"no_match", "no_more"});
  add("asked=", {slots.begin(), slots.begin() + tables.informable});
  add("heard#1=", user_act_names());
  add("", {"has_offered", "wants_another", "wants_answers", "names_a_venue"});
  return names;
}

}  // namespace

const std::vector<std::string>& method_names() {
  static const std::vector<std::string> names{"none",     "byconstraints",  "byname",
                                              "finished", "byalternatives", "restart"};
  return names;
}

rl::Spaces describe_spaces(const Tables& tables, const Vocabulary& vocabulary) {
  static constexpr std::array kMoves{
      "request", "confirm", "select", "inform", "inform_byname", "inform_requested", "inform_alternatives",
      "reqmore", "bye"};
  const auto& slots = vocabulary.slots().words();
  rl::Spaces spaces{
      .cells = cell_names(tables, vocabulary), .max_cells = most_cells(tables), .horizon = kMaxTurns};
  for (int index = 0; index < summary_actions(tables); ++index) {
    const auto [move, slot] = summary_action(tables, index);
    spaces.summary_actions.push_back(kMoves[static_cast<int>(move)] +
                                     (slot == kNoSlot ? "" : '_' + slots[slot]));
    spaces.has_payload.push_back(tables.master_actions && is_inform(move));
  }
  for (int i = 0; tables.master_actions && i < tables.slots - 1; ++i)
    spaces.payload_slots.push_back(slots[tables.stated[i]]);
  return spaces;
}

}  // namespace acerlab::sim
