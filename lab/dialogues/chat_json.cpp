// Chat's JSON line protocol and its format for saved conversations. docs/conversations.md describes both.
#include <fmt/format.h>

#include <algorithm>

#include "assistant/language/renaming.h"
#include "engine/json.h"
#include "lab/runs/chat.h"

namespace acerlab::lab {
namespace {

using OrderedTree = nlohmann::ordered_json;

constexpr const char* kConversationFormat = "acerlab conversation 1";

[[noreturn]] void refuse(std::string_view cause) {
  throw InputError(
      R"x({}; send [{{"act": "inform(slot=value)", "confidence": 0.8}}, ...], {{"restart": true}}, {{"save": true}} or {{"restore": STATE}})x",
      cause);
}

assistant::Utterance utterance(const OrderedTree& entry) {
  if (!entry.is_object() || entry.contains("act") == entry.contains("text"))
    refuse(R"(an entry must be an object with either "act" or "text")");
  assistant::Utterance utterance;
  for (const auto& [key, value] : entry.items()) {
    if (key == "confidence" && value.is_number()) {
      utterance.confidence = value;
    } else if ((key == "act" || key == "text") && value.is_string()) {
      utterance.text = value;
    } else {
      refuse(fmt::format("an entry cannot have {:?} as a JSON {}", key, value.type_name()));
    }
  }
  return utterance;
}

std::vector<assistant::Utterance> nbest_of(const OrderedTree& list) {
  if (!list.is_array()) refuse("the line is not a list");
  std::vector<assistant::Utterance> nbest;
  std::transform(list.begin(), list.end(), std::back_inserter(nbest), utterance);
  return nbest;
}

OrderedTree item_json(const sim::Model& model, const assistant::Conversation& conversation, sim::Item item) {
  const sim::Vocabulary& vocabulary = model.vocabulary();
  const int slot = item.slot == sim::kNotName ? model.tables().name : item.slot;
  const std::vector<std::string>& words = vocabulary.values(slot).words();
  OrderedTree json{{"slot", vocabulary.slots().words()[slot]}};
  switch (item.value) {
    case sim::kNone: break;
    case sim::kDontcare: json["value"] = "dontcare"; break;
    case sim::kNotAvailable: json["value"] = nullptr; break;
    default: json["value"] = sim::is_wish(item.value) ? conversation.in_words(item) : words[item.value];
  }
  if (!sim::is_wish(item.value)) return json;
  for (const assistant::Condition& condition : conversation.conditions(item)) {
    OrderedTree values(condition.unknown);
    for (const sim::Scale* const scale = vocabulary.scale(slot); const double number : condition.numbers)
      values.push_back(scale->clock.empty() ? OrderedTree(number)
                                            : OrderedTree(assistant::number_text(number, *scale)));
    for (const int value : condition.values) values.push_back(words[value]);
    json["conditions"].push_back(
        {{"op", assistant::kRelationSigns.at(static_cast<int>(condition.relation))}, {"values", values}});
  }
  return json;
}

OrderedTree row_json(const sim::Model& model, int row) {
  OrderedTree cells;
  if (row == sim::kNone) return cells;
  const sim::Vocabulary& vocabulary = model.vocabulary();
  if (const sim::Spelling* const spelling = vocabulary.spelling()) {
    for (std::size_t column = 0; column < spelling->headers.size(); ++column) {
      if (!spelling->headers[column].empty()) cells[spelling->headers[column]] = spelling->rows[row][column];
    }
    return cells;
  }
  for (int slot = 0; slot < model.tables().slots; ++slot) {
    const int value =
        slot == model.tables().name ? model.tables().common_name[row] : model.tables().value(row, slot);
    cells[vocabulary.slots().words()[slot]] =
        value == sim::kNotAvailable ? "" : vocabulary.values(slot).words()[value];
  }
  return cells;
}

/// Returns the machine-readable fields of a reply.
OrderedTree data_json(const sim::Model& model, const assistant::Conversation& conversation) {
  const auto list = [&](const auto& items) {
    OrderedTree all = OrderedTree::array();
    for (const sim::Item item : items) all.push_back(item_json(model, conversation, item));
    return all;
  };
  return {{"kind", conversation.kind()},
          {"items", list(conversation.said().items)},
          {"row", row_json(model, conversation.row())},
          {"constraints", list(conversation.constraints())},
          {"matches", conversation.matches()},
          {"misses", conversation.misses()}};
}

OrderedTree turn_json(const rl::Spaces& spaces, const assistant::Conversation::Turn& turn) {
  OrderedTree json{{"heard", OrderedTree::array()}};
  for (const auto& [act, confidence] : turn.heard)
    json["heard"].push_back({{"act", act}, {"confidence", confidence}});
  if (turn.action) json["action"] = spaces.summary_actions[turn.action->summary];
  for (sim::Bits left = turn.action && spaces.has_payload[turn.action->summary] ? turn.action->payload : 0;
       left != 0;)
    json["payload"].push_back(spaces.payload_slots[sim::pop_lowest(left)]);
  json["said"] = turn.said;
  return json;
}

assistant::Conversation::Turn turn_of(const rl::Spaces& spaces, const OrderedTree& json) {
  const auto place = [](const std::vector<std::string>& names, const std::string& name) {
    const auto found = std::ranges::find(names, name);
    if (found == names.end())
      throw InputError("the saved conversation does not fit this policy and table, which have no {:?}", name);
    return static_cast<int>(found - names.begin());
  };
  assistant::Conversation::Turn turn{nbest_of(json.at("heard")), {}, json.at("said")};
  if (!json.contains("action")) return turn;
  rl::Action action{place(spaces.summary_actions, json["action"]), 0};
  for (const OrderedTree& slot : json.value("payload", OrderedTree::array()))
    action.payload |= sim::bit(place(spaces.payload_slots, slot));
  turn.action = action;
  return turn;
}

}  // namespace

std::string Chat::save() const {
  OrderedTree turns = OrderedTree::array();
  for (const assistant::Conversation::Turn& turn : conversation_.turns())
    turns.push_back(turn_json(task_.simulator.spaces(), turn));
  return json_text(
      OrderedTree{{"format", kConversationFormat},
                  {"turns", turns},
                  {"rows", assistant::checksums_of(task_.simulator.model(), conversation_.venues_named())}});
}

Chat::Reply Chat::restore(const std::string& saved) {
  std::vector<assistant::Conversation::Turn> turns;
  assistant::RowChecksums rows;
  try {
    const OrderedTree state = parse_json<OrderedTree>(saved, /*throws=*/true);
    if (state.at("format") != kConversationFormat)
      throw InputError("the saved conversation has the format {}, and this version knows {:?}",
                       json_text(state["format"]), kConversationFormat);
    for (const OrderedTree& turn : state.at("turns").get<OrderedTree::array_t>())
      turns.push_back(turn_of(task_.simulator.spaces(), turn));
    rows = state.value("rows", rows);
  } catch (const OrderedTree::exception& error) {
    throw InputError("that is no saved conversation; give what a save gave ({})", valid_utf8(error.what()));
  }
  std::optional<rl::Agent> agent = agent_;
  if (agent) agent->forget();
  conversation_.replay(renamed(task_.simulator.model(), turns, rows), [&] {
    if (agent) agent->observe(conversation_.observation());
  });
  agent_ = std::move(agent);
  return completed({});
}

std::string Chat::answer_json(const std::string& line) {
  const OrderedTree request = parse_json<OrderedTree>(line, /*throws=*/false);
  if (request.is_discarded()) refuse("the line is not JSON in UTF-8");
  if (request == OrderedTree{{"save", true}}) return fmt::format(R"({{"state":{}}})", save());
  const bool restores = request.size() == 1 && request.contains("restore");
  const Reply reply = request == OrderedTree{{"restart", true}} ? restart()
                      : restores                                ? restore(json_text(request["restore"]))
                                                                : answer(nbest_of(request));

  OrderedTree json{{"act", reply.act}, {"text", reply.sentence}, {"over", reply.over}};
  json.update(data_json(task_.simulator.model(), conversation_));
  if (!request.is_array()) return json_text(json);
  json.update({{"heard", reply.heard}, {"action", reply.action}, {"ignored", reply.ignored}});
  if (explains_) json.update({{"belief", OrderedTree::array()}, {"actions", OrderedTree::array()}});
  for (const auto& [part, slot, value, belief] : reply.belief) {
    OrderedTree& share = json["belief"].emplace_back(OrderedTree{{"part", part}});
    if (!slot.empty()) share["slot"] = slot;
    if (!value.empty()) share["value"] = value;
    share["probability"] = widen(belief);
  }
  for (const auto& [action, probability, q] : reply.candidates)
    json["actions"].push_back({{"action", action}, {"probability", probability}, {"q", q}});
  return json_text(json);
}

}  // namespace acerlab::lab
