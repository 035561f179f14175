// A mention (mention.h) is a phrase of the utterance, and its Cue is its grammatical role. A slot is a table
// column, and the topic is the slot that the system has just asked about.
#include "assistant/language/terms.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>

#include "assistant/tables/units.h"
#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

/// One or more numbers with their modifiers, as in "price of at most £100" or "3 or 4 stars".
struct Amount {
  int first, last;
  std::vector<int> numbers;  ///< the indices of the mentions that are numbers
  Relation relation = Relation::kIs;
  bool opens_range = false;  ///< whether "from" or "between" precedes it
  bool is_range = false;
  bool is_unclear = false;
  bool is_named = false;  ///< whether a slot's name or a unit accompanies it
  Bits slots = ~Bits{0};  ///< the slots that it could refer to
};

/// Returns false for a number word such as "seven", which could also be a name.
bool is_in_digits(const Mention& mention) { return mention.number && number_in(mention.phrase); }

bool is_time_header(const std::string& header) {
  return std::ranges::any_of(words_in(header), [](std::string_view word) {
    return is_among(word, {"year", "date", "time", "hour", "departs", "departure", "arrives", "arrival",
                           "opens", "closes", "starts", "ends"});
  });
}

class TermFinder {
 public:
  TermFinder(const Model& model, const SystemAct& question, const std::string& text,
             std::vector<Mention>& mentions)
      : model_(model),
        vocabulary_(model.vocabulary()),
        tables_(model.tables()),
        topic_(topic_of(tables_, question)),
        answers_(question.type != System::kConfirm),
        text_(text),
        said_(mentions) {}

  std::vector<Term> terms() && {
    const auto each = [this](auto read) {
      for (int at = 1; at < std::ssize(said_) - 1; ++at) {
        if (!said_[at].used) std::invoke(read, this, at);
      }
    };
    each(&TermFinder::read_number);
    each(&TermFinder::read_value_beside_slot);
    each(&TermFinder::read_value);
    each(&TermFinder::read_slot);
    std::ranges::sort(terms_, {}, &Term::first);
    return std::move(terms_);
  }

 private:
  const std::string& slot_name(int slot) const { return vocabulary_.slots().words()[slot]; }
  const std::string& spelling(Item item) const { return vocabulary_.values(item.slot).words()[item.value]; }
  bool is_free(int at, Cue cue) const { return !said_[at].used && said_[at].cue == cue; }
  int free_slot(int at) const { return said_[at].used ? kNoSlot : said_[at].slot; }
  bool is_switch(int slot) const { return truth_value(model_, slot, true) != kNone; }
  /// Returns the index of the previous mention, skipping filler words.
  int before(int at) const {
    while (is_free(--at, Cue::kFiller)) {
    }
    return at;
  }

  void add(Term term) {
    for (int at = term.first; at <= term.last; ++at) said_[at].used = true;
    terms_.push_back(std::move(term));
  }

  [[noreturn]] void ask_which_slot(Bits slots, int first, int last) const {
    const std::string phrase = phrase_of(said_, first, last);
    const std::string& one = slot_name(pop_lowest(slots));
    std::string others;
    while (slots != 0) others += " or the " + slot_name(pop_lowest(slots));
    throw InputError("{0:?} could be the {1}{2}; if it is, say \"{1} {0}\"", phrase, one, others);
  }

  /// Returns the slots that a number could refer to. Unless `named`, it must be near a slot's range of
  /// numbers.
  Bits slots_for(const Mention& number, bool named) const {
    if (number.clocks != 0) return number.clocks;
    Bits slots = 0;
    for (const Item item : number.values) slots |= bit(item.slot);
    for (int slot = 0; slot < tables_.informable; ++slot) {
      const Scale* const scale = vocabulary_.scale(slot);
      if (scale == nullptr || scale->numbers.empty() || !scale->clock.empty()) continue;
      const auto [low, high] = std::ranges::minmax(scale->numbers | std::views::values);
      if ((named && !is_switch(slot)) || (number.number >= low / 2 && number.number <= 2 * high) ||
          (number.number >= low && number.number <= high))
        slots |= bit(slot);
    }
    return slots;
  }

  /// Returns whether a slot holds times or dates, judging by its name or by all its numbers being years.
  bool holds_times(int slot) const {
    constexpr double kFirstYear = 1000, kLastYear = 2200;
    const auto is_year = [](double number) {
      return number >= kFirstYear && number <= kLastYear && number == std::floor(number);
    };
    const Scale* const scale = vocabulary_.scale(slot);
    return scale != nullptr && (scale->before + scale->after).empty() && !is_money_header(slot_name(slot)) &&
           (!scale->clock.empty() || is_time_header(slot_name(slot)) ||
            std::ranges::all_of(scale->numbers | std::views::values, is_year));
  }

  /// Returns whether a range such as "between 9 and 11" could be hours, for another slot than `likeliest`.
  bool may_be_hours(const Amount& amount, Bits likeliest) const {
    const auto is_hour = [this](int place) { return said_[place].number <= 24; };
    if (!amount.is_range || !std::ranges::all_of(amount.numbers, is_hour)) return false;
    for (int slot = 0; const std::string& name : vocabulary_.slots().words()) {
      if (bit(slot++) != likeliest && is_time_header(name)) return true;
    }
    return false;
  }

  /// Returns the slots that the amount's comparison words can apply to. For example, "before" implies a time.
  Bits slots_compared_by(const Amount& amount) const {
    Bits slots = ~Bits{0};
    for (int at = amount.first; at <= amount.last; ++at) {
      const bool of_time = is_among(said_[at].phrase, {"before", "after", "or earlier", "or later"});
      for (int slot = 0; slot < tables_.informable; ++slot) {
        const Scale* const scale = vocabulary_.scale(slot);
        const bool is_money =
            is_money_header(slot_name(slot)) || (scale != nullptr && !scale->before.empty());
        if (of_time ? (amount.is_named ? is_money : !holds_times(slot))
                    : said_[at].phrase == "cheaper than" && !is_money && !amount.is_named)
          slots &= ~bit(slot);
      }
    }
    return slots;
  }

  /// Extends `amount` over mention `at` if that is a unit or, with `slots_too`, the name of a plausible slot.
  bool take_name(Amount& amount, int at, bool slots_too) const {
    const Mention& next = said_[at];
    const Bits own = slots_too && next.slot != kNoSlot && next.cue == Cue::kNone ? bit(next.slot) : 0;
    const Bits named = next.units | (own & slots_for(said_[amount.numbers.front()], !next.resembles));
    if (next.used || named == 0 || (next.units != 0 && next.is_filler())) return false;
    amount.slots &= named;
    amount.first = std::min(amount.first, at);
    amount.last = std::max(amount.last, at);
    return amount.is_named = true;
  }

  static std::optional<Relation> bound_of(Cue cue) {
    switch (cue) {
      case Cue::kBelow: return Relation::kBelow;
      case Cue::kAbove: return Relation::kAbove;
      case Cue::kAtMost:
      case Cue::kOrLess: return Relation::kAtMost;
      case Cue::kAtLeast:
      case Cue::kOrMore: return Relation::kAtLeast;
      default: return std::nullopt;
    }
  }
  bool starts_amount(int at) const {
    return said_[at].number || bound_of(said_[at].cue) || said_[at].cue == Cue::kBetween ||
           (said_[at].units != 0 && said_[at + 1].number);
  }

  /// Extends `amount` over a preceding comparison, and over a slot's name before that.
  void extend_left(Amount& amount) const {
    take_name(amount, amount.first - 1, false);
    const int lead = before(amount.first);
    const Mention& word = said_[lead];
    amount.opens_range = !word.used && (word.cue == Cue::kBetween || word.phrase == "from");
    if (amount.opens_range || (!word.used && (bound_of(word.cue) || word.cue == Cue::kRoughly))) {
      amount.first = lead;
      amount.relation = bound_of(word.cue).value_or(Relation::kIs);
      amount.is_unclear = word.cue == Cue::kRoughly;
    }
    // A slot named after the number takes precedence, unless another number follows that name.
    const int after = amount.last + 1;
    const int own = free_slot(after);
    if (own == kNoSlot || !has(slots_for(said_[amount.last], true), own) || starts_amount(after + 1))
      take_name(amount, before(amount.first), true);
  }

  /// Returns whether `at` is a comma in a list of numbers such as "3, 4 or 5".
  bool continues_list(int at) const {
    const int comma = at;
    while (said_[at].cue == Cue::kBreak && at + 2 < std::ssize(said_) && said_[at + 1].number) at += 2;
    return at > comma && said_[at].cue == Cue::kOr && said_[at + 1].number;
  }

  /// Extends `amount` over another number, as in "50 to 80", "3 or 4" and "between 50 and 80".
  bool take_number(Amount& amount) const {
    const int next = amount.last + 1;
    const Mention& word = said_[next];
    const bool joins = word.phrase == "to" || (word.cue == Cue::kAnd && amount.opens_range);
    if (!joins && word.cue != Cue::kOr && (amount.is_named || !continues_list(next))) return false;
    const int other = said_[next + 1].units != 0 ? next + 2 : next + 1;
    if (!said_[other].number || said_[other].is_filler()) return false;
    amount.is_unclear |=
        amount.relation != Relation::kIs || amount.is_range || (joins && amount.numbers.size() > 1);
    amount.is_range = joins;
    amount.numbers.push_back(amount.last = other);
    take_name(amount, other - 1, false);
    return true;
  }

  /// Extends `amount` over a trailing comparison, as in "3 or more".
  bool take_bound(Amount& amount) const {
    const Cue cue = said_[amount.last + 1].cue;
    if (!bound_of(cue) || cue == Cue::kBelow || cue == Cue::kAbove || starts_amount(amount.last + 2))
      return false;
    amount.is_unclear |= amount.relation != Relation::kIs || amount.numbers.size() > 1;
    amount.relation = bound_of(cue).value_or(Relation::kIs);
    ++amount.last;
    return true;
  }

  /// Extends `amount` over a trailing slot name or unit, as in "16 gb of ram". If another amount follows the
  /// name, the name is left to that one, unless this amount's slot is still ambiguous.
  bool take_trailing_name(Amount& amount) const {
    const int next = amount.last + (said_[amount.last + 1].phrase == "of" ? 2 : 1);
    if (said_[next].cue == Cue::kBreak || (members(amount.slots) == 1 && starts_amount(next + 1) &&
                                           (said_[next].units == 0 || said_[next + 1].number)))
      return false;
    return take_name(amount, next, true);
  }

  void extend_right(Amount& amount) const {
    while (take_number(amount) || take_bound(amount) || take_trailing_name(amount)) {
    }
    amount.is_unclear |= amount.opens_range && !amount.is_range;
    // An unknown word after the number makes it unclear, as in "2 people", "100k" and "3 stars or nicer".
    const int next = amount.last + 1;
    amount.is_unclear |= said_[next].cue == Cue::kOr ? said_[next + 1].is_unknown()
                                                     : said_[amount.last].number && said_[next].is_unknown();
  }

  /// Returns whether an amount that names no slot has no adjacent word that it could be counting.
  bool stands_clear(const Amount& amount) const {
    const Mention& left = said_[before(amount.first)];
    const Mention& right = said_[amount.last + 1];
    if (amount.relation == Relation::kIs && !amount.is_range)
      return left.cue != Cue::kNone && left.cue != Cue::kLink &&
             (right.cue == Cue::kBreak || right.phrase == "please");
    return right.cue != Cue::kNone && !left.is_unknown() &&
           (left.slot == kNoSlot || left.used || left.cue != Cue::kNone || is_switch(left.slot));
  }

  void read_number(int at) {
    const Mention& number = said_[at];
    // "One" is usually a filler word, and a number word such as "seven" may be a table value.
    if (!number.number || (number.is_filler() && !tables_.is_search(free_slot(at + 1)))) return;
    Amount amount{at, at, {at}};
    extend_left(amount);
    extend_right(amount);
    if (!amount.is_named && (number.is_filler() || (!number.values.empty() && !is_in_digits(number)))) return;

    const bool compares = amount.relation != Relation::kIs || amount.is_range;
    const bool continues = at > 2 && !terms_.empty() && terms_.back().last == amount.first - 2 &&
                           said_[amount.first - 1].cue == Cue::kAnd && compares;
    Bits slots = amount.slots;
    for (const int place : amount.numbers) slots &= slots_for(said_[place], amount.is_named);
    slots &= slots_compared_by(amount);
    // In "with a garage under 300000", the adjacent slot is implausible and the number fits another, so ask.
    const Bits likelier = slots_for(number, false);
    if (said_[amount.first].slot != kNoSlot && said_[amount.first].units == 0 && amount.last == at &&
        compares && likelier != 0 && (likelier & slots) == 0 && said_[before(amount.first)].cue == Cue::kLink)
      ask_which_slot(likelier, amount.first + 1, amount.last);
    for (const int likely : {continues ? terms_.back().slot() : kNoSlot, topic_}) {
      if (likely != kNoSlot && has(slots, likely) && (members(slots) > 1 || !amount.is_named))
        slots = bit(likely);
    }
    const bool answers = topic_ != kNoSlot && slots == bit(topic_);
    const bool is_sure =
        !amount.is_unclear && members(slots) == 1 &&
        (amount.is_named || (stands_clear(amount) && ((compares && !may_be_hours(amount, slots)) || answers ||
                                                      slots == bit(tables_.name))));
    if (is_sure) return add(term_of(amount, pop_lowest(slots)));

    const bool alone =
        said_[amount.first - 1].cue == Cue::kBreak && said_[amount.last + 1].cue == Cue::kBreak;
    if (!amount.is_named && !compares && !(alone && slots != 0)) return;  // the number is ignored
    if (slots != 0 && !amount.is_unclear && free_slot(before(amount.first)) == kNoSlot)
      ask_which_slot(slots, amount.first, amount.last);
    refuse_amount(amount);
  }

  [[noreturn]] void refuse_amount(const Amount& amount) const {
    const int last = amount.last + (said_[amount.last + 1].cue == Cue::kNone ? 1 : 0);
    const int first = amount.first - (said_[amount.first - 1].cue == Cue::kNone ? 1 : 0);
    std::vector<std::string> scales;
    for (int slot = 0; slot < tables_.informable; ++slot) {
      if (vocabulary_.scale(slot) != nullptr &&
          (has(amount.slots & slots_compared_by(amount), slot) || amount.slots == 0))
        scales.push_back(slot_name(slot));
    }
    const std::string phrase = phrase_of(said_, first, last);
    if (scales.empty())
      throw InputError("{:?} cannot be looked up, since it is not of a search slot of numbers", phrase);
    if (const Scale& scale = *vocabulary_.scale(vocabulary_.slots().number(scales.front()));
        !scale.clock.empty())
      throw InputError("{:?} is not clear; give a limit as in \"{} after {}\"", phrase, scales.front(),
                       scale.numbers.begin()->first);
    throw InputError("{:?} is not clear; give a number or a limit for {}, as in \"{} under {}\"", phrase,
                     some_of(scales), scales.front(), said_[amount.numbers.front()].phrase);
  }

  Term term_of(const Amount& amount, int slot) const {
    const auto condition = [&](int place, Relation relation) {
      const Mention& number = said_[place];
      if (vocabulary_.scale(slot) != nullptr)
        return Condition::on_number(vocabulary_, slot, relation, number.number.value_or(0));
      if (relation != Relation::kIs) refuse_amount(amount);
      return Condition::of(*std::ranges::find(number.values, slot, [](Item item) { return item.slot; }));
    };
    if (amount.is_range) {
      const auto [low, high] =
          std::ranges::minmax(amount.numbers, {}, [this](int place) { return said_[place].number; });
      return {amount.first,
              amount.last,
              {condition(low, Relation::kAtLeast), condition(high, Relation::kAtMost)}};
    }
    Condition all{slot, {}, amount.relation};
    for (const int place : amount.numbers) all.widen(condition(place, amount.relation));
    return {amount.first, amount.last, {all}};
  }

  std::vector<Item> values_of(int at, int slot) const {
    std::vector<Item> items = said_[at].values;
    std::erase_if(items, [slot](Item item) { return item.slot != slot; });
    return items;
  }

  void add_value(std::vector<Item> items, int first, int last) {
    // Among values that differ only in accents or punctuation, prefer the one that was typed exactly.
    const auto typed = [this](Item item) { return text_.find(spelling(item)) != std::string::npos; };
    if (std::ranges::any_of(items, typed)) std::erase_if(items, std::not_fn(typed));
    Bits slots = 0;
    for (const Item item : items) slots |= bit(item.slot);
    if (members(slots) > 1) ask_which_slot(slots, first, last);
    add({first,
         last,
         {Condition::of(std::ranges::max(items, {}, [this](Item one) { return spelling(one).size(); }))}});
  }

  /// Reads a value next to its slot's name. The name may come before or after the value, except that it must
  /// come before if it is a word like "to", or if the value is "yes" or "no".
  void read_value_beside_slot(int at) {
    const Mention& value = said_[at];
    const int left = value.cue == Cue::kNone ? before(at) : at - 1;
    const bool is_truth = value.cue == Cue::kYes || value.cue == Cue::kNo;
    const std::vector<Item> after = values_of(at, free_slot(at + 1));
    if (const std::vector<Item> items = values_of(at, free_slot(left)); !items.empty()) {
      if (is_truth && !after.empty() && values_of(at + 2, after[0].slot).empty())
        throw InputError("{:?} is not clear; put a comma in it", phrase_of(said_, left, at + 1));
      return add_value(items, left, at);
    }
    // Handle a negation between the slot and its value, as in "to anywhere but farrow".
    if (const int slot = is_free(left, Cue::kNot) ? free_slot(left - 1) : kNoSlot;
        !values_of(at, slot).empty()) {
      said_[left - 1].used = true;
      return add_value(values_of(at, slot), at, at);
    }
    if (!after.empty() && !is_truth && !said_[at + 1].is_filler() && values_of(at + 2, after[0].slot).empty())
      add_value(after, at, at + 1);
  }

  /// Reads a value without an adjacent slot name. Unless it answers the system's question, the phrase must
  /// have no other meaning, or be a filler word that is the whole utterance.
  void read_value(int at) {
    const Mention& value = said_[at];
    const bool alone = said_.size() == 3;
    const bool plain = value.cue == Cue::kNone && value.slot == kNoSlot && !is_in_digits(value);
    if (value.values.empty()) return;
    const auto slot_of = [this](int last) {
      const auto term = std::ranges::find(terms_, last, &Term::last);
      return term == terms_.end() ? kNoSlot : term->slot();
    };
    const bool joined = at > 1 && (said_[at - 1].cue == Cue::kOr || said_[at - 1].cue == Cue::kAnd);
    const bool has_direction = said_[before(at)].phrase == "from" || said_[before(at)].phrase == "to";
    const bool is_answer =
        plain ? !has_direction
              : answers_ && !value.number && said_[at + 1].cue != Cue::kNone && (!value.is_filler() || alone);
    for (const int slot :
         {joined && plain ? slot_of(at - 2) : kNoSlot, origin_at(at), is_answer ? topic_ : kNoSlot}) {
      if (const std::vector<Item> items = values_of(at, slot); !items.empty())
        return add_value(items, at, at);
    }
    if (plain || (value.is_filler() && alone)) add_value(value.values, at, at);
  }

  /// Returns the slot "from" if `at` is the first value of a phrase like "ashby to farrow", or else kNoSlot.
  int origin_at(int at) const {
    const bool leads = said_[at + 1].phrase == "to" && said_[at + 1].used && said_[before(at)].phrase != "to";
    return leads && vocabulary_.slots().has("from") ? vocabulary_.slots().number("from") : kNoSlot;
  }

  /// Reads a slot's name without a value. A name like "to" counts only at the end of a question, and a
  /// partial name does not count directly before another slot's name.
  void read_slot(int at) {
    const Mention& slot = said_[at];
    const Mention& next = said_[at + 1];
    if (slot.slot == kNoSlot || (slot.is_filler() && !(slot.in_question && next.cue == Cue::kBreak))) return;
    if (slot.resembles && next.slot != kNoSlot && next.slot != slot.slot && !next.is_filler()) return;
    add({at, at, {Condition::of({slot.slot, kNone})}});
  }

  const Model& model_;
  const Vocabulary& vocabulary_;
  const Tables& tables_;
  int topic_;
  bool answers_;  // whether a cue word such as "no" may be read as a value of the topic
  const std::string& text_;
  std::vector<Mention>& said_;
  std::vector<Term> terms_;
};

}  // namespace

int topic_of(const Tables& tables, const SystemAct& question) {
  const bool asks = question.type >= System::kRequest && question.type <= System::kSelect;
  return asks && !asks_which(question, tables.name) ? question.items[0].slot : kNoSlot;
}

std::vector<Term> find_terms(const Model& model, const SystemAct& question, const std::string& text,
                             std::vector<Mention>& mentions) {
  return TermFinder(model, question, text, mentions).terms();
}

std::string phrase_of(const std::vector<Mention>& mentions, int first, int last) {
  std::string text;
  for (int at = first; at <= last; ++at)
    text += (text.empty() || mentions[at].phrase.empty() ? "" : " ") + mentions[at].phrase;
  return text;
}

}  // namespace acerlab::assistant
