// Splits text into tokens for dictionary lookup.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

struct Token {
  std::string text;           ///< without accents and apostrophes
  bool opens_clause = false;  ///< whether a comma, a full stop or similar punctuation precedes it
  bool after_dash = false;
  bool in_question = false;  ///< whether its clause ends in a question mark
};

/// Expects normalised text. A symbol such as $ is one token, and so is a number with its sign and point.
std::vector<Token> tokens_of(std::string_view text);

/// Joins tokens into a lookup key. Only another number is spaced from a number, so "16 gb" equals "16gb".
std::string key_of(std::span<const Token> tokens);

}  // namespace acerlab::assistant
