#include "app/chat.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace acerlab::app {
namespace {

constexpr int kActionsShown = 5;

float reward_scale_of(const RunFolder& folder, std::uint64_t seed) {
  const std::vector<rl::Member> members = configure(folder.settings()).members();
  const auto member = std::ranges::find(members, seed, &rl::Member::seed);
  return (member != members.end() ? *member : members.front()).acer.reward_scale;
}

}  // namespace

Chat::Chat(const Arguments& flags, const RunFolder& folder)
    : task_(flags, folder.settings()),
      agent_(rl::Policy::read(folder.policy(folder.chosen_seed(flags)), task_.simulator.spaces())),
      conversation_(task_.simulator.model()),
      reward_scale_(reward_scale_of(folder, folder.chosen_seed(flags))),
      explains_(is_on(flags, "explain")) {}

Chat::Reply Chat::answer(const ChatRequest& request) {
  if (request.restart || conversation_.over()) conversation_.restart();
  if (request.restart) return {};
  const rl::Spaces& spaces = task_.simulator.spaces();
  Reply reply{vocabulary().text(conversation_.hear(request.list))};
  const std::vector<kernels::Cell> observation = conversation_.observation();
  const std::vector<float> mask = conversation_.mask();
  if (explains_) {
    reply.belief = conversation_.belief();
    for (const auto& [action, probability, q] : agent_.likeliest(observation, mask, kActionsShown))
      reply.options.push_back({action_name(spaces, action), probability, q / reward_scale_});
  }
  const rl::Action action = agent_.act(observation, mask);
  reply.action = action_name(spaces, action);
  conversation_.say(action);
  return reply;
}

std::string Chat::text(const Reply& reply) const {
  std::string lines = reply.heard.empty() ? "" : fmt::format("heard   {}\n", reply.heard);
  for (const char* label = "belief"; const auto& [part, slot, value, belief] : reply.belief) {
    lines += fmt::format("{:8}{:4.2f}  {} {}{}{}\n", std::exchange(label, ""), belief, part, slot,
                         slot.empty() || value.empty() ? "" : "=", value);
  }
  for (const char* label = "actions"; const auto& [action, probability, q] : reply.options) {
    lines += fmt::format("{:8}{:4.2f}  {}{}\n", std::exchange(label, ""), probability,
                         std::isnan(q) ? "" : fmt::format("Q {:5.1f}  ", q), action);
  }
  return lines + fmt::format("system  {}\n        {}\n", vocabulary().text(conversation_.said()),
                             conversation_.sentence());
}

Json Chat::json(const Reply& reply) const {
  Json json{{{"act", vocabulary().text(conversation_.said())},
             {"text", conversation_.sentence()},
             {"over", conversation_.over()}}};
  if (reply.heard.empty()) return json;
  json.add("heard", reply.heard).add("action", reply.action);
  if (!explains_) return json;
  std::vector<Json> shares;
  for (const auto& [part, slot, value, belief] : reply.belief) {
    Json& share = shares.emplace_back().add("part", part);
    if (!slot.empty()) share.add("slot", slot);
    if (!value.empty()) share.add("value", value);
    share.add("probability", widen(belief));
  }
  std::vector<Json> options;
  for (const auto& [action, probability, q] : reply.options)
    options.push_back({{{"action", action}, {"probability", probability}, {"q", q}}});
  return json.add("belief", shares).add("actions", options);
}

std::string action_name(const rl::Spaces& spaces, rl::Action action) {
  const std::string& summary = spaces.summary_actions[action.summary];
  if (!spaces.has_payload[action.summary]) return summary;
  std::vector<std::string> slots;
  for (sim::Bits left = action.payload; left != 0;)
    slots.push_back(spaces.payload_slots[sim::pop_lowest(left)]);
  return fmt::format("{}{{{}}}", summary, fmt::join(slots, ", "));
}

}  // namespace acerlab::app
