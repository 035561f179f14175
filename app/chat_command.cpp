// acerlab chat
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <iostream>

#include "app/chat_request.h"
#include "app/commands.h"
#include "app/config_file.h"
#include "app/progress.h"
#include "app/run_folder.h"
#include "app/saved_task.h"
#include "engine/error.h"
#include "rl/agent.h"

namespace acerlab::app {
namespace {

constexpr int kActionsShown = 5;

struct Candidate {
  std::string action;
  double probability, q;
};

/// What the system says, and with --explain why.
struct Reply {
  std::string heard;   ///< empty for the greeting
  std::string action;  ///< so is this
  std::vector<sim::Conversation::Share> belief;
  std::vector<Candidate> options;
};

class Chat {
 public:
  Chat(const sim::Model& model, const rl::Policy& policy, float reward_scale, bool explains)
      : model_(model),
        agent_(policy),
        conversation_(model),
        reward_scale_(reward_scale),
        explains_(explains) {}

  /// After a bye, the next utterance opens a new dialogue.
  Reply answer(const ChatRequest& request) {
    if (request.restart || conversation_.over()) conversation_.restart();
    if (request.restart) return {};
    Reply reply{model_.vocabulary().text(conversation_.hear(request.list))};
    const std::vector<kernels::Cell> observation = conversation_.observation();
    const std::vector<float> mask = conversation_.mask();
    if (explains_) {
      reply.belief = conversation_.belief();
      for (const auto& [action, probability, q] : agent_.likeliest(observation, mask, kActionsShown))
        reply.options.push_back({name(action), probability, q / reward_scale_});
    }
    const rl::Action action = agent_.act(observation, mask);
    reply.action = name(action);
    conversation_.say(action);
    return reply;
  }

  std::string text(const Reply& reply) const {
    std::string lines = reply.heard.empty() ? "" : fmt::format("heard   {}\n", reply.heard);
    for (const char* label = "belief"; const auto& [part, slot, value, belief] : reply.belief) {
      lines += fmt::format("{:8}{:4.2f}  {} {}{}{}\n", std::exchange(label, ""), belief, part, slot,
                           slot.empty() || value.empty() ? "" : "=", value);
    }
    for (const char* label = "actions"; const auto& [action, probability, q] : reply.options) {
      lines += fmt::format("{:8}{:4.2f}  {}{}\n", std::exchange(label, ""), probability,
                           std::isnan(q) ? "" : fmt::format("Q {:5.1f}  ", q), action);
    }
    return lines + fmt::format("system  {}\n        {}\n", model_.vocabulary().text(conversation_.said()),
                               conversation_.sentence());
  }

  Json json(const Reply& reply) const {
    const sim::SystemAct& act = conversation_.said();
    Json json{{{"act", model_.vocabulary().text(act)},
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

  bool over() const { return conversation_.over(); }

 private:
  /// Such as `inform{area, phone}`.
  std::string name(rl::Action action) const {
    const rl::Spaces& spaces = model_.spaces();
    const std::string& summary = spaces.summary_actions[action.summary];
    if (!spaces.has_payload[action.summary]) return summary;
    std::vector<std::string> slots;
    for (sim::Bits left = action.payload; left != 0;)
      slots.push_back(spaces.payload_slots[sim::pop_lowest(left)]);
    return fmt::format("{}{{{}}}", summary, fmt::join(slots, ", "));
  }

  const sim::Model& model_;
  rl::Agent agent_;
  sim::Conversation conversation_;
  float reward_scale_;
  bool explains_;
};

/// A front end waits for each answer, so none may linger in a buffer.
void print(const std::string& text) {
  if (!(std::cout << text << std::flush)) throw std::runtime_error("cannot write to standard output");
}

void serve(Chat& chat) {
  for (std::string line; std::getline(std::cin, line);) {
    try {
      print(chat.json(chat.answer(ChatRequest::parse(line))).text() + '\n');
    } catch (const InputError& error) {
      print(Json{{{"error", error.what()}}}.text() + '\n');
    }
  }
}

void talk(Chat& chat) {
  const bool terminal = isatty(STDIN_FILENO) != 0;
  const auto prompt = [terminal] { print(terminal ? "\nyou     " : ""); };
  print(chat.text({}));
  prompt();
  for (std::string line; std::getline(std::cin, line); prompt()) {
    const std::string command = canonical(line);
    if (command == "/quit") return;
    if (command.empty()) continue;
    if (!terminal) print("\n");
    try {
      print(chat.text(chat.answer({command == "/restart", {{line}}})));
      if (chat.over()) print('\n' + chat.text(chat.answer({.restart = true})));
    } catch (const InputError& error) {
      print(fmt::format("error   {}\n", error.what()));
    }
  }
  print(terminal ? "\n" : "");
}

Report chat(const Arguments& flags) {
  const RunFolder folder = RunFolder::open(flags.at("run").text);
  const Arguments saved = read_config(folder.config());
  const SavedTask task(flags, saved);
  const std::vector<std::uint64_t> seeds = folder.seeds();
  const std::uint64_t seed = number_or<std::int64_t>(flags, "seed", kSeeds, seeds.front());
  if (std::ranges::count(seeds, seed) == 0)
    flags.at("seed").refuse(fmt::format("one of the run's, from {} to {}", seeds.front(), seeds.back()));

  const std::vector<rl::Member> members = configure(saved).members();
  const auto member = std::ranges::find(members, seed, &rl::Member::seed);
  Chat chat(task.simulator.model(), rl::Policy::read(folder.policy(seed), task.simulator.spaces()),
            (member != members.end() ? *member : members.front()).acer.reward_scale, is_on(flags, "explain"));
  announce("Task", task.text());
  if (is_on(flags, "json")) {
    serve(chat);
  } else {
    announce("Type", "words or dialogue acts; /restart starts again, and /quit or Ctrl-D ends\n");
    talk(chat);
  }
  return {};
}

}  // namespace

Command chat_command() {
  return {"chat",
          "Talk to a run's policy",
          "With --json, each line of input is an n-best list, and gets one line in reply.\n\n"
          "Examples:\n"
          "  acerlab chat runs/restaurants-env1-1 --explain\n"
          R"x(  echo '[{"act": "inform(food=thai)", "confidence": 0.8}]' | acerlab chat runs/noisy --json)x",
          {{.name = "run", .value = "DIR", .help = "A run's folder", .positional = true},
           {"explain", "", "Show the belief, and the likeliest actions with their Q"},
           {"seed", "S", "Whose policy to talk to; the run's first, if not given"},
           {"domain", "FILE", "Another edition of the run's table"}},
          chat};
}

}  // namespace acerlab::app
