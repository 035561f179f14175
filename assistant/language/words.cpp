// A slot is a table column. A Mention is a phrase of the utterance, and a Cue its role (see mention.h).
#include "assistant/language/words.h"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "assistant/language/grammar.h"
#include "assistant/tables/units.h"
#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::assistant {
namespace {

constexpr std::pair<Cue, const char*> kCues[] = {
    {Cue::kFiller,
     "a,an,the,i,i'd,i'm,we,we'd,you,they,is,are,be,do,does,has,have,it,its,their,that,this,there,me,us,of,"
     "one,some,"
     "want,need,like,would,will,can,could,get,give,tell,show,find,looking,go,going,what,what's,which,where,"
     "how,how much,please,just,actually,maybe,something,somewhere,place,range,what about,how about,tell me "
     "about,"
     "more about,know about,have any,is it possible,per night,a night"},
    {Cue::kLink, "in,on,at,to,from,for,with,by,near,but"},
    {Cue::kAnd, "and,as well as"},
    {Cue::kOr, "or,nor,|"},
    {Cue::kHello, "hello,hi,hey"},
    {Cue::kThanks,
     "thanks,thank you,many thanks,thanks a lot,thanks so much,thanks very much,thank you very much,thank "
     "you so much,cheers"},
    {Cue::kAck, "ok,okay,fine,great,all right,that's all right"},
    {Cue::kBye, "bye,goodbye,that's all,that is all"},
    {Cue::kYes, "yes,y,yeah,yep,correct,right,sure"},
    {Cue::kNo, "no,n,nope,wrong"},
    {Cue::kNot,
     "not,non,without,except,excluding,apart from,other than,rather than,instead of,anything but,anywhere "
     "but,all but,"
     "neither,never,nothing,avoid,hate,dislike,outside,don't,doesn't,isn't,aren't,won't,can't,cannot,wouldn'"
     "t,"
     "shouldn't,mustn't,didn't,haven't,hasn't,!=,≠"},
    {Cue::kAny, "any,anything,anywhere,whatever,either,don't mind,do not mind"},
    {Cue::kNeedless,
     "dontcare,don't care,do not care,don't care about,do not care about,doesn't matter,does not matter,"
     "no preference,with or without,"
     "don't need,do not need,won't need,no need,not needed,not necessary,not required,not important,optional,"
     "never mind,forget,forget about,doesn't have to,doesn't need"},
    {Cue::kNeeded, "needed,necessary,required"},
    {Cue::kOther,
     "what else do you have,"
     "another,other,others,else,anything else,any other,alternative,alternatives,different,not that one,not "
     "this one"},
    {Cue::kInstead, "instead,only"},
    {Cue::kIsIt, "is it,is that,is this,does it,does that,does this,has it,do they,are they"},
    {Cue::kAgain, "repeat,pardon"},
    {Cue::kRestart, "restart,start again,start over"},
    {Cue::kHowMany, "how many,how many match"},
    {Cue::kCheaper, "cheaper,anything cheaper,less expensive"},
    {Cue::kCheapest, "cheapest,least expensive"},
    {Cue::kHedge,
     "don't you,can't you,won't you,haven't you,isn't there,aren't there,isn't it,doesn't it,not just,not "
     "only,"
     "why not,what else,"
     "too,less,more,least,most,than,far,away,unless,if,free of,lacking,or better,or worse,or so,plus"},
    {Cue::kRoughly, "about,around,roughly,approximately,nearly,almost,~"},
    {Cue::kBetween, "between"},
    {Cue::kBelow, "under,below,less than,fewer than,lower than,cheaper than,before,<"},
    {Cue::kAtMost, "at most,up to,no more than,max,maximum,<=,≤"},
    {Cue::kAbove, "over,above,more than,greater than,higher than,after,>"},
    {Cue::kAtLeast, "at least,no less than,no fewer than,minimum,>=,≥"},
    {Cue::kOrLess, "or less,or fewer,or under,or below,or lower,or earlier,and under,and below"},
    {Cue::kOrMore, "or more,or over,or above,or higher,or later,and up,and over,and above,+"},
};

constexpr std::array kNumberWords{"zero", "one",   "two",   "three", "four", "five",
                                  "six",  "seven", "eight", "nine",  "ten"};
constexpr std::pair<const char*, const char*> kCurrencies[] = {
    {"£", "pounds"}, {"€", "euros"}, {"$", "dollars"}};

std::vector<Token> tokens_in(std::string_view phrase) { return tokens_of(folded(phrase).value_or("")); }

/// Returns, for each of `count` tokens, whether it is two or more capital letters within mixed-case text.
std::vector<bool> capitals_in(std::string_view typed, std::size_t count) {
  const auto is_capital = [](char letter) { return letter >= 'A' && letter <= 'Z'; };
  const bool has_small =
      std::ranges::any_of(typed, [](char letter) { return letter >= 'a' && letter <= 'z'; });
  std::vector<bool> found;
  for (const Token& token : tokens_of(typed))
    found.push_back(has_small && token.text.size() > 1 && std::ranges::all_of(token.text, is_capital));
  return found.size() == count ? found : std::vector<bool>(count);
}

/// Reads a function word as a table value, like "OR" among US states, where its usual role makes no sense.
void read_codes(std::vector<Mention>& mentions) {
  for (std::size_t at = 1; at + 1 < mentions.size(); ++at) {
    const Mention &before = mentions[at - 1], &after = mentions[at + 1];
    Mention& word = mentions[at];
    if (word.values.empty() || is_among(word.phrase, {"yes", "no", "y", "n"})) continue;
    const bool awaits_value = before.cue == Cue::kLink || before.cue == Cue::kOr || before.cue == Cue::kAnd ||
                              before.cue == Cue::kNot;
    const bool is_its_own_job = word.cue == Cue::kLink && !after.values.empty() && after.cue == Cue::kNone;
    if (word.in_capitals ? awaits_value && !is_its_own_job
                         : before.phrase == "in" && after.cue == Cue::kBreak)
      word.cue = Cue::kNone;
  }
}

}  // namespace

WordMatcher::WordMatcher(const Model& model, const Phrasebook& phrasebook) : model_(model) {
  for (const auto& [cue, list] : kCues) {
    std::istringstream phrases(list);
    for (std::string phrase; std::getline(phrases, phrase, ',');) entry(phrase).cue = cue;
  }
  for (int number = 0; const char* const word : kNumberWords) entry(word).number = number++;
  const Vocabulary& vocabulary = model.vocabulary();
  for (const std::string word : {"kind", "type", "sort"}) {
    if (!vocabulary.slots().has(word)) entry(word + " of").cue = Cue::kFiller;
  }
  for (int slot = 0; slot < vocabulary.slots().size(); ++slot) add_slot(slot);
  // A name also matches without its leading "the", unless the remainder is already another value.
  const int name = model.tables().name;
  for (int value = 0; const std::string& word : vocabulary.values(name).words()) {
    const Item item{name, value++};
    if (!word.starts_with("the ")) continue;
    if (Meanings& rest = entry(word.substr(word.find(' '))); rest.values.empty()) rest.values.push_back(item);
  }
  const auto noun = phrasebook.sentences.find("noun");
  for (const char* const ending : {"", "s"}) {
    const std::string word = (noun != phrasebook.sentences.end() ? noun->second : vocabulary.noun()) + ending;
    if (find(key_of(tokens_in(word))) == nullptr) entry(word).cue = Cue::kFiller;
  }
  add_synonyms(phrasebook);
}

Meanings& WordMatcher::entry(std::string_view phrase) {
  const std::vector<Token> words = tokens_in(phrase);
  most_words_ = std::max(most_words_, words.size());
  return phrases_[key_of(words)];
}

void WordMatcher::add_slot(int slot) {
  const Vocabulary& vocabulary = model_.vocabulary();
  entry(vocabulary.slots().words()[slot]).slot = slot;
  for (const bool truth : {true, false}) {
    if (const int value = truth_value(model_, slot, truth); value != kNone)
      entry(truth ? "yes" : "no").values.push_back({slot, value});
  }
  if (vocabulary.scale(slot) != nullptr) return add_unit(slot);
  for (int value = 0; const std::string& word : vocabulary.choices(slot)) {
    const Item item{slot, value++};
    if (std::vector<Item>& values = entry(word).values; std::ranges::count(values, item) == 0)
      values.push_back(item);
  }
}

void WordMatcher::add_unit(int slot) {
  const Scale& scale = *model_.vocabulary().scale(slot);
  const std::string& name = model_.vocabulary().slots().words()[slot];
  const bool is_bare = (scale.before + scale.after).empty(), any_currency = is_bare && is_money_header(name);
  // A header such as "ram_gb" or "weight (kg)" gives the unit, and the rest of it also names the slot.
  if (const std::vector<Token> words = tokens_in(name);
      is_bare && words.size() > 1 && is_unit(words.back().text)) {
    entry(words.back().text).units |= bit(slot);
    if (Meanings& rest = entry(key_of({words.begin(), words.end() - 1})); rest.slot == kNoSlot)
      rest.slot = slot;
  }
  for (const std::string& unit : {scale.before, scale.after}) entry(unit).units |= bit(slot);
  for (const auto& [sign, word] : kCurrencies) {
    if (!any_currency && folded(scale.before + scale.after) != sign) continue;
    entry(sign).units |= bit(slot);
    entry(word).units |= bit(slot);
  }
}

void WordMatcher::add_synonyms(const Phrasebook& phrasebook) {
  decltype(synonyms_) all;
  for (const auto& [synonym, words] : phrasebook.synonyms) {
    const std::vector<Mention> known = mentions(folded(words).value_or(""));
    const auto unknown = std::ranges::find_if(known, &Mention::is_unknown);
    if (unknown != known.end() || known.size() == 2)
      throw InputError("{:?} is to stand for {:?}, but {:?} is no value, slot or other word that is known",
                       synonym, words, unknown != known.end() ? unknown->phrase : words);
    const std::vector<Token> tokens = tokens_in(synonym);
    if (tokens.empty()) throw InputError("the synonym {:?} of {:?} has no word; remove it", synonym, words);
    most_words_ = std::max(most_words_, tokens.size());
    std::vector<Mention>& own = all[key_of(tokens)] = {known.begin() + 1, known.end() - 1};
    if (own.back().number)
      own.push_back({{Cue::kFiller}});  // so that the next word is not taken for its unit
  }
  synonyms_ = std::move(all);
}

const Meanings* WordMatcher::find(const std::string& key) const {
  if (phrases_.contains(key)) return &phrases_.at(key);
  constexpr std::size_t kShortestStem = 3;  // otherwise "was" would be the plural of the state "wa"
  constexpr std::pair<std::string_view, const char*> kEndings[] = {{"s", ""}, {"es", ""}, {"ies", "y"}};
  const auto is_searched = [this](Item item) { return model_.tables().is_search(item.slot); };
  for (const auto& [plural, singular] : kEndings) {
    if (!key.ends_with(plural) || key.size() < kShortestStem + plural.size()) continue;
    const auto found = phrases_.find(key.substr(0, key.size() - plural.size()) + singular);
    if (found == phrases_.end() || found->second.cue != Cue::kNone) continue;
    if (found->second.slot != kNoSlot || std::ranges::any_of(found->second.values, is_searched))
      return &found->second;
  }
  const auto plural = phrases_.find(key + 's');  // as in "3 star" and "1 pound"
  const bool counts =
      plural != phrases_.end() && plural->second.cue == Cue::kNone && plural->second.values.empty();
  return counts && key.size() >= kShortestStem ? &plural->second : nullptr;
}

int WordMatcher::slot_like(const std::string& word) const {
  constexpr std::size_t kShortestStem = 4;
  int found = kNoSlot;
  for (int slot = 0; word.size() >= kShortestStem && slot < model_.tables().slots; ++slot) {
    for (const Token& token : tokens_in(model_.vocabulary().slots().words()[slot])) {
      const std::string& part = token.text;
      // A prefix matches only if the remainder is long enough to be a word, so "park" does not match
      // "parking".
      const bool starts = part.starts_with(word) && part.size() >= word.size() + kShortestStem;
      if (!starts && part != word && part != word + 's' && word != part + 's') continue;
      if (found != kNoSlot && found != slot) return kNoSlot;
      found = slot;
    }
  }
  return found;
}

std::size_t WordMatcher::phrase_length(std::span<const Token> rest) const {
  std::size_t length = std::min(most_words_, rest.size());
  // Only a value or a slot's name, such as "st. ives", may span punctuation that ends a clause.
  const auto is_known = [&] {
    const std::string key = key_of(rest.first(length));
    const Meanings* const known = find(key);
    const bool spans = std::ranges::any_of(rest.subspan(1, length - 1), &Token::opens_clause);
    if (synonyms_.contains(key) || known == nullptr) return synonyms_.contains(key);
    // "And under" is one phrase in "50 and under", but not in "over 50 and under 100".
    const Meanings* const next = length < rest.size() ? find(rest[length].text) : nullptr;
    const bool leads =
        length < rest.size() && !rest[length].opens_clause &&
        (number_in(rest[length].text) || (next != nullptr && (next->number || next->units != 0)));
    if (known->cue == Cue::kOrLess || known->cue == Cue::kOrMore) return !spans && !leads;
    return !spans || known->cue == Cue::kNone;
  };
  while (length > 1 && !is_known()) --length;
  return length;
}

std::vector<Mention> WordMatcher::mentions(const std::string& text, std::string_view typed) const {
  const std::vector<Token> tokens = tokens_of(text);
  const std::vector<bool> capitals = capitals_in(typed, tokens.size());
  const Mention gap{{Cue::kBreak}};
  std::vector<Mention> found{gap};
  for (std::span<const Token> rest = tokens; !rest.empty();) {
    const std::size_t length = phrase_length(rest);
    const std::string phrase = key_of(rest.first(length));
    const Meanings* const known = find(phrase);
    Mention mention{known != nullptr ? *known : Meanings{.slot = slot_like(phrase), .resembles = true},
                    phrase};
    if (!mention.number) mention.number = number_in(phrase);
    for (int slot = 0; slot < model_.tables().informable; ++slot) {
      const Scale* const scale = model_.vocabulary().scale(slot);
      if (scale == nullptr || scale->clock.empty() || !number_in(phrase, *scale)) continue;
      mention.number = number_in(phrase, *scale);
      mention.clocks |= bit(slot);
    }

    if (rest.front().opens_clause) found.push_back(gap);
    if (rest.front().after_dash && found.back().number && (mention.number || mention.units != 0))
      found.push_back({{Cue::kLink}, "to"});
    mention.in_capitals = length == 1 && capitals[tokens.size() - rest.size()];
    std::vector parts{mention};
    // "16 gb" may be a text value of one slot and a number with a unit for another, so keep both meanings.
    const Meanings* const unit = length == 2 && !mention.values.empty() ? find(rest[1].text) : nullptr;
    if (unit != nullptr && unit->units != 0 && number_in(rest[0].text)) {
      parts = {{{.values = mention.values, .number = number_in(rest[0].text)}, rest[0].text},
               {*unit, rest[1].text}};
      for (const Item item : mention.values) parts[1].units |= bit(item.slot);
    }
    for (Mention one : synonyms_.contains(phrase) ? synonyms_.at(phrase) : parts) {
      one.in_question = rest[length - 1].in_question;
      found.push_back(one);
    }
    rest = rest.subspan(length);
  }
  found.push_back(gap);
  read_codes(found);
  return found;
}

int WordMatcher::chosen_namesake(const std::string& text, const SystemAct& question) const {
  constexpr std::array kOrdinals{"first", "second", "third", "fourth", "fifth", "sixth"};
  std::vector<Token> words = tokens_of(text);
  std::erase_if(words, [this](const Token& word) {
    const Meanings* const known = find(word.text);
    return known != nullptr && known->cue == Cue::kFiller;
  });
  int chosen = kNone;
  for (int i = 0; !words.empty() && i < question.items.size(); ++i) {
    const Item item = question.items[i];
    std::vector<Token> own = tokens_in(model_.vocabulary().values(item.slot).words()[item.value]);
    if (i < std::ssize(kOrdinals)) own.push_back({kOrdinals.at(i)});
    const auto fits = [&](const Token& word) {
      return is_among(word.text, {"in", "at", "on", "with"}) ||
             std::ranges::count(own, word.text, &Token::text) > 0;
    };
    if (std::ranges::all_of(words, fits) && std::exchange(chosen, item.value) != kNone) return kNone;
  }
  return chosen;
}

std::optional<Frame> WordMatcher::read(std::string_view words, const SystemAct& question,
                                       std::vector<std::string>& ignored) const {
  const std::optional<std::string> text = folded(words);
  if (!text) throw InputError("that is not UTF-8; send text in that encoding");
  const int name = model_.tables().name;
  if (const int venue = asks_which(question, name) ? chosen_namesake(*text, question) : kNone; venue != kNone)
    return Frame{User::kInform, {Condition::of({name, venue})}};
  return frame_of(model_, question, *text, mentions(*text, words), ignored);
}

}  // namespace acerlab::assistant
