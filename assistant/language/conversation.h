// The system's side of a dialogue with a real user, under the rules of training with people.
#pragma once

#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assistant/language/sentences.h"
#include "assistant/language/words.h"
#include "sim/rules/actions.h"

namespace acerlab::assistant {

/// One reading of what the user said.
struct Utterance {
  std::string text;  ///< a dialogue act, or plain words
  double confidence = 1;
};

/// It starts after the system's greeting. Then `hear` and `say` take turns, with no limit on their number.
class Conversation {
 public:
  /// A share of the belief, such as {"goal", "food", "thai", 0.8}, {"requested", "phone", "", 1} or
  /// {"method", "", "byname", 1}.
  struct Share {
    std::string part, slot, value;
    float belief;
  };

  /// One exchange. A conversation is no more than its turns, so they are all that needs saving.
  struct Turn {
    std::vector<Utterance> heard;      ///< as acts
    std::optional<rl::Action> action;  ///< or else the handcrafted policy's
    std::string said;
  };

  /// The model must outlive this. An InputError if the phrasebook does not fit it.
  explicit Conversation(const Model& model, const Phrasebook& phrasebook = {});

  /// Forgets the dialogue, and greets again.
  void restart();

  /// Tracks an n-best list, and gives the act that was likeliest. The kRanks likeliest entries count, and
  /// the confidence that they leave goes to `null()`, as does that of an entry that cannot be read. An
  /// InputError changes nothing: it is thrown if there are entries and none can be read, if the confidences
  /// are not shares of 1, if the list or an entry is too long, or if the dialogue is over.
  UserAct hear(std::span<const Utterance> list);
  /// The entries of that list that were passed over, and the words of the others.
  const std::vector<std::string>& ignored() const { return now_.ignored; }

  /// What a policy is given. These are as in an rl::TimeStep.
  std::vector<kernels::Cell> observation() const;
  std::vector<float> mask() const;
  /// In the domain's own words, whichever kind of belief the policy sees. Shares of NONE are left out.
  std::vector<Share> belief() const;
  /// The accepted values and wishes, dontcare too, and how many rows meet them all.
  const Items& constraints() const { return now_.belief.accepted; }
  int matches() const;

  /// Takes a policy's action, or with none the handcrafted policy's. It says bye instead once the user has,
  /// and the same again if they ask for that.
  void say(std::optional<rl::Action> action);
  void say(rl::Action action) { say(std::optional(action)); }
  /// The system's last act, the same in English, and what `kind_of` makes of it.
  const SystemAct& said() const { return now_.said; }
  std::string sentence() const;
  std::string kind() const;
  /// The move that makes that act.
  std::optional<Move> move() const;
  /// The row that it is about, or kNone.
  int row() const;
  bool is_asked_to_repeat() const { return now_.belief.discourse[kRepeats] > 0.5F; }
  bool over() const { return said().type == System::kBye; }

  /// As Vocabulary::text, with the wishes written out.
  std::string text(const UserAct& act) const;
  std::string text(const SystemAct& act) const;
  /// All that must hold for one of their items, and that in words.
  std::vector<Condition> conditions(Item item) const { return now_.wishes.conditions(item); }
  std::string in_words(Item item) const { return sentences_.value(item, now_.wishes); }

  const std::vector<Turn>& turns() const { return now_.turns; }
  /// The venues that either side has named in them.
  const std::set<int>& venues_named() const { return now_.venues; }
  /// Starts again, and plays the turns. An offer stays as it was made, even where the table has gained a row
  /// that would be offered instead. An InputError, which changes nothing, if what the system said is no
  /// longer true.
  void replay(std::span<const Turn> turns);

 private:
  struct State {
    Wishes wishes;
    Belief belief;
    SystemAct said{System::kHello};
    std::vector<Turn> turns;
    std::vector<std::string> ignored;
    std::set<int> venues;
  };

  Tables tables() const;
  /// With what only the dialogue so far can tell, such as what a "yes" answers.
  Frame in_context(Frame frame, std::vector<std::string>& ignored) const;
  Frame read(const std::string& text, std::vector<std::string>& ignored) const;
  /// The venue of the last act if the user had named it or heard of it, or else kNone.
  int known_venue() const;
  void note_venues(const auto& act);
  /// Puts that offer, or that question about namesakes, in the place of the last act. False unless it is
  /// still true.
  bool say_again(const std::string& act);

  const Model& model_;
  WordMatcher words_;
  Sentences sentences_;
  State now_;
};

}  // namespace acerlab::assistant
