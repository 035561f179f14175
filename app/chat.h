// A saved policy in conversation, for `chat` and for Python.
#pragma once

#include <string>
#include <vector>

#include "app/chat_request.h"
#include "app/run_folder.h"
#include "app/saved_task.h"
#include "rl/agent.h"

namespace acerlab::app {

class Chat {
 public:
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

  /// Takes the flags of `chat`.
  explicit Chat(const Arguments& flags) : Chat(flags, RunFolder::open(flags.at("run").text)) {}
  Chat(const Chat&) = delete;
  Chat& operator=(const Chat&) = delete;

  /// After a bye, the next utterance opens a new dialogue.
  Reply answer(const ChatRequest& request);
  /// Of the latest reply.
  std::string text(const Reply& reply) const;
  Json json(const Reply& reply) const;

  bool over() const { return conversation_.over(); }
  const SavedTask& task() const { return task_; }

 private:
  Chat(const Arguments& flags, const RunFolder& folder);
  const sim::Vocabulary& vocabulary() const { return task_.simulator.model().vocabulary(); }

  SavedTask task_;
  rl::Agent agent_;
  sim::Conversation conversation_;
  float reward_scale_;
  bool explains_;
};

/// Such as `inform{area, phone}`.
std::string action_name(const rl::Spaces& spaces, rl::Action action);

}  // namespace acerlab::app
