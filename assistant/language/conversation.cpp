// A Frame (frame.h) is a parsed utterance. docs/glossary.md defines act, slot, venue, belief and wish.
#include "assistant/language/conversation.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <utility>

#include "assistant/language/grammar.h"
#include "assistant/language/notation.h"
#include "assistant/language/terms.h"
#include "engine/error.h"
#include "sim/domains/text.h"
#include "sim/model/spaces.h"
#include "sim/rules/baselines.h"
#include "sim/rules/observation.h"
#include "sim/rules/tracker.h"

namespace acerlab::assistant {
namespace {

/// Speech front ends round their confidences, so the sum may exceed 1 by this much.
constexpr double kRounding = 0.02;

/// Real input is far below these limits, and parsing time is quadratic in an utterance's length.
constexpr std::size_t kMostBytes = 2000, kMostEntries = 100;

void limit_size(std::span<const Utterance> list) {
  if (list.size() > kMostEntries)
    throw InputError("the list has {} entries; send the likeliest, at most {}", list.size(), kMostEntries);
  for (const Utterance& entry : list) {
    if (entry.text.size() > kMostBytes)
      throw InputError("that has {} bytes; say it in at most {}", entry.text.size(), kMostBytes);
  }
}

/// Validates the confidences, and returns the divisor that scales their sum to at most 1.
double scale_of(std::span<const Utterance> list) {
  double total = 0;
  for (const auto& [text, confidence] : list) {
    if (!(confidence >= 0 && confidence <= 1 + kRounding))
      throw InputError("{:?} has the confidence {}; give one from 0 to 1", text, confidence);
    total += confidence;
  }
  if (total > 1 + kRounding)
    throw InputError("the confidences add up to {:g}; scale them to at most 1", total);
  return std::max(total, 1.0);
}

using Ranked = std::vector<std::pair<Frame, float>>;

/// Merges equivalent frames, and returns the kRanks likeliest in descending order.
Ranked likeliest(const Ranked& all) {
  Ranked ranked;
  for (const auto& [frame, share] : all) {
    if (frame.type == User::kNull || share < kNegligible) continue;
    const auto same = std::ranges::find_if(ranked, [&own = frame](const auto& other) {
      return other.first.type == own.type &&
             std::ranges::is_permutation(other.first.conditions, own.conditions);
    });
    if (same == ranked.end()) {
      ranked.emplace_back(frame, share);
    } else {
      same->second += share;
    }
  }
  std::ranges::stable_sort(ranked, std::greater(), &Ranked::value_type::second);
  ranked.resize(std::min<std::size_t>(ranked.size(), kRanks));
  return ranked;
}

}  // namespace

Conversation::Conversation(const Model& model, const Phrasebook& phrasebook)
    : model_(model), words_(model, phrasebook), sentences_(model, phrasebook), now_{Wishes(model)} {
  restart();
}

Tables Conversation::tables() const {
  Tables tables = model_.tables();
  tables.people = true;
  // Size the tracker for noisy input: a real user can be misheard even if the simulated ones never were.
  tables.max_goal_cells = 2 * tables.informable + Belief::kSpareGuesses;
  tables.wish_rows = array_of<Bits>(now_.wishes.rows());
  return tables;
}

void Conversation::restart() {
  now_ = {Wishes(model_)};
  start_tracking(tables(), now_.belief);
}

Frame Conversation::in_context(Frame frame, std::vector<std::string>& ignored) const {
  const Tables& own = model_.tables();
  const bool is_truth =
      frame.conditions.empty() && (frame.type == User::kAffirm || frame.type == User::kNegate);
  if (is_truth && said().type == System::kRequest) {
    const int slot = said().items[0].slot;
    if (const int value = truth_value(model_, slot, frame.type == User::kAffirm); value != kNone)
      return {User::kInform, {Condition::of({slot, value})}};
  }
  // Only a venue that has been offered can be turned down.
  std::erase_if(frame.conditions, [&](const Condition& one) {
    const bool refuses = one.slot == kNotName || (one.slot == own.name && one.relation == Relation::kIsNot);
    const auto was_offered = [&](int row) { return now_.belief.offered.contains(own.venue(row)); };
    if (!refuses || find_named(own, one.values.front(), {}, was_offered) != kNone) return false;
    ignored.push_back(text_of(model_.vocabulary(), {&one, 1}));
    return true;
  });
  return frame;
}

Frame Conversation::read(const std::string& text, std::vector<std::string>& ignored) const {
  if (folded(text) == "") return {};
  std::optional<Frame> frame =
      looks_like_act(text) ? parse_frame(model_, text) : words_.read(text, said(), ignored);
  if (frame) return normalised(model_, in_context(*frame, ignored));
  const int topic = topic_of(model_.tables(), said());
  const int slot = topic != kNoSlot ? topic : model_.tables().alphabetical[0];
  throw InputError("nothing in {:?} is a known value or slot; for {}, try {}", text,
                   model_.vocabulary().slots().words()[slot], some_of(model_.vocabulary().choices(slot)));
}

UserAct Conversation::hear(std::span<const Utterance> list) {
  if (over()) throw InputError("the dialogue is over; restart it");
  if (now_.wishes.full()) throw InputError("the dialogue has had too many different wishes; restart it");
  limit_size(list);
  const double scale = scale_of(list);
  Turn turn;
  Ranked readings;
  std::vector<std::string> ignored, faults;
  double of_null = 0;
  for (const auto& [text, confidence] : list) {
    Frame frame;
    try {
      frame = read(text, ignored);
      if (frame.type == User::kNull) of_null += confidence / scale;
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
      ignored.push_back(text);
    }
    turn.heard.push_back({text_of(model_.vocabulary(), frame), confidence});
    readings.emplace_back(frame, confidence / scale);
  }
  if (!list.empty() && faults.size() == list.size()) throw InputError(faults.front());

  Belief& belief = now_.belief;
  NBest heard;
  double rest = 1;
  for (const auto& [frame, share] : likeliest(readings)) {
    heard.push({now_.wishes.act_of(frame, belief, said()), share});
    rest -= share;
  }
  constexpr double kFloatRounding = 1e-6;
  if (rest > kFloatRounding) heard.push({sim::say(User::kNull), static_cast<float>(rest)});

  // Only a real dialogue can be long enough to fill this list. Forget the oldest offer when it does.
  if (belief.offered.full()) belief.offered.erase(0);
  track(tables(), said(), heard, belief);
  now_.turns.push_back(turn);
  now_.ignored = ignored;
  for (const Hypothesis& one : heard) note_venues(one.act);
  return static_cast<float>(of_null) > heard[0].confidence ? sim::say(User::kNull) : heard[0].act;
}

void Conversation::note_venues(const auto& act) {
  for (const Item item : act.items) {
    if ((item.slot == model_.tables().name || item.slot == kNotName) && item.value < kFirstWish)
      now_.venues.insert(item.value);
  }
}

std::vector<kernels::Cell> Conversation::observation() const {
  const Tables own = tables();
  Belief seen = now_.belief;
  // The full observation has no entry for a wish, so substitute the value of a row that meets the wish.
  const bool full = !own.compact_belief && !own.per_slot_belief && own.top_goals == 0;
  for (auto& [item, chance] : seen.guesses) {
    if (!full || !is_wish(item.value)) continue;
    const int row = find_match(own, {&item, &item + 1}, [](int /*row*/) { return true; });
    item.value = row == kNone ? 0 : own.first_value(row, item.slot);
  }
  std::vector<kernels::Cell> cells(model_.spaces().cells.size() + seen.guesses.size());
  cells.resize(observe(own, seen, cells.data()));
  std::map<int, float> sums;
  for (const auto [index, value] : cells) sums[index] += value;
  cells.clear();
  for (const auto& [index, value] : sums) cells.push_back({index, as_cell(value)});
  return cells;
}

std::vector<float> Conversation::mask() const {
  std::vector<float> allowed(summary_actions(model_.tables()));
  write_mask(tables(), now_.belief, allowed.data());
  return allowed;
}

std::vector<Conversation::Share> Conversation::belief() const {
  const Belief& belief = now_.belief;
  const Vocabulary& vocabulary = model_.vocabulary();
  const auto& slots = vocabulary.slots().words();
  std::vector<Share> shares;
  for (const auto& [item, chance] : belief.guesses) {
    if (item.value == kNone) continue;
    shares.push_back({"goal", slots[item.slot],
                      item.value == kDontcare ? "dontcare"
                      : is_wish(item.value)   ? in_words(item)
                                              : vocabulary.values(item.slot).words()[item.value],
                      chance});
  }
  for (int slot = 0; slot < std::ssize(slots); ++slot) {
    if (belief.requested[slot] > 0) shares.push_back({"requested", slots[slot], "", belief.requested[slot]});
  }
  for (int method = kByConstraints; method < kMethods; ++method) {
    if (belief.method[method] > 0)
      shares.push_back({"method", "", method_names()[method], belief.method[method]});
  }
  return shares;
}

int Conversation::matches() const {
  int count = 0;
  find_match(tables(), all_of(constraints()), [&count](int /*row*/) {
    ++count;
    return false;
  });
  return count;
}

void Conversation::say(std::optional<rl::Action> action) {
  const Tables own = tables();
  // Seed by the turn number, so that the same input always gets the same replies.
  Rng rng(0, kernels::Purpose::kEvaluation, now_.turns.size());
  SystemAct act{};
  if (is_asked_to_repeat()) {
    act = said();
  } else if (action) {
    compose(own, now_.belief, rng, *action, act);
  } else {
    Composer system(own, now_.belief, rng, act);
    act_handcrafted(own, now_.belief, system);
  }
  answer_bye(now_.belief, act);
  now_.said = act;
  note_venues(act);
  if (now_.turns.empty()) return;
  now_.turns.back().action = action;
  now_.turns.back().said = text(said());
}

int Conversation::row() const {
  const Tables own = tables();
  const int venue = said().type == System::kOffer ? said().value_of(own.name) : kNone;
  return find_named(own, venue, {}, [&](int row) {
    return std::ranges::all_of(said().items,
                               [&](Item item) { return own.value(row, item.slot) == item.value; });
  });
}

int Conversation::known_venue() const {
  const Tables& own = model_.tables();
  const Belief& belief = now_.belief;
  if (row() == kNone) return kNone;
  const int venue = own.venue(row());
  const int named = belief.name_is_likely ? belief.leaders(own.name).first.item.value : kNone;
  return venue == belief.last_offered || venue == named || own.common_name[row()] == named ? venue : kNone;
}

std::string Conversation::sentence() const { return sentences_.of(said(), known_venue(), now_.wishes); }
std::string Conversation::kind() const { return kind_of(model_, said(), known_venue()); }
std::optional<Move> Conversation::move() const { return move_of(model_.tables(), now_.belief, said()); }

std::string Conversation::text(const UserAct& act) const {
  Frame frame{act.type};
  for (const Item item : act.items) std::ranges::copy(conditions(item), std::back_inserter(frame.conditions));
  return text_of(model_.vocabulary(), frame);
}

std::string Conversation::text(const SystemAct& act) const {
  return model_.vocabulary().text(
      act, [this](Item item) { return text_of(model_.vocabulary(), conditions(item)); });
}

bool Conversation::say_again(const std::string& act) {
  const Tables own = tables();
  const auto names_rows = [&](const SystemAct& one) {
    return one.type == System::kOffer || asks_which(one, own.name);
  };
  if (!names_rows(said())) return false;
  const SystemAct earlier = parse_system_act(model_, act), instead = said();
  if (!names_rows(earlier)) return false;
  now_.said = earlier;
  const bool is_true = earlier.type != System::kOffer ||
                       (row() != kNone && (row_of(own, own.venue(row()), all_of(constraints())) != kNone ||
                                           now_.belief.mode == kByName));
  now_.said = is_true ? earlier : instead;
  note_venues(said());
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
