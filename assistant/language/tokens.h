// Cutting text into the words that are looked up.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>
#include "assistant/sim_names.h"

namespace acerlab::assistant {

struct Token {
  std::string text;           ///< without accents and apostrophes
  bool opens_clause = false;  ///< a comma, a full stop or the like stands before it
  bool after_dash = false;
  bool in_question = false;  ///< its clause ends in a question mark
};

/// Of folded text. A symbol, such as $, is a word by itself, and so is a number, with its sign and its point.
std::vector<Token> tokens_of(std::string_view text);

/// Those of a phrase as one text. No space follows a number, unless another does, so that "16 gb" is "16gb".
std::string key_of(std::span<const Token> tokens);

}  // namespace acerlab::assistant
