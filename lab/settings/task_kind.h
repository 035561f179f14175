// A task is what a run trains on. TaskKind holds what settings and messages need to know before it is loaded.
#pragma once

namespace acerlab::lab {

struct TaskKind {
  const char* name;     ///< completes the phrase "a run on ..." in messages
  const char* episode;  ///< the noun that messages use for a training episode
  bool has_success;     ///< whether every episode reports success or failure
  const char* command;  ///< the command that trains from a config.toml
  const char* advice;   ///< shown when one of this kind's settings is used with another kind of task
};

inline constexpr TaskKind kDialogueTask{"dialogues", "dialogue", true, "acerlab train --config config.toml",
                                        "leave it out, and give a Gymnasium environment its own settings "
                                        "when you make it, or a world its --constants"};
inline constexpr TaskKind kGymnasiumTask{"a Gymnasium environment", "segment", false,
                                         R"(acerlab.train(environment, config="config.toml"))",
                                         "use acerlab.train, acerlab.evaluate or acerlab.sweep in Python"};
inline constexpr TaskKind kWorldTask{"a world", "segment", false,
                                     "acerlab train --config config.toml --world FILE.h",
                                     "train and eval take one once you name its header, as --world FILE.h"};

}  // namespace acerlab::lab
