#include "lab/runs/chat.h"

#include <fmt/format.h>

#include "assistant/tables/table.h"
#include "lab/dialogues/phrasebook_file.h"
#include "sim/domains/namesakes.h"
#include "sim/domains/pydial_files.h"
#include "sim/domains/restaurants.h"

namespace acerlab::lab {
namespace {

constexpr int kActionsShown = 5;

/// Returns whether the argument names a domain (a table to talk about) rather than a run's folder.
bool is_domain(const std::filesystem::path& path) {
  const std::string text = path;
  std::error_code error;
  return !is_directory(path, error) && (assistant::is_table(text) || assistant::is_workbook(text) ||
                                        text.ends_with(sim::kRulesSuffix) || text == sim::kRestaurants);
}

Settings with_domain(Settings given, const std::filesystem::path& run) {
  if (is_domain(run) && !given.emplace("domain", Value(run).from("the table")).second)
    throw InputError("{} is a table, and so is --domain; give one", run.string());
  return given;
}

/// Builds the task of a conversation, which uses one table. It has masks only if the run's first env has, and
/// no env has real errors.
DialogueTask task_of(const std::optional<SavedPolicy>& policy, const Settings& given) {
  Settings saved = policy ? policy->settings : Settings{};
  if (!given.contains("domain") && configure(only(saved, options_named({"domain"}))).has_several_tables())
    throw InputError("this policy was trained on several tables; give the one to talk about as --domain");
  const std::vector<int> envs = configure(only(saved, options_named({"env"}))).envs;
  if (saved.contains("env"))
    saved["env"] = std::ranges::max(envs) >= sim::kFirstRealEnv ? sim::kFirstRealEnv : envs.front();
  DialogueTask task =
      DialogueTask::of_run(saved, given, policy ? policy->domains : std::vector<sim::Domain>());
  // PyDial's domains, and tables read without Heuristic::kNamesakes, treat rows with the same name as one.
  // Separate those rows, unless the policy's observation has an entry per name and so would change.
  sim::Domain& domain = task.domains.front();
  const bool has_names =
      task.settings.belief.value_or(domain.belief) == sim::BeliefKind::kFull && !saved.empty();
  if (!has_names && sim::tell_namesakes_apart(domain)) task.simulator = sim::Simulator(domain, task.settings);
  return task;
}

std::optional<SavedPolicy> policy_of(const std::filesystem::path& run, const Settings& given) {
  if (run == "handcrafted") return std::nullopt;
  return SavedPolicy(is_domain(run) ? RunFolder::general() : RunFolder::open(run), given);
}

/// Returns the name of the action that corresponds to the system's last utterance, or "" if there is none.
std::string move_name(const sim::Model& model, const assistant::Conversation& conversation) {
  if (is_interjection(conversation.said().type)) return conversation.kind();
  for (int index = 0; const std::string& name : model.spaces().summary_actions) {
    const auto [move, slot] = sim::summary_action(model.tables(), index++);
    if (move == conversation.move() && (slot == sim::kNoSlot || slot == conversation.said().items[0].slot))
      return name;
  }
  return "";
}

assistant::Conversation conversation_of(const DialogueTask& task, const Settings& given) {
  const auto sure_of_bye = number_or<float>(given, "bye-confidence", {0, 1, true}, sim::Tables().sure_of_bye);
  if (!given.contains("phrases")) return assistant::Conversation(task.simulator.model(), {}, sure_of_bye);
  const std::string file = given.at("phrases").text();
  const assistant::Phrasebook phrasebook = read_phrasebook(file);
  try {
    return assistant::Conversation(task.simulator.model(), phrasebook, sure_of_bye);
  } catch (const InputError& error) {
    throw InputError("{}: {}", file, error.what());
  }
}

}  // namespace

Options chat_options() {
  return Options{{"explain", "", "Show the belief, and the likeliest actions with their Q"},
                 {"seed", "S", "Whose policy to talk to; the run's first, if not given", Type::kInteger},
                 best_option(),
                 {"phrases", "FILE", "Your synonyms and sentences, as TOML"},
                 {"bye-confidence", "X", "The least confidence at which a bye or a restart is carried out",
                  Type::kReal, fmt::to_string(sim::Tables().sure_of_bye)},
                 {"domain", "FILE",
                  "Another table: any for a shared network, and else an edition of the run's"}} +
         column_options() + options_named({"encoding", "keep-lines", "skip-lines", "domain-rules"});
}

Chat::Chat(const std::filesystem::path& run, const Settings& settings)
    : Chat(with_domain(checked(settings, chat_options(), "chat"), run),
           policy_of(run, checked(settings, chat_options(), "chat"))) {}

Chat::Chat(const SavedPolicy& policy, const Settings& settings)
    : Chat(checked(settings, chat_options(), "chat"), std::optional(policy)) {
  if (settings.contains("seed") || settings.contains("best"))
    throw InputError(
        "a policy that has been loaded is one seed's snapshot; give seed and best when you load it");
}

Chat::Chat(const Settings& given, const std::optional<SavedPolicy>& policy)
    : task_(task_of(policy, given)),
      conversation_(conversation_of(task_, given)),
      explains_(is_on(given, "explain")) {
  if (!policy && given.contains("seed"))
    throw InputError("the handcrafted policy has no seeds; leave out --seed");
  if (!policy) return;
  agent_.emplace(policy->laid_out(task_.simulator.spaces()));
  reward_scale_ = policy->reward_scale;
}

Chat::Reply Chat::restart() {
  conversation_.restart();
  if (agent_) agent_->forget();
  return completed({});
}

Chat::Reply Chat::answer(const std::vector<assistant::Utterance>& nbest) {
  if (conversation_.over()) restart();
  const rl::Spaces& spaces = task_.simulator.spaces();
  Reply reply{.heard = conversation_.hear(nbest), .ignored = conversation_.ignored()};
  if (explains_) reply.belief = conversation_.belief();
  std::optional<rl::Action> action;
  if (agent_) {
    if (conversation_.turns().size() == 1) agent_->forget();  // the user may have restarted
    const std::vector<kernels::Cell> observation = conversation_.observation();
    const std::vector<float> mask = conversation_.mask();
    action = agent_->act(observation, mask);
    for (const auto& [other, probability, q] :
         explains_ ? agent_->likeliest(observation, mask, kActionsShown) : std::vector<rl::RatedAction>())
      reply.candidates.push_back({action_name(spaces, other), probability, q / reward_scale_});
    agent_->observe(observation);
  }
  conversation_.say(action);
  reply.action = action && conversation_.followed_policy()
                     ? action_name(spaces, *action)
                     : move_name(task_.simulator.model(), conversation_);
  return completed(reply);
}

Chat::Reply Chat::completed(Reply reply) const {
  reply.act = conversation_.text(conversation_.said());
  reply.sentence = conversation_.sentence();
  reply.over = conversation_.over();
  return reply;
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
