#include "lab/runs/chat.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/json.h"
#include "sim/domains/pydial_files.h"
#include "sim/domains/restaurants.h"
#include "sim/domains/table.h"

namespace acerlab::lab {
namespace {

using OrderedTree = nlohmann::ordered_json;

constexpr int kActionsShown = 5;

float reward_scale_of(const RunFolder& folder, std::uint64_t seed) {
  const std::vector<rl::LearnerSettings> learners = configure(folder.settings()).learner_settings();
  const auto own = std::ranges::find(learners, seed, &rl::LearnerSettings::seed);
  return (own != learners.end() ? *own : learners.front()).acer.reward_scale;
}

/// A table, or another domain, in the place of a run.
bool is_domain(const std::filesystem::path& path) {
  const std::string text = path;
  std::error_code error;
  return !is_directory(path, error) &&
         (sim::is_table(text) || text.ends_with(sim::kRulesSuffix) || text == sim::kRestaurants);
}

Settings with_domain(Settings given, const std::filesystem::path& run) {
  if (is_domain(run) && !given.emplace("domain", Value(run).from("the table")).second)
    throw InputError("{} is a table, and so is --domain; give one", run.string());
  return given;
}

/// A conversation has one table, and the masks of one environment.
Task task_of(Settings saved, const Settings& given) {
  if (!given.contains("domain") && configure(only(saved, options_named({"domain"}))).has_several_tables())
    throw InputError("this policy was trained on several tables; give the one to talk about as --domain");
  if (saved.contains("env")) saved["env"] = saved["env"].items().front();
  return Task::of_run(saved, given);
}

[[noreturn]] void refuse(std::string_view cause) {
  throw InputError(
      R"x({}; send [{{"act": "inform(slot=value)", "confidence": 0.8}}, ...] or {{"restart": true}})x",
      cause);
}

sim::Utterance utterance(const OrderedTree& entry) {
  if (!entry.is_object() || entry.contains("act") == entry.contains("text"))
    refuse(R"(an entry must be an object with either "act" or "text")");
  sim::Utterance utterance;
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

}  // namespace

Options chat_options() {
  return Options{{"explain", "", "Show the belief, and the likeliest actions with their Q"},
                 {"seed", "S", "Whose policy to talk to; the run's first, if not given", Type::kInteger},
                 {"domain", "FILE",
                  "Another table: any for a shared network, and else an edition of the run's"}} +
         options_named({"name-column", "search-slots", "label-columns", "number-columns", "missing-values",
                        "keep-lines", "skip-lines"});
}

Chat::Chat(const std::filesystem::path& run, const Settings& settings)
    : Chat(with_domain(checked(settings, chat_options(), "chat"), run),
           is_domain(run) ? RunFolder::general() : RunFolder::open(run)) {}

Chat::Chat(const Settings& given, const RunFolder& folder)
    : task_(task_of(folder.settings(), given)),
      agent_(rl::Policy::read(folder.policy(folder.chosen_seed(given)), task_.simulator.spaces())),
      conversation_(task_.simulator.model()),
      reward_scale_(reward_scale_of(folder, folder.chosen_seed(given))),
      explains_(is_on(given, "explain")) {}

Chat::Reply Chat::restart() {
  conversation_.restart();
  return completed({});
}

Chat::Reply Chat::answer(const std::vector<sim::Utterance>& nbest) {
  if (conversation_.over()) conversation_.restart();
  const rl::Spaces& spaces = task_.simulator.spaces();
  Reply reply{.heard = task_.simulator.model().vocabulary().text(conversation_.hear(nbest))};
  const std::vector<kernels::Cell> observation = conversation_.observation();
  const std::vector<float> mask = conversation_.mask();
  if (explains_) {
    reply.belief = conversation_.belief();
    for (const auto& [action, probability, q] : agent_.likeliest(observation, mask, kActionsShown))
      reply.candidates.push_back({action_name(spaces, action), probability, q / reward_scale_});
  }
  const rl::Action action = agent_.act(observation, mask);
  reply.action = action_name(spaces, action);
  conversation_.say(action);
  return completed(reply);
}

Chat::Reply Chat::completed(Reply reply) const {
  reply.act = task_.simulator.model().vocabulary().text(conversation_.said());
  reply.sentence = conversation_.sentence();
  reply.over = conversation_.over();
  return reply;
}

std::string Chat::answer_json(const std::string& line) {
  const OrderedTree request = parse_json<OrderedTree>(line, /*throws=*/false);
  if (request.is_discarded()) refuse("the line is not JSON in UTF-8");
  const bool restarts = request == OrderedTree{{"restart", true}};
  if (!restarts && !request.is_array()) refuse("the line is not a list");
  std::vector<sim::Utterance> nbest;
  if (!restarts) std::transform(request.begin(), request.end(), std::back_inserter(nbest), utterance);

  const Reply reply = restarts ? restart() : answer(nbest);
  OrderedTree json{{"act", reply.act}, {"text", reply.sentence}, {"over", reply.over}};
  if (!restarts) json.update({{"heard", reply.heard}, {"action", reply.action}});
  if (!restarts && explains_)
    json.update({{"belief", OrderedTree::array()}, {"actions", OrderedTree::array()}});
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

std::string action_name(const rl::Spaces& spaces, rl::Action action) {
  const std::string& summary = spaces.summary_actions[action.summary];
  if (!spaces.has_payload[action.summary]) return summary;
  std::vector<std::string> slots;
  for (sim::Bits left = action.payload; left != 0;)
    slots.push_back(spaces.payload_slots[sim::pop_lowest(left)]);
  return fmt::format("{}{{{}}}", summary, fmt::join(slots, ", "));
}

}  // namespace acerlab::lab
