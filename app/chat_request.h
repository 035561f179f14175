// A line of the input of chat --json.
#pragma once

#include <string>
#include <vector>

#include "sim/conversation.h"

namespace acerlab::app {

struct ChatRequest {
  /// An InputError, with an example of a good line, for anything but an n-best list or {"restart": true}.
  static ChatRequest parse(const std::string& line);

  bool restart = false;
  std::vector<sim::Utterance> list;
};

}  // namespace acerlab::app
