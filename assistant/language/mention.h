// A mention is one phrase of an utterance, with all its possible meanings. A slot is a table column.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assistant/sim_names.h"
#include "sim/rules/acts.h"

namespace acerlab::assistant {

/// The roles of the English function words, which do not come from the table. words.cpp lists the words.
enum class Cue {
  kNone,
  kFiller,
  kHello,
  kThanks,
  kAck,
  kBye,
  kYes,
  kNo,
  kNot,
  kAny,
  kOther,
  kIsIt,
  kAgain,
  kRestart,
  kHowMany,
  kCheaper,
  kCheapest,
  kLink,  ///< a filler, such as "with", that starts a new part of a sentence
  kAnd,
  kOr,
  kNeedless,
  kNeeded,
  kInstead,
  kHedge,    ///< a word such as "too", which may reverse the meaning of a value
  kRoughly,  ///< a word such as "about" before a number
  kBetween,
  kBelow,
  kAtMost,
  kAbove,
  kAtLeast,
  kOrLess,  ///< a phrase such as "or less" after a number
  kOrMore,
  kBreak,  ///< not a word: marks clause boundaries and both ends of the utterance
};

struct Meanings {
  Cue cue = Cue::kNone;
  int slot = kNoSlot;  ///< the slot that the phrase names
  std::vector<Item> values;
  Bits units = 0;  ///< the slots whose unit or currency the phrase is
  std::optional<double> number;
  bool resembles = false;  ///< whether the phrase matches only part of the slot's name
};

struct Mention : Meanings {
  bool is_filler() const { return cue == Cue::kFiller || cue == Cue::kLink; }
  bool is_unknown() const {
    return cue == Cue::kNone && slot == kNoSlot && values.empty() && units == 0 && !number;
  }

  std::string phrase;
  Bits clocks = 0;  ///< the slots of which the number is a time or a date
  bool in_question = false;
  bool in_capitals = false;  ///< whether it was typed in capitals, like a code, within mixed-case text
  bool used = false;         ///< whether the parser has consumed it
};

}  // namespace acerlab::assistant
