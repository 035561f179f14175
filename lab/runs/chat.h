// A saved policy in conversation with a person or a front end.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assistant/language/conversation.h"
#include "lab/runs/saved_policies.h"
#include "lab/tasks/dialogues.h"
#include "rl/agent.h"

namespace acerlab::lab {

/// What a Chat takes: `explain`, `seed`, `phrases`, `domain`, and the choices of a table's columns and lines.
Options chat_options();

class Chat {
 public:
  struct Candidate {
    std::string action;
    double probability, q;
  };

  /// What the system says, and with `explain` why.
  struct Reply {
    std::string act, sentence;
    bool over = false;          ///< whether it said bye, so that the next utterance opens a new dialogue
    std::string heard, action;  ///< empty in the greeting
    std::vector<assistant::Conversation::Share> belief;
    std::vector<Candidate> candidates;
    std::vector<std::string> ignored;  ///< the entries and words that were passed over
  };

  /// `run` is a run's folder, "handcrafted", or a table for the policy "general" to talk about.
  explicit Chat(const std::filesystem::path& run, const Settings& settings = {});
  /// The settings have no `seed` or `best`.
  Chat(const SavedPolicy& policy, const Settings& settings);
  Chat(const Chat&) = delete;
  Chat& operator=(const Chat&) = delete;

  /// Forgets the dialogue, and gives the greeting.
  Reply restart();
  Reply answer(const std::vector<assistant::Utterance>& nbest);
  /// The dialogue so far, as JSON.
  std::string save() const;
  /// Goes on from there, and gives the last reply again. An InputError changes nothing.
  Reply restore(const std::string& saved);
  /// Any of those, for a line of the protocol in docs/conversations.md. Any other line is an InputError that
  /// shows a good one.
  std::string answer_json(const std::string& line);

  const DialogueTask& task() const { return task_; }
  /// It has the last act, its row, the constraints and the matches.
  const assistant::Conversation& conversation() const { return conversation_; }

 private:
  /// With no policy, it is the handcrafted one.
  Chat(const Settings& given, const std::optional<SavedPolicy>& policy);
  /// With what the system has just said.
  Reply completed(Reply reply) const;

  DialogueTask task_;
  std::optional<rl::Agent> agent_;
  assistant::Conversation conversation_;
  float reward_scale_ = 1;
  bool explains_;
};

/// Such as `inform{area, phone}`.
std::string action_name(const rl::Spaces& spaces, rl::Action action);

}  // namespace acerlab::lab
