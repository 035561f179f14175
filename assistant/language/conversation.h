// The system's side of a dialogue with a real user. It follows the same rules as training with the users of
// sim/rules/people.h. docs/glossary.md defines act, slot, venue, belief, wish and n-best list.
#pragma once

#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "assistant/language/sentences.h"
#include "assistant/language/words.h"
#include "sim/rules/actions.h"

namespace acerlab::assistant {

/// One recognition hypothesis of what the user said.
struct Utterance {
  std::string text;  ///< a dialogue act such as `inform(food=thai)`, or plain words
  double confidence = 1;
};

/// Returns the divisor that scales the confidences to a sum of at most 1. Throws InputError if one is
/// negative, or if they exceed 1 by more than rounding explains.
double total_confidence(std::span<const Utterance> list);

/// Starts just after the system's greeting. Call `hear` and `say` alternately, for any number of turns.
class Conversation {
 public:
  /// One probability of the belief, such as {"goal", "food", "thai", 0.8}, {"requested", "phone", "", 1} or
  /// {"method", "", "byname", 1}.
  struct Share {
    std::string part, slot, value;
    float belief;
  };

  /// One exchange. The turns determine a conversation completely, so only they need to be saved.
  struct Turn {
    std::vector<Utterance> heard;      ///< the n-best list, in dialogue act notation
    std::optional<rl::Action> action;  ///< nullopt if the handcrafted policy acted
    std::string said;
  };

  /// The model must outlive this object. Throws InputError if the phrasebook does not fit the model.
  /// A bye or a restart needs the confidence `sure_of_bye`.
  explicit Conversation(const Model& model, const Phrasebook& phrasebook = {},
                        float sure_of_bye = Tables().sure_of_bye);

  void restart();

  /// Updates the belief with an n-best list and returns the text of the likeliest act. Only the kRanks
  /// likeliest entries are used; the remaining confidence, and that of unreadable entries, goes to `null()`.
  /// Throws InputError, changing nothing, if a non-empty list has no readable entry, if the confidences are
  /// negative or sum to over 1, if the list or an entry is too long, or if the dialogue is over.
  std::string hear(std::span<const Utterance> list);
  /// Returns the unreadable entries of the last n-best list, and the unused phrases of the others.
  const std::vector<std::string>& ignored() const { return now_.ignored; }

  /// These return the policy's inputs, in the format of an rl::TimeStep.
  std::vector<kernels::Cell> observation() const;
  std::vector<float> mask() const;
  /// Returns the belief as text, whichever encoding the policy sees. Entries for "not stated" are omitted.
  std::vector<Share> belief() const;
  /// These return the user's accepted constraints, including dontcare, and the number of rows that meet them.
  const Items& constraints() const { return now_.belief.accepted; }
  int matches() const;

  /// Carries out `action`, or the handcrafted policy's action if it is nullopt, unless the user's aside or a
  /// rule of sim/rules/conduct.h decides the act.
  void say(std::optional<rl::Action> action);
  void say(rl::Action action) { say(std::optional(action)); }
  /// These return the system's last act: as data, in English, and as its kind (see `kind_of` in sentences.h).
  const SystemAct& said() const { return now_.said; }
  std::string sentence() const;
  std::string kind() const;
  /// Returns the kind of summary action that produces the system's last act.
  std::optional<Move> move() const;
  /// Returns the table row that the system's last act describes, or kNone.
  int row() const;
  /// Returns whether the last act is the one that the policy's action gave.
  bool followed_policy() const { return now_.followed_policy; }
  /// Returns how many acts in a row, up to the last, were reprompts.
  int misses() const { return said().type == System::kReprompt ? now_.belief.duties.misses + 1 : 0; }
  bool over() const { return said().type == System::kBye; }

  /// Formats an act like Vocabulary::text, but with the conditions of each wish written out.
  std::string text(const SystemAct& act) const;
  /// These return the conditions that an act's item stands for, as data and in English.
  std::vector<Condition> conditions(Item item) const { return now_.wishes.conditions(item); }
  std::string in_words(Item item) const { return sentences_.value(item, now_.wishes); }

  const std::vector<Turn>& turns() const { return now_.turns; }
  /// Returns the venues that the user or the system has named so far.
  const std::set<int>& venues_named() const { return now_.venues; }
  /// Restarts and replays saved turns. A saved act is kept even if the system would now say another, as when
  /// the table has gained a row. Throws InputError, changing nothing, if a saved system act is false for this
  /// table. `on_heard` is called in each turn, before the system speaks.
  void replay(
      std::span<const Turn> turns, const std::function<void()>& on_heard = [] {});

 private:
  struct State {
    Wishes wishes;
    Belief belief;
    SystemAct said{System::kHello};
    SystemAct question{System::kHello};  ///< the last act other than an interjection, once `said` is settled
    Aside aside;                         ///< of the user's last turn
    bool followed_policy = true;
    std::vector<int> preferred, declined;  ///< as in Tables
    std::vector<Turn> turns;
    std::vector<std::string> ignored;
    std::set<int> venues;
  };

  Tables tables() const;
  /// Resolves the parts of `frame` that depend on the dialogue so far, such as what a "yes" answers.
  Frame in_context(Frame frame, std::vector<std::string>& ignored) const;
  Frame read(const std::string& text, std::vector<std::string>& ignored) const;
  /// Adds to a frame such as `less(price)` the limit that the row on offer sets. Throws InputError if none
  /// does.
  Frame with_limit(Frame frame) const;
  /// The belief learns of an offer only with the reply to it, so this is needed while that is read.
  int venue_on_offer() const;
  std::optional<double> number_at(int row, int slot) const;
  /// Notes the aside that an n-best list holds, if any. It may restart the dialogue.
  void take_aside(std::span<const std::pair<Frame, float>> readings);
  /// Replaces the policy's act with the reply to the user's aside, if there is one.
  void answer_aside(Rng& rng, SystemAct& act) const;
  std::string text(const UserAct& act, Aside aside) const;
  /// Returns the venue of the system's last act if the user had named it or just been offered it, else kNone.
  int known_venue() const;
  void note_venues(std::span<const Item> items);
  /// Replaces the system's last act with the saved `act`. Returns false if that is no longer true.
  bool say_again(const std::string& act);

  const Model& model_;
  WordMatcher words_;
  Sentences sentences_;
  float sure_of_bye_;
  State now_;
};

}  // namespace acerlab::assistant
