#include "assistant/language/wishes.h"

#include <algorithm>
#include <utility>

#include "engine/error.h"

namespace acerlab::assistant {
namespace {

using enum Relation;
using Conjunction = std::vector<Condition>;

bool compares(double number, const Condition& bound) {
  const double limit = bound.numbers.front();
  if (number == limit) return bound.relation == kAtMost || bound.relation == kAtLeast;
  return (number < limit) == (bound.relation <= kAtMost);
}

bool meets(const Vocabulary& vocabulary, Item cell, const Condition& condition) {
  const Scale* const scale = vocabulary.scale(cell.slot);
  const std::string& text = vocabulary.values(cell.slot).words()[cell.value];
  const bool is_number = scale != nullptr && scale->numbers.contains(text);
  if (condition.is_bound()) return is_number && compares(scale->numbers.at(text), condition);
  std::vector<int> own = vocabulary.counts_as(cell);
  own.push_back(cell.value);
  const bool named = std::ranges::find_first_of(own, condition.values) != own.end() ||
                     (is_number && std::ranges::count(condition.numbers, scale->numbers.at(text)) > 0);
  return named == (condition.relation == kIs);
}

/// Returns whether two comparisons are the ends of a non-empty range.
bool enclose(const Condition& one, const Condition& other) {
  return (one.relation <= kAtMost) != (other.relation <= kAtMost) && compares(one.numbers.front(), other) &&
         compares(other.numbers.front(), one);
}

/// Adds `later` to the conditions on its slot (table column). Where they conflict, `later` wins.
void narrow(const Model& model, Conjunction& all, const Condition& later) {
  // An exclusion is redundant next to a list of allowed values, unless a cell can match several values.
  const auto is_settled = [&](const Condition& earlier) {
    return earlier.relation == kIs && !has(model.tables().grouped, later.slot);
  };
  for (Condition& earlier : all) {
    if (earlier.is_bound() || later.is_bound() || earlier.relation == later.relation) continue;
    std::erase_if(earlier.values, [&](int value) { return std::ranges::count(later.values, value) > 0; });
    std::erase_if(earlier.numbers,
                  [&](double number) { return std::ranges::count(later.numbers, number) > 0; });
  }
  std::erase_if(all, [&](const Condition& earlier) {
    if (earlier.values.size() + earlier.numbers.size() + earlier.unknown.size() == 0 || earlier == later)
      return true;
    if (earlier.relation == kIs && earlier.values.empty() && earlier.numbers.empty())
      return true;  // no row has it
    if (earlier.is(kDontcare) || later.is(kDontcare)) return true;
    if (later.relation == kIsNot || holds_lists(model, later.slot)) return false;
    return !later.is_bound() || earlier.relation == kIs || (earlier.is_bound() && !enclose(earlier, later));
  });
  if (later.relation != kIsNot || std::ranges::none_of(all, is_settled)) all.push_back(later);
}

/// Throws InputError if the frame cannot become an act, or if its range of times is empty.
void require_valid(const Model& model, const Frame& frame) {
  const Tables& tables = model.tables();
  Frame outline{frame.type};  // has one item per constrained search column
  for (const Condition& one : frame.conditions) {
    const Condition any = Condition::of({one.slot, kDontcare});
    if (!tables.is_search(one.slot) || one.is(kNone)) {
      outline.conditions.push_back(one);
    } else if (std::ranges::count(outline.conditions, any) == 0) {
      outline.conditions.push_back(any);
    }
    const auto leaves_nothing = [&](const Condition& other) {
      return other.slot == one.slot && other.is_bound() && other.relation >= kAbove && !enclose(one, other);
    };
    if (one.is_bound() && one.relation <= kAtMost && !model.vocabulary().scale(one.slot)->clock.empty() &&
        std::ranges::any_of(frame.conditions, leaves_nothing))
      throw InputError("that range ends before it starts; give one limit, or two within a day");
    if (one.slot == tables.name && !one.single())
      throw InputError("that names several venues; ask about one at a time");
  }
  plain_act(model, outline);
}

}  // namespace

Frame normalised(const Model& model, Frame frame) {
  const Tables& tables = model.tables();
  Conjunction& said = frame.conditions;
  if (frame.type == User::kDeny && said.size() == 2 && said[0].slot == said[1].slot && said[0] != said[1])
    frame = {User::kNegate, {said[1]}, frame.aside};
  const bool had_items = !said.empty();
  const bool denies = frame.type == User::kDeny && had_items;
  if (frame.type == User::kConfirm && std::ranges::any_of(said, [](const Condition& one) {
        return one.is(kNone) || one.is(kNotAvailable);
      })) {
    frame.type = User::kRequest;
    for (Condition& one : said)
      one = one.slot < 0 || one.slot == tables.name ? one : Condition::of({one.slot, kNone});
  }

  Frame result{denies ? User::kInform : frame.type, {}, frame.aside};
  for (Condition one : said) {
    if (one.is(kNotAvailable) || (denies && (one.slot < 0 || one.is(kNone) || one.is(kDontcare)))) continue;
    if (denies) one.relation = opposite(one.relation);
    if (one.slot == kNotName || (one.slot == tables.name && one.relation == kIsNot)) {
      result.type = User::kReqalts;
      result.conditions.push_back(Condition::of({kNotName, one.values.front()}));
      continue;
    }
    // If a column has one value per row, several stated values must be alternatives.
    const auto same = std::ranges::find_if(result.conditions, [&](const Condition& other) {
      return tables.is_search(one.slot) && !holds_lists(model, one.slot) && other.slot == one.slot &&
             one.relation == kIs && other.relation == kIs && !one.is(kNone) && !other.is(kNone);
    });
    same != result.conditions.end() ? same->widen(one) : result.conditions.push_back(one);
  }
  if (had_items && result.conditions.empty() && result.type == User::kInform &&
      frame.aside.kind == Aside::kNone)
    result.type = User::kNull;
  require_valid(model, result);
  return result;
}

UserAct Wishes::act_of(const Frame& frame, const Belief& belief, const SystemAct& question) {
  const Tables& tables = model_->tables();
  const bool starts_over = frame.type == User::kNegate || frame.type == User::kConfirm;
  UserAct act{frame.type};
  Bits done = 0;
  for (const Condition& first : frame.conditions) {
    const int slot = first.slot;
    if (!tables.is_search(slot) || first.is(kNone)) {
      act.items.push({slot, first.values.front()});
      continue;
    }
    if (has(std::exchange(done, done | bit(slot)), slot)) continue;
    // If the system asked about this list column or reported no match on it, new items replace the old ones.
    const bool restates =
        holds_lists(*model_, slot) && question.type != System::kOffer && has(question.slots(), slot);
    Conjunction all;
    for (const Item item : belief.accepted) {
      if (item.slot == slot && !(first.relation == kIs && restates) &&
          !(starts_over && first.relation != kIsNot))
        all = conditions(item);
    }
    for (const Condition& one : frame.conditions) {
      if (one.slot == slot && !one.is(kNone)) narrow(*model_, all, one);
    }
    act.items.push(item_of(all));
  }
  return act;
}

std::vector<Condition> Wishes::conditions(Item item) const {
  return is_wish(item.value) ? wishes_.at(item.value - kFirstWish) : Conjunction{Condition::of(item)};
}

Item Wishes::item_of(const Conjunction& conditions) {
  const Tables& tables = model_->tables();
  const Vocabulary& vocabulary = model_->vocabulary();
  const int slot = conditions.front().slot;
  const std::optional<int> value = conditions.size() == 1 ? conditions.front().single() : std::nullopt;
  if (value && (*value == kDontcare || *value < tables.slot[slot].values)) return {slot, *value};

  const auto number = static_cast<int>(std::ranges::find(wishes_, conditions) - wishes_.begin());
  if (number < std::ssize(wishes_)) return {slot, kFirstWish + number};
  wishes_.push_back(conditions);
  std::vector<bool> fits(vocabulary.values(slot).size());
  for (int cell = 0; cell < std::ssize(fits); ++cell)
    fits[cell] = std::ranges::all_of(conditions, [&](const Condition& one) {
      return meets(vocabulary, {slot, cell}, one);
    });
  for (int row = 0; row < tables.rows; ++row) {
    if (row % kBitsInWord == 0) rows_.push_back(0);
    const int cell = tables.value(row, slot);
    rows_.back() |= cell != kNotAvailable && fits[cell] ? bit(row % kBitsInWord) : 0;
  }
  return {slot, kFirstWish + number};
}

}  // namespace acerlab::assistant
