// A user's own words for a domain. docs/conversations.md is the manual.
#pragma once

#include <map>
#include <string>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

struct Phrasebook {
  /// Words that people use, each with the known words that it stands for.
  std::map<std::string, std::string> synonyms;
  /// Templates in place of the usual ones, by their key, such as "offer" or for one slot "request.area".
  std::map<std::string, std::string> sentences;
};

}  // namespace acerlab::assistant
