#include "sim/language/words.h"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <sstream>
#include <utility>

#include "engine/error.h"
#include "sim/domains/text.h"

namespace acerlab::sim {
namespace {

using Cue = WordMatcher::Cue;
using Mention = WordMatcher::Mention;

constexpr std::pair<Cue, const char*> kCues[] = {
    {Cue::kFiller, "a,an,the,i,in,is,it,me,to,for,of,on,at,and,or,one,with,want,what,please"},
    {Cue::kHello, "hello,hi,hey"},
    {Cue::kThanks, "thanks,thank you"},
    {Cue::kAck, "ok,okay,fine,great"},
    {Cue::kBye, "bye,goodbye,that's all,that is all"},
    {Cue::kYes, "yes,y,yeah,yep,correct,right,sure"},
    {Cue::kNo, "no,n,nope,wrong"},
    {Cue::kNot, "not,without,except,don't want,do not want,don't need,anything but"},
    {Cue::kAny,
     "any,anything,anywhere,whatever,either,dontcare,don't care,do not care,don't mind,doesn't matter,"
     "does not matter,no preference"},
    {Cue::kOther, "another,other,others,else,anything else,any other,alternative,alternatives,different"},
    {Cue::kIsIt, "is it,is that,does it"},
    {Cue::kAgain, "repeat,pardon"},
};

/// How a slot of two values may spell them.
constexpr std::array kTrue{"yes", "true", "y", "1"};
constexpr std::array kFalse{"no", "false", "n", "0"};

struct Word {
  std::string text;
  bool after_comma = false;
};

/// Thai, Lao, Burmese, Khmer, kana, Han and Hangul, in which no space need end a word.
bool stands_alone(utf8proc_int32_t point) {
  constexpr std::pair<int, int> kBlocks[] = {{0xE00, 0xEFF},   {0x1000, 0x109F}, {0x1780, 0x17FF},
                                             {0x3040, 0x9FFF}, {0xAC00, 0xD7AF}, {0x20000, 0x3FFFF}};
  return std::ranges::any_of(kBlocks,
                             [=](auto block) { return point >= block.first && point <= block.second; });
}

/// A letter without its accents. Other marks, such as the vowels of Indian scripts, are part of the spelling.
utf8proc_int32_t unaccented(utf8proc_int32_t point) {
  constexpr utf8proc_int32_t kDotlessI = 0x131;
  std::array<utf8proc_int32_t, 4> parts{};
  const auto count = utf8proc_decompose_char(point, parts.data(), parts.size(), UTF8PROC_DECOMPOSE, nullptr);
  if (count > 1 && parts[1] >= 0x300 && parts[1] <= 0x36F) return parts[0];
  return point == kDotlessI ? 'i' : point;
}

/// Of folded text. A symbol, such as $, is a word by itself.
std::vector<Word> words_of(std::string_view text) {
  std::vector<Word> words;
  bool open = false;
  bool comma = false;
  while (!text.empty()) {
    utf8proc_int32_t point = 0;
    text.remove_prefix(
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &point));
    if (point == '\'' || (point >= 0x300 && point <= 0x36F)) continue;
    const char kind = utf8proc_category_string(point)[0];
    const bool alone = (kind == 'S' && point != '=') || point == '#' || point == '*' || stands_alone(point);
    if (!alone && kind != 'L' && kind != 'M' && kind != 'N') {
      open = false;
      comma = comma || point == ',' || point == ';';
      continue;
    }
    if (alone || !open) words.push_back({"", std::exchange(comma, false)});
    open = !alone;
    std::array<utf8proc_uint8_t, 4> bytes{};
    words.back().text.append(bytes.begin(),
                             bytes.begin() + utf8proc_encode_char(unaccented(point), bytes.data()));
  }
  return words;
}

/// No space follows a number, unless another does, so that "16 gb" is "16gb".
std::string key_of(std::span<const Word> words) {
  const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
  std::string key;
  for (const Word& word : words) {
    const bool joins = key.empty() || (is_digit(key.back()) && !is_digit(word.text.front()));
    key += (joins ? "" : " ") + word.text;
  }
  return key;
}

/// Turns the mentions of one utterance into an act.
class ActReader {
 public:
  ActReader(const Model& model, const SystemAct& question, const std::string& text,
            std::vector<Mention> mentions)
      : model_(model), question_(question), text_(text), mentions_(std::move(mentions)) {}

  std::optional<UserAct> act() {
    for (std::size_t i = 0; i < mentions_.size(); ++i) read_value(i);
    for (std::size_t i = 0; i < mentions_.size(); ++i) read_slot(i);
    if (stated_.empty() && says(Cue::kAny) && !says(Cue::kOther) && topic() != kNoSlot)
      stated_.push_back({topic(), kDontcare});
    const std::optional<User> kind = type();
    if (!kind) return std::nullopt;
    std::vector<Item> items = *kind == User::kDeny ? denied_ : stated_;
    items.insert(items.end(), asked_.begin(), asked_.end());
    if (items.size() > kUserItems)
      throw InputError("that names {} things; say at most {} at a time", items.size(), kUserItems);
    UserAct act{*kind};
    for (const Item item : items) act.items.push(item);
    return act;
  }

 private:
  /// The slot that the system's question is about, or kNoSlot.
  int topic() const {
    return is_open_question() || question_.type == System::kConfirm ? question_.items[0].slot : kNoSlot;
  }
  bool is_open_question() const {
    return question_.type == System::kRequest || question_.type == System::kSelect;
  }

  bool says(Cue cue) const { return std::ranges::count(mentions_, cue, &Mention::cue) > 0; }
  const std::string& spelling(Item item) const {
    return model_.vocabulary().values(item.slot).words()[item.value];
  }

  /// A slot's value among `spellings`, or kNone.
  int value_among(int slot, std::span<const char* const> spellings) const {
    const Lexicon& values = model_.vocabulary().values(slot);
    for (const char* const word : spellings) {
      if (model_.tables().is_search(slot) && values.size() <= 2 && values.has(word))
        return values.number(word);
    }
    return kNone;
  }

  /// Whether a word such as "not" stands before a mention, with nothing but fillers between.
  bool is_negated(std::size_t index) const {
    while (index > 0 && mentions_[index - 1].cue == Cue::kFiller) --index;
    return index > 0 && mentions_[index - 1].cue == Cue::kNot;
  }

  /// The values that a mention may mean: those of a slot named beside it, or else of the slot in question.
  /// Only a phrase that means nothing else, or a filler said alone, can be a value without either.
  std::vector<Item> candidates(std::size_t index) {
    const Mention& mention = mentions_[index];
    const auto of_slot = [&](int slot) {
      std::vector<Item> items = mention.values;
      std::erase_if(items, [slot](Item item) { return item.slot != slot; });
      return items;
    };
    const bool plain = mention.cue == Cue::kNone && mention.slot == kNoSlot;
    for (const std::size_t other : {index - 1, index + 1}) {
      if (other >= mentions_.size() || !(plain || mentions_[std::max(index, other)].follows)) continue;
      if (std::vector<Item> items = of_slot(mentions_[other].slot); !items.empty()) {
        mentions_[other] = {};
        return items;
      }
    }
    const bool answers =
        plain || (is_open_question() && (mention.cue != Cue::kFiller || mentions_.size() == 1));
    if (std::vector<Item> items = of_slot(topic()); answers && !items.empty()) return items;
    const bool lone_filler = mention.cue == Cue::kFiller && mentions_.size() == 1;
    return plain || lone_filler ? mention.values : std::vector<Item>();
  }

  void read_value(std::size_t index) {
    std::vector<Item> items = candidates(index);
    if (items.empty()) return;
    // Of values that differ only in accents or punctuation, the one that was typed.
    const auto typed = [this](Item item) { return text_.find(spelling(item)) != std::string::npos; };
    if (std::ranges::any_of(items, typed)) std::erase_if(items, std::not_fn(typed));
    if (items.front().slot != items.back().slot) {
      const auto& slots = model_.vocabulary().slots().words();
      throw InputError("{0:?} could be the {1} or the {2}; say which, as in \"{1} {0}\"",
                       mentions_[index].phrase, slots[items.front().slot], slots[items.back().slot]);
    }
    const Item item = std::ranges::max(items, {}, [this](Item one) { return spelling(one).size(); });
    // "No hotel" refuses hotels, unless it corrects another value that the system was confirming.
    const bool corrects = question_.type == System::kConfirm && question_.items[0].slot == item.slot &&
                          question_.items[0].value != item.value;
    const bool after_no = mentions_[index].follows && mentions_[index - 1].cue == Cue::kNo && !corrects;
    if (after_no) mentions_[index - 1] = {};
    (after_no || is_negated(index) ? denied_ : stated_).push_back(item);
    mentions_[index] = {};
  }

  /// A slot's name by itself asks for it, unless it stands beside "any" or its values are yes and no.
  void read_slot(std::size_t index) {
    const int slot = mentions_[index].slot;
    const auto on_slot = [slot](Item item) { return item.slot == slot; };
    if (slot == kNoSlot || std::ranges::any_of(stated_, on_slot) || std::ranges::any_of(denied_, on_slot) ||
        std::ranges::any_of(asked_, on_slot)) {
      return;
    }
    if (!model_.tables().is_search(slot)) return asked_.push_back({slot, kNone});

    const auto beside = [&](std::size_t other, Cue cue) {
      return other < mentions_.size() && mentions_[other].cue == cue;
    };
    const bool refused = is_negated(index) || (beside(index - 1, Cue::kNo) && mentions_[index].follows);
    const int truth = value_among(slot, refused ? kFalse : kTrue);
    const bool open = beside(index - 1, Cue::kAny) || beside(index + 1, Cue::kAny) ||
                      (beside(index - 1, Cue::kFiller) && beside(index - 2, Cue::kAny));
    const bool searches =
        std::ranges::any_of(stated_, [this](Item item) { return model_.tables().is_search(item.slot); });
    if (open) {
      stated_.push_back({slot, kDontcare});
    } else if (truth != kNone && (!text_.ends_with('?') || searches)) {
      stated_.push_back({slot, truth});
    } else if (!searches && !says(Cue::kOther)) {  // "cheap food" asks for no food
      asked_.push_back({slot, kNone});
    }
  }

  std::optional<User> type() const {
    if (!asked_.empty()) return User::kRequest;
    if (says(Cue::kOther)) return User::kReqalts;
    if (stated_.empty() && !denied_.empty()) return User::kDeny;
    if (!stated_.empty() && says(Cue::kIsIt)) return User::kConfirm;
    if (stated_.empty() && says(Cue::kBye)) return User::kBye;
    if (says(Cue::kNo)) return User::kNegate;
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
  std::vector<Mention> mentions_;  // one that has been read as a value, or as its slot, is blank
  std::vector<Item> stated_, denied_, asked_;
};

}  // namespace

WordMatcher::WordMatcher(const Model& model) : model_(model) {
  for (const auto& [cue, list] : kCues) {
    std::istringstream phrases(list);
    for (std::string phrase; std::getline(phrases, phrase, ',');) entry(phrase).cue = cue;
  }
  const Vocabulary& vocabulary = model.vocabulary();
  for (int slot = 0; slot < vocabulary.slots().size(); ++slot) {
    entry(vocabulary.slots().words()[slot]).slot = slot;
    if (!model.tables().is_informable(slot)) continue;
    for (int value = 0; const std::string& word : vocabulary.values(slot).words()) {
      const Item item{slot, value++};
      entry(word).values.push_back(item);
      if (vocabulary.values(slot).size() > 2) continue;
      for (const auto& spellings : {kTrue, kFalse}) {
        if (std::count(spellings.begin() + 1, spellings.end(), word) > 0)
          entry(spellings.front()).values.push_back(item);
      }
    }
  }
  // A name may lose its "the", where what is left means nothing else.
  const int name = model.tables().name;
  for (int value = 0; const std::string& word : vocabulary.values(name).words()) {
    const Item item{name, value++};
    if (!word.starts_with("the ")) continue;
    if (Meanings& rest = entry(word.substr(word.find(' '))); rest.values.empty()) rest.values.push_back(item);
  }
}

WordMatcher::Meanings& WordMatcher::entry(std::string_view phrase) {
  const std::vector<Word> words = words_of(folded(phrase).value_or(""));
  most_words_ = std::max(most_words_, words.size());
  return phrases_[key_of(words)];
}

const WordMatcher::Meanings* WordMatcher::find(const std::string& key) const {
  if (phrases_.contains(key)) return &phrases_.at(key);
  constexpr std::size_t kShortestStem = 3;  // or "was" would be the plural of a state
  constexpr std::pair<std::string_view, const char*> kEndings[] = {{"s", ""}, {"es", ""}, {"ies", "y"}};
  const auto is_searched = [this](Item item) { return model_.tables().is_search(item.slot); };
  for (const auto& [plural, singular] : kEndings) {
    if (!key.ends_with(plural) || key.size() < kShortestStem + plural.size()) continue;
    const auto found = phrases_.find(key.substr(0, key.size() - plural.size()) + singular);
    if (found == phrases_.end() || found->second.cue != Cue::kNone) continue;
    if (std::ranges::any_of(found->second.values, is_searched)) return &found->second;
  }
  return nullptr;
}

int WordMatcher::slot_like(const std::string& word) const {
  constexpr std::size_t kShortestStem = 4;
  int found = kNoSlot;
  for (int slot = 0; slot < model_.tables().slots; ++slot) {
    for (const auto& [part, comma] :
         words_of(folded(model_.vocabulary().slots().words()[slot]).value_or(""))) {
      const std::size_t stem = std::min(part.size(), word.size());
      if (stem < kShortestStem || part.compare(0, stem, word, 0, stem) != 0) continue;
      if (found != kNoSlot && found != slot) return kNoSlot;
      found = slot;
    }
  }
  return found;
}

std::vector<Mention> WordMatcher::mentions(const std::string& text) const {
  const std::vector<Word> words = words_of(text);
  std::vector<Mention> found;
  bool follows = false;
  for (std::span<const Word> rest = words; !rest.empty();) {
    std::size_t length = std::min(most_words_, rest.size());
    while (length > 1 && find(key_of(rest.first(length))) == nullptr) --length;
    const std::string phrase = key_of(rest.first(length));
    const Meanings* const known = find(phrase);
    const Meanings meanings = known != nullptr ? *known : Meanings{.slot = slot_like(phrase)};
    const bool means = known != nullptr || meanings.slot != kNoSlot;
    if (means) found.push_back({meanings, phrase, follows && !rest.front().after_comma});
    follows = means;
    rest = rest.subspan(length);
  }
  return found;
}

std::optional<UserAct> WordMatcher::match(std::string_view words, const SystemAct& question) const {
  const std::optional<std::string> text = folded(words);
  if (!text) throw InputError("that is not UTF-8; send text in that encoding");
  return ActReader(model_, question, *text, mentions(*text)).act();
}

}  // namespace acerlab::sim
