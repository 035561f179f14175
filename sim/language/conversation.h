// The system's side of a dialogue with a real user, under the rules that it was trained with.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "sim/language/words.h"
#include "sim/rules/belief.h"

namespace acerlab::sim {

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

  /// The model must outlive this.
  explicit Conversation(const Model& model);

  /// Forgets the dialogue, and greets again.
  void restart();

  /// Tracks an n-best list, and gives the act that was likeliest. The kRanks likeliest entries count, and
  /// the confidence that they leave goes to `null()`, as does that of words that match nothing. An InputError
  /// changes nothing: it is thrown for an entry that cannot be read, if no words at all match, if the
  /// confidences are not shares of 1, or if the dialogue is over.
  UserAct hear(std::span<const Utterance> list);

  /// What a policy is given. These are as in an rl::TimeStep.
  std::vector<kernels::Cell> observation() const;
  std::vector<float> mask() const;
  /// In the domain's own words, whichever kind of belief the policy sees. Shares of NONE are left out.
  std::vector<Share> belief() const;

  /// Takes a policy's action. It says bye instead once the user has.
  void say(rl::Action action);
  /// The system's last act, and the same in English.
  const SystemAct& said() const { return said_; }
  std::string sentence() const;
  bool over() const { return said_.type == System::kBye; }

 private:
  [[noreturn]] void refuse_words(std::string_view words) const;

  const Model& model_;
  Tables tables_;
  WordMatcher words_;
  Dice dice_;
  Belief belief_;
  SystemAct said_;
};

}  // namespace acerlab::sim
