// The phrases of an utterance, each with all that it could stand for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "assistant/sim_names.h"
#include "sim/rules/acts.h"

namespace acerlab::assistant {

/// What the few English words do that are not the domain's. words.cpp lists them.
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
  kLink,  ///< a filler, such as "with", that starts a new part of a sentence
  kAnd,
  kOr,
  kNeedless,
  kNeeded,
  kInstead,
  kHedge,    ///< such as "too", which may turn a value into its opposite
  kRoughly,  ///< before a number
  kBetween,
  kBelow,
  kAtMost,
  kAbove,
  kAtLeast,
  kOrLess,  ///< after a number
  kOrMore,
  kBreak,  ///< no word: it stands between clauses, and at both ends
};

struct Meanings {
  Cue cue = Cue::kNone;
  int slot = kNoSlot;  ///< the one that it names
  std::vector<Item> values;
  Bits units = 0;  ///< the slots whose unit or currency it is
  std::optional<double> number;
  bool resembles = false;  ///< it is only a part of the slot's name
};

struct Mention : Meanings {
  bool is_filler() const { return cue == Cue::kFiller || cue == Cue::kLink; }
  bool is_unknown() const {
    return cue == Cue::kNone && slot == kNoSlot && values.empty() && units == 0 && !number;
  }

  std::string phrase;
  bool in_question = false;
  bool in_capitals = false;  ///< as a code is, in text that is not all so
  bool used = false;         ///< whether it has been read
};

}  // namespace acerlab::assistant
