// How a Conversation turns an n-best list into the tracker's input. A Frame (frame.h) is a parsed utterance.
#include <algorithm>
#include <functional>
#include <map>
#include <numeric>
#include <utility>

#include "assistant/language/conversation.h"
#include "assistant/language/grammar.h"
#include "assistant/language/notation.h"
#include "assistant/language/terms.h"
#include "assistant/language/written_acts.h"
#include "engine/error.h"
#include "sim/domains/text.h"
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

using Ranked = std::vector<std::pair<Frame, float>>;

/// Merges equivalent frames, and returns the kRanks likeliest in descending order.
Ranked likeliest(const Ranked& all) {
  Ranked ranked;
  for (const auto& [frame, share] : all) {
    if (frame.type == User::kNull || share < kNegligible) continue;
    const auto same = std::ranges::find_if(ranked, [&own = frame](const auto& other) {
      return other.first.type == own.type && other.first.aside == own.aside &&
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

double total_confidence(std::span<const Utterance> list) {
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

Frame Conversation::in_context(Frame frame, std::vector<std::string>& ignored) const {
  const Tables& own = model_.tables();
  const bool is_truth =
      frame.conditions.empty() && (frame.type == User::kAffirm || frame.type == User::kNegate);
  if (is_truth && now_.question.type == System::kRequest) {
    const int slot = now_.question.items[0].slot;
    if (const int value = truth_value(model_, slot, frame.type == User::kAffirm); value != kNone)
      return {User::kInform, {Condition::of({slot, value})}, frame.aside};
  }
  // Only a venue that has been offered can be turned down.
  for (auto one = frame.conditions.begin(); one != frame.conditions.end();) {
    const bool refuses =
        one->slot == kNotName || (one->slot == own.name && one->relation == Relation::kIsNot);
    const auto was_offered = [&](int row) {
      return own.venue(row) == venue_on_offer() || now_.belief.offered.contains(own.venue(row));
    };
    const int row = refuses ? find_named(own, one->values.front(), {}, was_offered) : kNone;
    if (row != kNone) *one = Condition::of({kNotName, own.venue(row)});
    if (refuses && row == kNone) ignored.push_back(text_of(model_.vocabulary(), {&*one, 1}));
    one = refuses && row == kNone ? frame.conditions.erase(one) : one + 1;
  }
  return frame;
}

int Conversation::venue_on_offer() const {
  return now_.question.type == System::kOffer ? now_.question.value_of(model_.tables().name)
                                              : now_.belief.last_offered;
}

std::optional<double> Conversation::number_at(int row, int slot) const {
  const int cell = model_.tables().value(row, slot);
  const std::map<std::string, double>& numbers = model_.vocabulary().scale(slot)->numbers;
  if (cell == kNotAvailable) return std::nullopt;
  const auto found = numbers.find(model_.vocabulary().values(slot).words()[cell]);
  return found != numbers.end() ? std::optional(found->second) : std::nullopt;
}

Frame Conversation::with_limit(Frame frame) const {
  const auto [kind, slot] = frame.aside;
  if (kind != Aside::kLess && kind != Aside::kMore) return frame;
  const int row = row_of(model_.tables(), venue_on_offer());
  const std::optional<double> limit = row != kNone ? number_at(row, slot) : std::nullopt;
  if (!limit)
    throw InputError("no row with a {} has been offered, to compare with; give a limit",
                     model_.vocabulary().slots().words()[slot]);
  frame.conditions.push_back(
      {slot, {}, kind == Aside::kLess ? Relation::kBelow : Relation::kAbove, {*limit}});
  return normalised(model_, frame);
}

Frame Conversation::read(const std::string& text, std::vector<std::string>& ignored) const {
  if (folded(text) == "") return {};
  std::optional<Frame> frame =
      looks_like_act(text) ? parse_frame(model_, text, &ignored, now_.question.type == System::kConfirm)
                           : words_.read(text, now_.question, ignored);
  if (frame) return normalised(model_, in_context(*frame, ignored));
  const int topic = topic_of(model_.tables(), now_.question);
  const int slot = topic != kNoSlot ? topic : model_.tables().alphabetical[0];
  throw InputError("nothing in {:?} is a known value or slot; for {}, try {}", text,
                   model_.vocabulary().slots().words()[slot], some_of(model_.vocabulary().choices(slot)));
}

void Conversation::take_aside(std::span<const std::pair<Frame, float>> readings) {
  const auto confidence_in = [&](Aside aside) {
    float total = 0;
    for (const auto& [frame, share] : readings) total += frame.aside == aside ? share : 0;
    return total;
  };
  now_.aside = {};
  for (const auto& [frame, share] : readings) {
    const float confidence = confidence_in(frame.aside);
    if (frame.aside.kind == Aside::kRestart ? confidence >= sure_of_bye_ : confidence > 0.5F)
      now_.aside = frame.aside;
  }
  const Aside aside = now_.aside;
  if (aside.kind == Aside::kRestart) restart();
  now_.aside = aside;
  if (aside.kind != Aside::kLeast && aside.kind != Aside::kMost) return;
  std::vector<double> keys;
  const double sign = aside.kind == Aside::kLeast ? 1 : -1;
  for (int row = 0; row < model_.tables().rows; ++row)
    keys.push_back(sign * number_at(row, aside.slot).value_or(sign * HUGE_VAL));
  now_.preferred.resize(keys.size());
  std::iota(now_.preferred.begin(), now_.preferred.end(), 0);
  std::ranges::stable_sort(now_.preferred, {}, [&](int row) { return keys[row]; });
}

std::string Conversation::hear(std::span<const Utterance> list) {
  if (over()) throw InputError("the dialogue is over; restart it");
  if (now_.wishes.full()) throw InputError("the dialogue has had too many different wishes; restart it");
  limit_size(list);
  const double scale = total_confidence(list);
  if (!is_interjection(said().type)) now_.question = said();
  Turn turn;
  Ranked readings;
  std::vector<std::string> ignored, faults;
  double of_null = 0;
  for (const auto& [text, confidence] : list) {
    Frame frame;
    try {
      const Frame found = read(text, ignored);
      readings.emplace_back(with_limit(found), confidence / scale);
      frame = found;
      if (frame.type == User::kNull) of_null += confidence / scale;
    } catch (const InputError& error) {
      faults.emplace_back(error.what());
      ignored.push_back(text);
    }
    turn.heard.push_back({text_of(model_.vocabulary(), frame), confidence});
  }
  if (!list.empty() && faults.size() == list.size()) throw InputError(faults.front());
  take_aside(readings);
  // A restart that is too doubtful to carry out counts as nothing heard.
  std::erase_if(readings, [&](const auto& one) {
    return one.first.aside.kind == Aside::kRestart && one.first.aside != now_.aside;
  });

  Belief& belief = now_.belief;
  const Ranked ranked = likeliest(readings);
  NBest heard;
  double rest = 1;
  for (const auto& [frame, share] : ranked) {
    heard.push({now_.wishes.act_of(frame, belief, now_.question), share});
    // A "no" to an offer turns it down, whatever constraints follow.
    UserAct& act = heard.back().act;
    if (act.type == User::kNegate && now_.question.type == System::kOffer &&
        std::ranges::any_of(act.items, [](Item item) { return item.value != kNone; }))
      act.type = User::kReqalts;
    rest -= share;
  }
  constexpr double kFloatRounding = 1e-6;
  if (rest > kFloatRounding) heard.push({sim::say(User::kNull), static_cast<float>(rest)});

  // Only a real dialogue can be long enough to fill these lists.
  if (belief.offered.full()) belief.offered.erase(0);
  if (belief.duties.declined.full()) now_.declined.push_back(belief.duties.declined.pop());
  track(tables(), now_.question, heard, belief, said().type);
  if (now_.aside.slot != kNoSlot)
    belief.mode = kByConstraints;  // a question beside it is about the next offer
  now_.turns.push_back(turn);
  now_.ignored = ignored;
  for (const Hypothesis& one : heard) note_venues(one.act.items);
  if (ranked.empty() || static_cast<float>(of_null) > heard[0].confidence)
    return text(sim::say(User::kNull), {});
  return text({ranked.front().first.type, heard[0].act.items}, ranked.front().first.aside);
}

}  // namespace acerlab::assistant
