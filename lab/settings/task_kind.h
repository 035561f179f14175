// The kinds of task, as far as settings and messages must know them before a task is loaded.
#pragma once

namespace acerlab::lab {

struct TaskKind {
  const char* name;     ///< as in "a run on ..."
  const char* episode;  ///< what training plays and counts
  bool has_success;     ///< whether each episode is known to succeed or fail
  const char* command;  ///< that trains from a config.toml
  const char* advice;   ///< for a user who gave one of its settings to another kind of task
};

inline constexpr TaskKind kDialogueTask{
    "dialogues", "dialogue", true, "acerlab train --config config.toml",
    "leave it out, and give a Gymnasium environment its own settings when you make it"};
inline constexpr TaskKind kGymnasiumTask{"a Gymnasium environment", "segment", false,
                                         R"(acerlab.train(environment, config="config.toml"))",
                                         "use acerlab.train, acerlab.evaluate or acerlab.sweep in Python"};

}  // namespace acerlab::lab
