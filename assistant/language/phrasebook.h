// User-supplied synonyms and sentence templates for a domain. docs/conversations.md is the manual.
#pragma once

#include <map>
#include <string>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

struct Phrasebook {
  /// Maps each synonym to the known words that it stands for.
  std::map<std::string, std::string> synonyms;
  /// Templates that override the defaults, keyed like "offer", or like "request.area" for a single column.
  std::map<std::string, std::string> sentences;
};

}  // namespace acerlab::assistant
