#include "sim/language/conversation.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>

#include "engine/error.h"
#include "sim/language/notation.h"
#include "sim/language/sentences.h"
#include "sim/model/spaces.h"
#include "sim/rules/observation.h"
#include "sim/rules/system_acts.h"
#include "sim/rules/tracker.h"

namespace acerlab::sim {
namespace {

/// Front ends round their confidences, so their sum may pass 1 by this much.
constexpr double kRounding = 0.02;

/// Every conversation makes the same draws, so the same input gets the same replies.
Dice first_dice() { return {0, kernels::Purpose::kEvaluation, 0}; }

/// What the confidences are to be divided by.
double scale_of(std::span<const Utterance> list) {
  if (list.empty()) throw InputError("the n-best list is empty; give it an entry, such as null()");
  double total = 0;
  for (const auto& [text, confidence] : list) {
    if (!(confidence >= 0 && confidence <= 1))
      throw InputError("{:?} has the confidence {}; give one from 0 to 1", text, confidence);
    total += confidence;
  }
  if (total > 1 + kRounding)
    throw InputError("the confidences add up to {:g}; scale them to at most 1", total);
  return std::max(total, 1.0);
}

}  // namespace

Conversation::Conversation(const Model& model)
    : model_(model), tables_(model.tables()), words_(model), dice_(first_dice()) {
  // A real user may be misheard even where the simulated ones never were.
  tables_.most_goal_cells = Belief::most_guesses(tables_);
  restart();
}

void Conversation::restart() {
  dice_ = first_dice();
  belief_ = {};
  start_tracking(tables_, belief_);
  said_ = {System::kHello};
}

UserAct Conversation::hear(std::span<const Utterance> list) {
  if (over()) throw InputError("the dialogue is over; restart it");
  const double scale = scale_of(list);
  std::vector<Hypothesis> ranked;
  bool understood = false;
  for (const auto& [text, confidence] : list) {
    const std::optional<UserAct> act =
        looks_like_act(text) ? parse_user_act(model_, text) : words_.match(text, said_);
    understood = understood || act.has_value();
    const auto share = static_cast<float>(confidence / scale);
    if (!act || act->type == User::kNull || share < kNegligible) continue;
    const auto same = std::ranges::find(ranked, *act, &Hypothesis::act);
    if (same == ranked.end()) {
      ranked.push_back({*act, share});
    } else {
      same->confidence += share;
    }
  }
  if (!understood) refuse_words(list.front().text);

  std::ranges::stable_sort(ranked, std::greater(), &Hypothesis::confidence);
  ranked.resize(std::min<std::size_t>(ranked.size(), kRanks));
  NBest heard;
  double rest = 1;
  for (const Hypothesis& hypothesis : ranked) {
    heard.push(hypothesis);
    rest -= hypothesis.confidence;
  }
  constexpr double kFloatRounding = 1e-6;
  if (rest > kFloatRounding) heard.push({sim::say(User::kNull), static_cast<float>(rest)});

  // A simulated dialogue ends before this list is full. A longer one forgets its oldest offer.
  if (belief_.offered.full()) belief_.offered.erase(0);
  track(tables_, said_, heard, belief_);
  return heard[0].act;
}

void Conversation::refuse_words(std::string_view words) const {
  const Vocabulary& vocabulary = model_.vocabulary();
  const int slot = said_.type == System::kRequest ? said_.items[0].slot : tables_.alphabetical[0];
  throw InputError("nothing in {:?} is a known value or slot; for {}, try {}", words,
                   vocabulary.slots().words()[slot], some_of(vocabulary.values(slot).words()));
}

std::vector<kernels::Cell> Conversation::observation() const {
  std::vector<kernels::Cell> cells(model_.spaces().cells.size());
  cells.resize(observe(tables_, belief_, cells.data()));
  return cells;
}

std::vector<float> Conversation::mask() const {
  std::vector<float> allowed(summary_actions(tables_));
  write_mask(tables_, belief_, allowed.data());
  return allowed;
}

std::vector<Conversation::Share> Conversation::belief() const {
  const Vocabulary& vocabulary = model_.vocabulary();
  const auto& slots = vocabulary.slots().words();
  std::vector<Share> shares;
  for (const auto& [item, chance] : belief_.guesses) {
    if (item.value == kNone) continue;
    shares.push_back({"goal", slots[item.slot],
                      item.value == kDontcare ? "dontcare" : vocabulary.values(item.slot).words()[item.value],
                      chance});
  }
  for (int slot = 0; slot < tables_.slots; ++slot) {
    if (belief_.requested[slot] > 0)
      shares.push_back({"requested", slots[slot], "", belief_.requested[slot]});
  }
  for (int method = kByConstraints; method < kMethods; ++method) {
    if (belief_.method[method] > 0)
      shares.push_back({"method", "", method_names()[method], belief_.method[method]});
  }
  return shares;
}

void Conversation::say(rl::Action action) {
  said_.items.clear();
  compose(tables_, belief_, dice_, action, said_);
  answer_bye(belief_, said_);
}

std::string Conversation::sentence() const { return sim::sentence(model_, said_, belief_.last_offered); }

}  // namespace acerlab::sim
