// A mention (mention.h) is a phrase, and its Cue is its grammatical role. A term (terms.h) is a run of
// mentions about one slot (table column). A bare term names the slot without a value.
#include "assistant/language/grammar.h"

#include <algorithm>

#include "assistant/language/terms.h"
#include "assistant/tables/quantities.h"
#include "assistant/tables/units.h"
#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

/// The user's attitude to a term, as given by the words around it.
enum class Stance { kWants, kRefuses, kIndifferent };

class FrameReader {
 public:
  FrameReader(const Model& model, const SystemAct& question, const std::string& text,
              std::vector<Mention> mentions)
      : model_(model),
        question_(question),
        text_(text),
        said_(std::move(mentions)),
        terms_(find_terms(model, question, text, said_)) {}

  std::optional<Frame> frame() {
    for (std::size_t i = 0; i < terms_.size(); ++i) stances_.push_back(stance_before(i));
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      const Stance stance = stance_after(i);
      terms_[i].is_bare() ? read_slot(terms_[i], stance) : read_value(i, stance);
    }
    read_loose_cues();
    const Aside aside = read_aside();
    const std::optional<User> kind =
        aside.kind != Aside::kNone && type() != User::kReqalts ? User::kInform : type();
    if (!kind) return std::nullopt;
    if (*kind != User::kReqalts && std::ranges::count(cues_, Cue::kOther) > 0)
      refuse("ask for another first, and about it next");
    Frame frame{*kind, stated_, aside};
    for (const Condition& check : checked_)
      frame.conditions.push_back(*kind == User::kConfirm ? check : Condition::of({check.slot, kNone}));
    frame.conditions.insert(frame.conditions.end(), asked_.begin(), asked_.end());
    return frame;
  }

  /// Appends to `ignored` each run of words that the parse did not use.
  void list_ignored(std::vector<std::string>& ignored) const {
    const auto is_lost = [this](int at) {
      if (said_[at].used || said_[at].cue == Cue::kBreak) return false;
      // A function word that is also a table value, such as "IN", may have been meant as that value.
      const bool may_be_value =
          !said_[at].values.empty() && (said_[at].in_capitals || said_[at + 1].cue == Cue::kBreak);
      return may_be_value || (!said_[at].is_filler() && !is_any_of(at, {Cue::kAnd, Cue::kOr}));
    };
    for (int at = 1; at < std::ssize(said_); ++at) {
      const int first = at;
      while (is_lost(at)) ++at;
      if (at > first) ignored.push_back(phrase_of(said_, first, at - 1));
    }
  }

 private:
  bool is_any_of(int at, std::initializer_list<Cue> cues) const {
    return !said_[at].used && std::ranges::count(cues, said_[at].cue) > 0;
  }
  /// Returns the index of the next mention in the direction `step`, skipping filler words.
  int beyond(int at, int step) const {
    do at += step;
    while (is_any_of(at, {Cue::kFiller, Cue::kLink}));
    return at;
  }
  /// Returns whether one of `cues` occurs between term `i` and the previous term.
  bool joined_by(std::size_t i, std::initializer_list<Cue> cues) const {
    for (int at = terms_[i - 1].last + 1; at < terms_[i].first; ++at) {
      if (std::ranges::count(cues, said_[at].cue) > 0) return true;
    }
    return false;
  }
  bool is_switch(int slot) const { return truth_value(model_, slot, true) != kNone; }
  bool constrains(const Term& term) const { return !term.is_bare() || is_switch(term.slot()); }
  bool is_search(const Condition& condition) const { return model_.tables().is_search(condition.slot); }

  [[noreturn]] void refuse(const char* remedy) const {
    throw InputError("{:?} is not clear; {}", text_, remedy);
  }

  Stance stance_before(std::size_t i) {
    const Term& term = terms_[i];
    const int lead = beyond(term.first, -1);
    // "No hotel" excludes hotels, unless it corrects a different value that the system was confirming.
    const bool corrects = question_.type == System::kConfirm && !term.is_bare() &&
                          question_.items[0].slot == term.slot() &&
                          !term.conditions[0].is(question_.items[0].value);
    const bool after_no = is_any_of(lead, {Cue::kNo}) && lead == term.first - 1 && !corrects;
    if (after_no || is_any_of(lead, {Cue::kNot, Cue::kNeedless, Cue::kAny})) {
      said_[lead].used = true;
      if (said_[lead].cue != Cue::kAny)
        return said_[lead].cue == Cue::kNeedless ? Stance::kIndifferent : Stance::kRefuses;
      // "Any thai", "anything with parking" and "any parking?" all ask for the thing named.
      const bool wants_switch =
          is_switch(term.slot()) && (lead < term.first - 1 || said_[term.last].in_question);
      return !term.is_bare() || wants_switch ? Stance::kWants : Stance::kIndifferent;
    }
    if (i == 0 && said_[lead].cue == Cue::kOr && said_[lead - 1].cue == Cue::kBreak && constrains(term))
      refuse("give all the values that will do in one turn");
    if (i == 0 || stances_[i - 1] == Stance::kWants) return Stance::kWants;

    // Decide whether the previous term's negation or indifference extends to this term.
    const bool same_slot = terms_[i - 1].slot() == term.slot();
    const bool excepts = phrase_of(said_, terms_[i - 1].last + 1, term.first - 1).starts_with("but");
    if (same_slot && excepts && stances_[i - 1] == Stance::kIndifferent)
      return Stance::kRefuses;  // as in "any area but north"
    if (joined_by(i, {Cue::kBreak})) {
      const bool goes_on = i + 1 < terms_.size() && terms_[i + 1].slot() == term.slot();
      if (same_slot && (goes_on || said_[terms_[i - 1].first - 1].cue == Cue::kNo))
        refuse("say \"not\" before each value that you do not want");
      return Stance::kWants;
    }
    if (joined_by(i, {Cue::kOr}) || (joined_by(i, {Cue::kAnd}) && same_slot &&
                                     !holds_lists(model_, term.slot()) && !joined_by(i, {Cue::kLink})))
      return stances_[i - 1];
    if (constrains(term) && !joined_by(i, {Cue::kLink}) && !said_[term.first].is_filler())
      refuse("put a comma after what you do not want or need");
    return Stance::kWants;
  }

  /// Applies words that follow the term, as in "parking is not needed" and "no parking needed".
  Stance stance_after(std::size_t i) {
    const int next = beyond(terms_[i].last, 1);
    if (is_any_of(next, {Cue::kNeeded})) {
      said_[next].used = true;
      return stances_[i] == Stance::kWants ? Stance::kWants : Stance::kIndifferent;
    }
    if (stances_[i] != Stance::kWants || !terms_[i].is_bare() ||
        !is_any_of(next, {Cue::kAny, Cue::kNeedless}))
      return stances_[i];
    said_[next].used = true;
    return Stance::kIndifferent;
  }

  /// Returns whether the term is in a yes/no question, like "is it cheap?" or "does the old mill have wifi?".
  bool is_checked(const Term& term) {
    int at = term.first;
    while (said_[at - 1].cue != Cue::kBreak && said_[at].cue != Cue::kIsIt) --at;
    if (said_[at].cue == Cue::kIsIt) return said_[at].used = true;
    if (!is_among(said_[at].phrase, {"is", "are", "does", "has"})) return false;
    const auto is_name = [this](const Term& other) {
      return other.slot() == model_.tables().name && !other.is_bare();
    };
    if (said_[at + 1].phrase != "there" || std::ranges::any_of(terms_, is_name)) return true;
    // "Is there a hostel?" is a search, but "is there a spa?" may instead ask about the offered row.
    const auto is_amenity = [this](const Term& other) {
      return other.is_bare() || holds_lists(model_, other.slot());
    };
    if (question_.type == System::kOffer && !term.is_bare() && std::ranges::all_of(terms_, is_amenity) &&
        std::ranges::count(said_, Cue::kOther, &Mention::cue) == 0)
      refuse("ask \"does it have ...\" of this one, or for another \"one with ...\"");
    return false;
  }

  void read_value(std::size_t i, Stance stance) {
    Term& term = terms_[i];
    if (stance == Stance::kIndifferent) refuse("say \"not\" before the value, or \"any\" before its slot");
    if (stance == Stance::kRefuses && term.conditions.size() > 1) refuse("give one limit");
    Condition& own = term.conditions.front();
    if (stance == Stance::kRefuses) own.relation = opposite(own.relation);
    std::vector<Condition>& list = is_checked(term) && is_search(own) ? checked_ : stated_;

    const bool continues = i > 0 && stance == Stance::kWants && stances_[i - 1] == Stance::kWants &&
                           !list.empty() && !terms_[i - 1].is_bare() && terms_[i - 1].slot() == own.slot;
    if (continues && own.relation == Relation::kIs && list.back().relation == Relation::kIs &&
        is_alternative(i)) {
      list.back().widen(own);
    } else {
      refuse_choice_of_slots(i, stance);
      list.insert(list.end(), term.conditions.begin(), term.conditions.end());
    }
  }

  /// Returns whether term `i` is an alternative to the previous one. List items joined by "and" are all
  /// needed.
  bool is_alternative(std::size_t i) const {
    const int slot = terms_[i].slot();
    if (!holds_lists(model_, slot)) {
      if (!joined_by(i, {Cue::kOr, Cue::kAnd, Cue::kBreak}) || joined_by(i, {Cue::kNone}))
        refuse("join the values with \"or\", or give one");
      return true;
    }
    bool any = false, all = false;
    for (std::size_t other = 1; other < terms_.size(); ++other) {
      if (terms_[other].slot() != slot || terms_[other - 1].slot() != slot ||
          stances_[other] != Stance::kWants)
        continue;
      any = any || joined_by(other, {Cue::kOr});
      all = all || joined_by(other, {Cue::kAnd});
    }
    if (any && all) refuse("say the values with \"or\" and those with \"and\" in separate turns");
    return any;
  }

  void refuse_choice_of_slots(std::size_t i, Stance stance) const {
    if (i > 0 && stance == Stance::kWants && joined_by(i, {Cue::kOr}) && constrains(terms_[i - 1]))
      refuse("\"or\" can only join values of one slot, and no limits");
  }

  /// Reads a bare term as a request for its slot, unless the user is indifferent or it is a yes/no
  /// constraint.
  void read_slot(const Term& term, Stance stance) {
    const int slot = term.slot();
    const Mention& word = said_[term.first];
    const auto shares_clause = [&](const Term& other) {
      const auto [from, to] = std::minmax(term.first, other.first);
      return !other.is_bare() && is_search(other.conditions[0]) &&
             std::ranges::count(said_.begin() + from, said_.begin() + to, Cue::kBreak, &Mention::cue) == 0;
    };
    const bool searches = std::ranges::any_of(terms_, shares_clause);
    const bool checks = is_checked(term);
    const bool asks = checks || (word.in_question && !searches && said_[term.first - 1].cue != Cue::kLink);
    const int truth = truth_value(model_, slot, stance == Stance::kWants);

    if (!is_search(term.conditions[0])) {
      stance == Stance::kWants ? ask(slot) : pass_over(term);
    } else if (stance == Stance::kIndifferent) {
      stated_.push_back(Condition::of({slot, kDontcare}));
    } else if (truth != kNone && !(asks && (checks || stance == Stance::kWants))) {
      refuse_choice_of_slots(&term - terms_.data(), stance);
      stated_.push_back(Condition::of({slot, truth}));
    } else if (stance == Stance::kRefuses) {
      refuse("name the value that you do not want");
    } else if (std::ranges::count(terms_, slot, &Term::slot) == 1 || !searches) {
      if (truth == kNone) refuse_unknown_value(term);
      // "Cheap food" is not a request for the slot "food".
      (searches && !checks) || std::ranges::count(said_, Cue::kOther, &Mention::cue) > 0 ? pass_over(term)
                                                                                         : ask(slot);
    }
  }

  void ask(int slot) {
    if (const Condition bare = Condition::of({slot, kNone}); std::ranges::count(asked_, bare) == 0)
      asked_.push_back(bare);
  }
  void pass_over(const Term& term) { said_[term.first].used = false; }

  /// Throws InputError for an unknown value next to a slot's name, such as "korean food" if no row has it.
  void refuse_unknown_value(const Term& term) const {
    const Vocabulary& vocabulary = model_.vocabulary();
    for (const int at : {term.first - 1, beyond(term.last, 1)}) {
      const bool is_beside = at == term.first - 1 || (at == term.last + 1 && !said_[at].in_question);
      if ((said_[at].is_unknown() && is_beside) ||
          (said_[at].number && !said_[at].used && !said_[at].is_filler()))
        throw InputError("there is no {} {:?}; try {}", vocabulary.slots().words()[term.slot()],
                         said_[at].phrase, some_of(vocabulary.choices(term.slot())));
    }
  }

  // Reads the cue words that belong to no term.

  void read_loose_cues() {
    const int topic = topic_of(model_.tables(), question_);
    const bool states = std::ranges::any_of(terms_, [this](const Term& term) { return constrains(term); });
    bool negated = false;
    for (int at = 1; at < std::ssize(said_) - 1; ++at) {
      Mention& word = said_[at];
      // A cue before an unknown word modifies it ("any pool", "fine dining"), except as in "thanks again".
      const bool takes_word =
          said_[at + 1].is_unknown() && !is_any_of(at, {Cue::kThanks, Cue::kBye, Cue::kHello});
      const bool leads = terms_.empty() || at < terms_.front().first;
      const bool casts_doubt = is_any_of(at, {Cue::kNot, Cue::kHedge, Cue::kBelow, Cue::kAbove, Cue::kAtMost,
                                              Cue::kAtLeast, Cue::kOrLess, Cue::kOrMore}) ||
                               (is_any_of(at, {Cue::kNeedless}) && said_[at + 1].cue != Cue::kBreak &&
                                said_[at + 1].phrase != "but") ||
                               (is_any_of(at, {Cue::kNo}) && (takes_word || !leads));
      if (casts_doubt && states) refuse("say what you want, or \"not\" right before what you do not");
      negated = (negated || is_any_of(at, {Cue::kNot})) && word.cue != Cue::kBreak;
      if (word.used || negated || casts_doubt ||
          (takes_word && !is_any_of(at, {Cue::kOther, Cue::kCheaper, Cue::kCheapest})))
        continue;
      if (is_any_of(at, {Cue::kAny, Cue::kNeedless})) {
        word.used = topic != kNoSlot && said_[beyond(at, 1)].cue != Cue::kNone &&
                    std::ranges::count(terms_, topic, &Term::slot) == 0;
        if (word.used) stated_.push_back(Condition::of({topic, kDontcare}));
      } else if (word.cue != Cue::kNone && !word.is_filler() &&
                 !is_any_of(at, {Cue::kRoughly, Cue::kBetween, Cue::kAnd, Cue::kOr})) {
        word.used = true;
        cues_.push_back(word.cue);
      }
    }
  }

  bool says(Cue cue) const { return std::ranges::count(cues_, cue) > 0; }

  Aside read_aside() const {
    if (says(Cue::kRestart)) return {Aside::kRestart};
    if (says(Cue::kHowMany) && asked_.empty()) return {Aside::kCount};  // and not "how many stars?"
    if (!says(Cue::kCheaper) && !says(Cue::kCheapest)) return {};
    std::vector<int> prices;
    for (int slot = 0; const std::string& name : model_.vocabulary().slots().words()) {
      const Scale* const scale = model_.vocabulary().scale(slot++);
      if (scale != nullptr &&
          (is_money_header(name) || is_currency(scale->before) || is_currency(scale->after)))
        prices.push_back(slot - 1);
    }
    if (prices.size() != 1)
      refuse(prices.empty() ? "no search slot holds prices as numbers"
                            : "several slots hold prices, so give a limit for one");
    return {says(Cue::kCheapest) ? Aside::kLeast : Aside::kLess, prices.front()};
  }

  std::optional<User> type() const {
    const bool searches =
        std::ranges::any_of(stated_, [this](const Condition& one) { return is_search(one); });
    if (!asked_.empty() || (searches && !checked_.empty())) return User::kRequest;
    if (!checked_.empty()) return User::kConfirm;
    if (says(Cue::kOther)) return User::kReqalts;
    if (stated_.empty() && says(Cue::kBye)) return User::kBye;
    if (says(Cue::kNo) || (searches && says(Cue::kInstead))) return User::kNegate;
    if (says(Cue::kYes) || (says(Cue::kAck) && question_.type == System::kConfirm)) return User::kAffirm;
    if (!stated_.empty()) return User::kInform;
    for (const auto& [cue, type] : {std::pair{Cue::kThanks, User::kThankyou},
                                    {Cue::kAck, User::kAck},
                                    {Cue::kAgain, User::kRepeat},
                                    {Cue::kHello, User::kHello}}) {
      if (says(cue)) return type;
    }
    return std::nullopt;
  }

  const Model& model_;
  const SystemAct& question_;
  const std::string& text_;
  std::vector<Mention> said_;
  std::vector<Term> terms_;
  std::vector<Stance> stances_;  // one per term, from the words before it
  std::vector<Condition> stated_, checked_, asked_;
  std::vector<Cue> cues_;  // the cues that apply to the whole utterance
};

}  // namespace

std::optional<Frame> frame_of(const Model& model, const SystemAct& question, const std::string& text,
                              std::vector<Mention> mentions, std::vector<std::string>& ignored) {
  FrameReader reader(model, question, text, std::move(mentions));
  const std::optional<Frame> frame = reader.frame();
  if (frame) reader.list_ignored(ignored);
  return frame;
}

}  // namespace acerlab::assistant
