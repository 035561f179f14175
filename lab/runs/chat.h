// Lets a person or a front end talk to a saved policy. docs/glossary.md defines act, belief and n-best list.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assistant/language/conversation.h"
#include "lab/runs/saved_policies.h"
#include "lab/tasks/dialogues.h"
#include "rl/agent.h"

namespace acerlab::lab {

Options chat_options();

class Chat {
 public:
  struct Candidate {
    std::string action;
    double probability, q;
  };

  /// The system's reply. `belief` and `candidates` are filled only if the option `explain` is on.
  struct Reply {
    std::string act, sentence;
    bool over = false;          ///< whether the system said goodbye; the next utterance starts a new dialogue
    std::string heard, action;  ///< the parsed input and the chosen action; empty in the greeting
    std::vector<assistant::Conversation::Share> belief;
    std::vector<Candidate> candidates;
    std::vector<std::string> ignored;  ///< the n-best entries and words of the input that were skipped
  };

  /// `run` is a run's folder, "handcrafted" (the rule-based policy), or a table for the built-in policy.
  explicit Chat(const std::filesystem::path& run, const Settings& settings = {});
  /// Throws InputError if the settings contain `seed` or `best`, since the policy is already chosen.
  Chat(const SavedPolicy& policy, const Settings& settings);
  Chat(const Chat&) = delete;
  Chat& operator=(const Chat&) = delete;

  /// Starts a new dialogue and returns the greeting.
  Reply restart();
  Reply answer(const std::vector<assistant::Utterance>& nbest);
  /// Returns the dialogue so far as JSON.
  std::string save() const;
  /// Resumes from the output of `save` and repeats the last reply. If it throws InputError, nothing changes.
  Reply restore(const std::string& saved);
  /// Answers one line of the JSON protocol in docs/conversations.md. Throws InputError if it is invalid.
  std::string answer_json(const std::string& line);

  const DialogueTask& task() const { return task_; }
  const assistant::Conversation& conversation() const { return conversation_; }

 private:
  /// Uses the rule-based policy if `policy` is empty.
  Chat(const Settings& given, const std::optional<SavedPolicy>& policy);
  /// Fills in `act`, `sentence` and `over` from the system's latest turn.
  Reply completed(Reply reply) const;

  DialogueTask task_;
  std::optional<rl::Agent> agent_;
  assistant::Conversation conversation_;
  float reward_scale_ = 1;
  bool explains_;
};

/// Returns an action's display name, such as `inform{area, phone}`.
std::string action_name(const rl::Spaces& spaces, rl::Action action);

}  // namespace acerlab::lab
