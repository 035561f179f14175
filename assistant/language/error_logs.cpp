#include "assistant/language/error_logs.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

#include "assistant/language/written_acts.h"
#include "sim/domains/restaurants.h"
#include "sim/rules/real_errors.h"

namespace acerlab::assistant {
namespace {

/// The prior counts as much as this many observations.
constexpr double kPriorWeight = 5;

struct Mean {
  void add(double number) {
    total += number;
    ++count;
  }
  /// Counts an event, and returns whether it happened.
  bool tally(bool happened) {
    add(happened ? 1 : 0);
    return happened;
  }
  double value() const { return count > 0 ? total / count : NAN; }
  float with_prior(double prior) const {
    return static_cast<float>((total + kPriorWeight * prior) / (count + kPriorWeight));
  }

  double total = 0, count = 0;
};

template <std::size_t kSize>
std::array<float, kSize> shares_of(const std::array<float, kSize>& counts, std::array<float, kSize> prior) {
  const double total = std::reduce(counts.begin(), counts.end()),
               scale = std::reduce(prior.begin(), prior.end());
  for (std::size_t i = 0; i < kSize; ++i) prior[i] = Mean{counts[i], total}.with_prior(prior[i] / scale);
  return prior;
}

Quantiles quantiles_of(std::vector<double> numbers, Quantiles prior) {
  std::ranges::sort(numbers);
  const auto count = static_cast<double>(numbers.size());
  for (std::size_t i = 0; i < prior.size() && count > 0; ++i)
    prior[i] =
        Mean{count * numbers[i * (numbers.size() - 1) / (prior.size() - 1)], count}.with_prior(prior[i]);
  return prior;
}

bool has_values(const LoggedAct& act) {
  return std::ranges::any_of(act.items, [](const auto& item) { return !item.second.empty(); });
}

/// Asks of each wrong entry the questions that Mishearing (sim/rules/real_errors.h) draws the answers to.
class ConfusionCounts {
 public:
  void add(const LoggedAct& said, const LoggedAct& heard) {
    const std::size_t items = said.items.size();
    const bool is_same_type = heard.type == said.type;
    const bool is_all_items =
        said.type == User::kInform || said.type == User::kRequest || said.type == User::kConfirm;
    if (said.type != User::kNull && nothing_.at(static_cast<int>(said.type)).tally(heard.type == User::kNull))
      return;
    if (items > (is_all_items ? 1 : 0) && fewer_items_.tally(is_same_type && heard.items.size() < items))
      return;
    const bool has_same_slots = std::ranges::equal(said.items, heard.items, {}, &Pair::first, &Pair::first);
    if (has_values(said) && other_value_.tally(is_same_type && has_same_slots)) return;
    if (items > 0 && extra_item_.tally(is_same_type && heard.items.size() > items)) return;
    ++types_.at(static_cast<int>(heard.type));
    if (items > 0 && other_type_.tally(heard.items == said.items)) return;
    if (heard.type == User::kInform) dontcare_.tally(heard.items.contains({"", "dontcare"}));
  }

  Confusions fitted(const Confusions& prior) const {
    Confusions own{{},
                   fewer_items_.with_prior(prior.fewer_items),
                   other_value_.with_prior(prior.other_value),
                   extra_item_.with_prior(prior.extra_item),
                   other_type_.with_prior(prior.other_type),
                   shares_of(types_, prior.types),
                   dontcare_.with_prior(prior.dontcare)};
    for (int type = 0; type < kUserActTypes; ++type)
      own.nothing.at(type) = nothing_.at(type).with_prior(prior.nothing.at(type));
    return own;
  }

 private:
  using Pair = std::pair<std::string, std::string>;

  std::array<Mean, kUserActTypes> nothing_;
  Mean fewer_items_, other_value_, extra_item_, other_type_, dontcare_;
  ByType types_{};
};

/// Fits the chance of an error as the product of a rate for the act's type and a factor for the turn before.
void fit_error_rates(std::span<const LoggedCall> calls, Recogniser& recogniser) {
  std::array<std::array<Mean, 2>, kUserActTypes> errors;  // by type, and by whether the turn before was wrong
  Mean all;
  for (const LoggedCall& call : calls) {
    for (bool before = false; const LoggedTurn& turn : call)
      before = errors.at(static_cast<int>(turn.said.type))
                   .at(before ? 1 : 0)
                   .tally(all.tally(turn.true_rank() > 0));
  }
  const Recogniser prior = recogniser;
  recogniser.error_rate = static_cast<float>(all.value());
  constexpr int kRounds = 20;
  for (int round = 0; round < kRounds; ++round) {
    Mean after_none, after_error;  // observed errors over expected ones
    for (int type = 0; type < kUserActTypes; ++type) {
      const auto [calm, troubled] = errors.at(type);
      const Mean own{calm.total + troubled.total,
                     calm.count * recogniser.after_none + troubled.count * recogniser.after_error};
      const float rate =
          std::min(own.with_prior(prior.wrong.at(type) * all.value() / prior.error_rate), 1.0F);
      recogniser.wrong.at(type) = rate;
      after_none = {after_none.total + calm.total, after_none.count + rate * calm.count};
      after_error = {after_error.total + troubled.total, after_error.count + rate * troubled.count};
    }
    recogniser.after_none = after_none.with_prior(prior.after_none);
    recogniser.after_error = after_error.with_prior(prior.after_error);
  }
}

/// Returns an act with the same type and as many constraints and questions, in the domain of `tables`.
UserAct stand_in(const Tables& tables, const LoggedAct& act) {
  UserAct own{act.type};
  int constraints = 0, questions = 0;
  for (const auto& [slot, value] : act.items) {
    const Item item = value.empty()  ? Item{tables.stated[questions++ % (tables.slots - 1)], kNone}
                      : slot.empty() ? Item{kNoSlot, kDontcare}
                                     : Item{tables.alphabetical[constraints++ % tables.search_slots], 0};
    if (!own.items.contains(item)) own.items.push(item);
  }
  return own;
}

LoggedAct logged(const UserAct& act) {
  LoggedAct own{act.type};
  for (const Item item : act.items)
    own.items.emplace(std::to_string(item.slot), item.value == kNone ? "" : std::to_string(item.value));
  return own;
}

}  // namespace

LoggedAct LoggedAct::read(const std::string& text) {
  LoggedAct whole;
  std::vector<User> types;
  for (const auto& [type, items] : text.empty() ? std::vector<WrittenAct>() : written_acts(text)) {
    const bool is_aside = !type.empty() && std::ranges::count(kAsideNames, type) > 0;
    types.push_back(is_aside ? User::kReqalts : user_act_named(type));
    if (is_aside) whole.items.emplace(type, "");
    for (const WrittenItem& item : items) {
      const std::string_view sign =
          item.relation == Relation::kIs ? "" : kRelationSigns.at(static_cast<int>(item.relation));
      whole.items.emplace(item.slot == "this" ? "" : item.slot,
                          fmt::format("{}{}", sign, fmt::join(item.values, "|")));
    }
  }
  whole.type = leading_type(types, !whole.items.empty());
  return whole;
}

LoggedTurn::LoggedTurn(LoggedAct said, std::span<const std::pair<LoggedAct, double>> list)
    : said(std::move(said)) {
  const auto add = [this](const LoggedAct& act, double confidence) {
    const auto same = std::ranges::find(
        heard, act, [](const auto& entry) -> const auto& { return entry.first; });
    (same != heard.end() ? *same : heard.emplace_back(act, 0)).second += confidence;
  };
  double left = 1;
  for (const auto& [act, confidence] : list) {
    add(act, confidence);
    left -= confidence;
  }
  constexpr double kLeastListed = 0.01;
  if (left >= kLeastListed) add({}, left);
  std::ranges::stable_sort(heard, std::greater(), [](const auto& entry) { return entry.second; });
}

int LoggedTurn::true_rank() const {
  return static_cast<int>(std::ranges::find(
                              heard, said, [](const auto& entry) -> const auto& { return entry.first; }) -
                          heard.begin());
}

Recogniser fit_recogniser(std::span<const LoggedCall> calls, const Recogniser& prior) {
  ConfusionCounts first, later;
  std::array<float, kRanks> ranks{};
  std::vector<double> if_right, if_listed, if_missing, if_true, if_false;
  for (const LoggedCall& call : calls) {
    for (const LoggedTurn& turn : call) {
      const int truth = turn.true_rank(), size = static_cast<int>(turn.heard.size());
      (truth == 0     ? if_right
       : truth < size ? if_listed
                      : if_missing)
          .push_back(std::min(turn.heard[0].second, 1.0));
      if (truth > 0) ++ranks.at(truth < size ? std::min(truth, kRanks - 1) - 1 : kRanks - 1);
      double left = 1;
      for (int rank = 0; rank < std::min(size, kRanks) && left > 0; ++rank) {
        const auto& [act, confidence] = turn.heard[rank];
        if (rank != truth) (rank == 0 ? first : later).add(turn.said, act);
        if (rank > 0) (rank == truth ? if_true : if_false).push_back(std::min(confidence / left, 1.0));
        left -= confidence;
      }
    }
  }
  Recogniser own = prior;
  fit_error_rates(calls, own);
  own.ranks = shares_of(ranks, prior.ranks);
  own.first = first.fitted(prior.first);
  own.later = later.fitted(prior.later);
  own.score_if_right = quantiles_of(if_right, prior.score_if_right);
  own.score_if_listed = quantiles_of(if_listed, prior.score_if_listed);
  own.score_if_missing = quantiles_of(if_missing, prior.score_if_missing);
  own.share_if_true = quantiles_of(if_true, prior.share_if_true);
  own.share_if_false = quantiles_of(if_false, prior.share_if_false);
  return own;
}

std::vector<LoggedCall> heard_by(const Recogniser& recogniser, std::span<const LoggedCall> calls,
                                 int rounds) {
  const Model model(restaurants(), {.env = kFirstRealEnv, .recogniser = recogniser});
  std::vector<LoggedCall> all;
  for (std::uint32_t number = 0; number < rounds * calls.size(); ++number) {
    Rng rng(0, kernels::Purpose::kEvaluation, number);
    LoggedCall& own = all.emplace_back();
    for (bool was_wrong = false; const LoggedTurn& turn : calls[number % calls.size()]) {
      const UserAct meant = stand_in(model.tables(), turn.said);
      const NBest heard = Mishearing(model.tables(), meant, rng).list(was_wrong);
      was_wrong = !(heard[0].act == meant);
      std::vector<std::pair<LoggedAct, double>> list;
      for (const auto& [act, confidence] : heard) list.emplace_back(logged(act), confidence);
      own.emplace_back(logged(meant), list);
    }
  }
  return all;
}

std::vector<ErrorFigure> error_figures(std::span<const LoggedCall> calls) {
  constexpr std::array kEdges{0.5, 0.7, 0.9, 0.99};
  Mean wrong, nothing, listed, after_error, after_none, if_right, if_wrong;
  std::array<Mean, kEdges.size() + 1> right;
  for (const LoggedCall& call : calls) {
    for (std::size_t i = 0; i < call.size(); ++i) {
      const auto& [act, score] = call[i].heard.front();
      const bool is_wrong = wrong.tally(call[i].true_rank() > 0);
      if (i > 0) (call[i - 1].true_rank() > 0 ? after_error : after_none).tally(is_wrong);
      (is_wrong ? if_wrong : if_right).add(score);
      right.at(std::ranges::upper_bound(kEdges, score) - kEdges.begin()).tally(!is_wrong);
      if (!is_wrong) continue;
      nothing.tally(act.type == User::kNull);
      listed.tally(call[i].true_rank() < std::ssize(call[i].heard));
    }
  }
  return {{"wrong", "The first entry is wrong", wrong.value()},
          {"nothing_heard", "Share of those errors in which nothing was heard", nothing.value()},
          {"truth_listed", "Share in which the truth is further down", listed.value()},
          {"after_error", "An error after an error", after_error.value()},
          {"after_none", "An error after none", after_none.value()},
          {"score_if_right", "Mean first score when right", if_right.value()},
          {"score_if_wrong", "Mean first score when wrong", if_wrong.value()},
          {"right_under_0.5", "Right at scores under 0.5", right[0].value()},
          {"right_under_0.7", "Right from 0.5 to 0.7", right[1].value()},
          {"right_under_0.9", "Right from 0.7 to 0.9", right[2].value()},
          {"right_under_0.99", "Right from 0.9 to 0.99", right[3].value()},
          {"right_from_0.99", "Right from 0.99", right[4].value()}};
}

}  // namespace acerlab::assistant
