// Restores a Conversation from its saved turns, and checks that they are still true of the table.
#include <algorithm>

#include "assistant/language/conversation.h"
#include "assistant/language/written_acts.h"
#include "engine/error.h"

namespace acerlab::assistant {

bool Conversation::say_again(const std::string& act) {
  const SystemAct instead = said(), earlier = parse_system_act(model_, act, &now_.wishes);
  const Tables own = tables();
  require_complete(own, earlier, act);
  now_.said = earlier;
  Items stated;
  for (const Item item : earlier.items) {
    if (own.is_search(item.slot) && (item.value < kNone || item.value == kDontcare)) stated.push(item);
  }
  const auto is_unlisted = [&](int row) { return !earlier.items.contains({kNotName, own.venue(row)}); };
  bool is_true = true;
  if (earlier.type == System::kOffer)
    is_true = row() != kNone &&
              (row_of(own, own.venue(row()), all_of(constraints())) != kNone || now_.belief.mode == kByName);
  if (earlier.type == System::kNoMatch || earlier.type == System::kNoMore)
    is_true = has(earlier.slots(), own.name) ? row_of(own, earlier.value_of(own.name)) == kNone
                                             : find_match(own, all_of(stated), is_unlisted) == kNone;
  now_.said = is_true ? earlier : instead;
  note_venues(said().items);
  now_.turns.back().said = text(said());
  return is_true;
}

void Conversation::replay(std::span<const Turn> turns, const std::function<void()>& on_heard) {
  const State before = now_;
  const std::vector<Turn> all(turns.begin(), turns.end());  // `turns` may alias this object's state
  try {
    restart();
    for (const auto& [heard, action, was_said] : all) {
      hear(heard);
      if (!ignored().empty()) throw InputError("the user said {}, which is unknown now", ignored().front());
      on_heard();
      say(action);
      if (text(said()) != was_said && !say_again(was_said))
        throw InputError("the system said {}, and would now say {}", was_said, text(said()));
    }
  } catch (const InputError& error) {
    now_ = before;
    throw InputError("the saved conversation does not fit this table: {}", error.what());
  }
}

}  // namespace acerlab::assistant
