// Talking to the system: notation, plain words, sentences and n-best lists.
#include "assistant/language/conversation.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "assistant/language/sentences.h"
#include "sim/domains/restaurants.h"
#include "sim/rules/dialogue.h"
#include "sim/rules/observation.h"
#include "tests/engine/errors.h"
#include "tests/sim/support.h"
#include "tests/support/compare.h"

namespace acerlab::assistant {
namespace {

using test::near;

Domain inns() {
  return {.name = "inns",
          .noun = "inn",
          .requestable = {"name", "type", "pricerange", "wifi", "parking", "phone number", "rate (eur)"},
          .informable = {{"name", {"the \"old\" mill", "joe's, too", "none"}},
                         {"type",
                          {"café", "cafe", "north african", "north", "寿司", "пансион", "ılıca", "other"}},
                         {"pricerange", {"cheap", "$", "$$"}},
                         {"wifi", {"yes", "no"}},
                         {"parking", {"true", "false"}}},
          .search_slots = {"type", "pricerange", "wifi", "parking"},
          .rows = {{"the \"old\" mill", "café", "cheap", "yes", "true", "007", "a\\b"},
                   {"joe's, too", "café", "cheap", "yes", "false", "", "9"},
                   {"none", "north", "$", "no", "true", "1", "9"}}};
}

std::optional<UserAct> act_in(const Model& model, const std::string& words,
                              const std::string& question = "hello()") {
  std::vector<std::string> ignored;
  const std::optional<Frame> frame =
      WordMatcher(model).read(words, parse_system_act(model, question), ignored);
  return frame ? std::optional(plain_act(model, *frame)) : std::nullopt;
}

class Talk : public ::testing::Test {
 protected:
  std::string heard(const std::string& words, const std::string& question = "hello()") const {
    const std::optional<UserAct> act = act_in(model, words, question);
    std::string text = act ? model.vocabulary().text(*act) : "";
    std::erase(text, '"');
    return text;
  }

  const Model model{inns(), {}};
};

TEST_F(Talk, ActsReadBackAsTheyAreWritten) {
  for (const char* text :
       {R"x(request("rate (eur)", phone number, name="the \"old\" mill"))x",
        R"x(inform(_type="inn", ="dontcare", type="寿司", name="joe's, too"))x", "bye()"}) {
    EXPECT_EQ(model.vocabulary().text(parse_user_act(model, text)), text);
  }
  // As the first release wrote it.
  EXPECT_TRUE(parse_user_act(model, "inform(type=inn)") == parse_user_act(model, "inform(_type=inn)"));
  for (const char* text : {R"x(inform(name="none", phone number="not available", "rate (eur)"="a\\b"))x",
                           R"x(inform(name=none, name!="none", wifi="dontcare"))x"}) {
    EXPECT_EQ(model.vocabulary().text(parse_system_act(model, text)), text);
  }
  EXPECT_EQ(parse_user_act(model, " Inform ( TYPE = North  African,wifi='Y\\u0045S' )\r"),
            parse_user_act(model, "inform(wifi=yes, type=north african)"));
}

TEST_F(Talk, ABadActIsRefusedWithItsFault) {
  const std::pair<const char*, const char*> kCases[] = {
      {"order(wifi)", "no act \"order\""},
      {"inform(pool=yes)", "no slot \"pool\""},
      {"inform(wifi=maybe)", "try yes or no"},
      {"inform(wifi=yes", "closing bracket"},
      {"inform(wifi=\"yes)", "quote"},
      {"inform(wifi=\"\\uzzzz\")", "backslash"},
      {"bye() now", "follows"},
      {"inform(wifi=)", "no value"},
      {"inform(wifi!=no)", "deny"},
      {"inform(phone number=007)", "no search slot"},
      {"request(,)", "no slot"},
      {"inform(wifi=\xff)", "UTF-8"},
      {"request(wifi, wifi, wifi, wifi, wifi, wifi, wifi, wifi, wifi)", "at most 8"},
  };
  for (const auto& [text, fault] : kCases)
    EXPECT_TRUE(test::refuses<InputError>([&, act = text] { parse_user_act(model, act); }, {fault})) << text;
}

TEST_F(Talk, WordsBecomeActs) {
  const struct {
    const char *words, *act, *question = "hello()";
  } kCases[] = {
      {"A CHEAP North-African place, please", "inform(pricerange=cheap, type=north african)"},
      {"CAFÉ", "inform(type=café)"},
      {"cafe", "inform(type=cafe)"},
      {"ПАНСИОН", "inform(type=пансион)"},
      {"ILICA", "inform(type=ılıca)"},
      {"寿司が食べたい", "inform(type=寿司)"},
      {"$$", "inform(pricerange=$$)"},
      {"phone?", "request(phone number)"},
      {"what's the price of the old mill", "request(name=the \\old\\ mill, pricerange)"},
      {"joes too", "inform(name=joe's, too)"},
      {"a cheap type", "inform(pricerange=cheap)"},
      {"with wifi, no parking", "inform(wifi=yes, parking=false)"},
      {"cheap without wifi", "inform(pricerange=cheap, wifi=no)"},
      {"parking?", "request(parking)"},
      {"don't need parking", "inform(parking=dontcare)"},
      {"no wifi or parking", "inform(wifi=no, parking=false)"},
      {"is there any parking?", "request(parking)"},
      {"is it cheap?", "confirm(pricerange=cheap)"},
      {"any price", "inform(pricerange=dontcare)"},
      {"I don’t care", "inform(wifi=dontcare)", "request(wifi)"},
      {"no", "inform(parking=false)", "request(parking)"},
      {"no", "negate()", "confirm(wifi=no)"},
      {"yes", "affirm()", "confirm(wifi=no)"},
      {"no cheap", "negate(pricerange=cheap)", "confirm(pricerange=$)"},
      {"no, cheap", "negate(pricerange=cheap)", "confirm(pricerange=$)"},
      {"other", "inform(type=other)", "request(type)"},
      {"any other?", "reqalts()"},
      {"thanks, bye", "bye()"},
      {"northern lights", ""},
  };
  for (const auto& [words, act, question] : kCases) EXPECT_EQ(heard(words, question), act) << words;
}

TEST_F(Talk, ANegatedValueIsExcluded) {
  const auto understood = [&](const char* text) {
    Conversation conversation(model);
    return conversation.hear(std::vector<Utterance>{{text}});
  };
  for (const auto& [words, act] : {std::pair{"not in the north", "inform(type!=north)"},
                                   {"not north, cafe", "inform(type!=north, type=cafe)"},
                                   {"no cheap", "inform(pricerange!=cheap)"}}) {
    EXPECT_EQ(understood(words), understood(act)) << words;
  }
}

TEST_F(Talk, AValueMayBePluralOrSpacedFromItsUnit) {
  Domain domain = inns();
  for (const char* value : {"pub", "ranch", "bakery", "16 gb", "8gb", "1 2", "wa", "great"})
    domain.informable[1].values.emplace_back(value);
  const Model more(domain, {});
  const std::map<std::string, std::string> values{
      {"cheap pubs", "pub"},   {"cheap ranches", "ranch"}, {"cheap bakeries", "bakery"},
      {"cheap 16GB", "16 gb"}, {"cheap 8 gb", "8gb"},      {"cheap north africans", "north african"}};
  for (const auto& [words, value] : values) {
    EXPECT_EQ(act_in(more, words), parse_user_act(more, "inform(pricerange=cheap, type=" + value + ")"))
        << words;
  }
  for (const char* words : {"was", "12", "greats", "old mills"}) EXPECT_FALSE(act_in(more, words)) << words;
}

TEST_F(Talk, AValueOfTwoSlotsNeedsItsSlot) {
  Domain domain = inns();
  domain.informable[2].values.emplace_back("north");
  const Model twice(domain, {});
  EXPECT_TRUE(test::refuses<InputError>([&] { act_in(twice, "north"); }, {"type", "pricerange"}));
  EXPECT_EQ(act_in(twice, "price north"), parse_user_act(twice, "inform(pricerange=north)"));
  EXPECT_EQ(act_in(twice, "north", "request(type)"), parse_user_act(twice, "inform(type=north)"));
}

TEST_F(Talk, ActsBecomeSentences) {
  const std::pair<const char*, const char*> kCases[] = {
      {"request(wifi)", "What would you like for wifi: yes or no?"},
      {"select(type=north, type=dontcare)", "Do you want type north or any type?"},
      {"inform(name=\"none\", wifi=no, phone number=)",
       "How about none? It has wifi no and no phone number listed."},
      {"inform(name=none, type=cafe)", "Sorry, I have no inn with type cafe."},
      {"inform(name=none, name!=\"joe's, too\", wifi=dontcare)", "Besides joe's, too, I have no inn."},
  };
  for (const auto& [act, words] : kCases)
    EXPECT_EQ(Sentences(model).of(parse_system_act(model, act), kNone, Wishes(model)), words);
}

TEST_F(Talk, AnUncertainListIsTrackedAndABadOneChangesNothing) {
  Conversation conversation(model);
  const auto hear = [&](const std::vector<Utterance>& list) { return conversation.hear(list); };
  EXPECT_EQ(hear({{"cafe", 0.3}, {"mumble", 0.1}, {"north", 0.25}, {"inform(type=north)", 0.25}}),
            R"x(inform(type="north"))x");
  const std::vector<std::vector<Utterance>> bad{
      {{"mumble"}}, {{"cafe", 0.7}, {"north", 0.7}}, {{"cafe", NAN}}, {{"mumble", 0.5}, {"inform(", 0.5}}};
  for (const auto& list : bad) EXPECT_THROW(hear(list), InputError);
  hear({{"cafe", 0.5}});
  const std::vector<Conversation::Share> shares = conversation.belief();
  EXPECT_EQ(shares[0].value + ' ' + shares[1].value, "cafe north");
  EXPECT_TRUE(near({shares[0].belief, shares[1].belief}, {0.5 + 0.5 * 0.3, 0.5 * 0.5}, 1e-6));

  hear({{"bye"}});
  conversation.say({0, 0});
  EXPECT_TRUE(conversation.over());
  conversation.restart();
  EXPECT_TRUE(conversation.belief().empty());
}

TEST(Conversation, ShowsAPolicyWhatTrainingWould) {
  for (const BeliefKind kind : {BeliefKind::kFull, BeliefKind::kCompact, BeliefKind::kPerSlot}) {
    const Model model(restaurants(), {.belief = kind, .users = Users::kPeople});
    Conversation conversation(model);
    int turns = 0;
    for (int number = 0; number < 120; ++number) {
      Dialogue dialogue(model.tables(), Rng(1, kernels::Purpose::kEvaluation, number));
      Rng choices(1, kernels::Purpose::kBaseline, number);
      // The two draw different venues where the user has constrained nothing, and then part.
      for (conversation.restart(); !dialogue.over() && conversation.said() == dialogue.system_act();
           ++turns) {
        conversation.hear(std::vector<Utterance>{{model.vocabulary().text(dialogue.user_act())}});
        std::vector<float> dense(model.spaces().cells.size());
        for (const auto [index, value] : conversation.observation()) dense.at(index) = value;
        ASSERT_EQ(dense, dense_belief(model, dialogue.belief()));
        std::vector<float> mask(model.spaces().summary_actions.size());
        write_mask(model.tables(), dialogue.belief(), mask.data());
        ASSERT_EQ(conversation.mask(), mask);
        const rl::Action action{any_allowed_action(model.tables(), dialogue.belief(), choices),
                                choices.bits()};
        dialogue.take(model.tables(), action);
        conversation.say(action);
      }
    }
    EXPECT_GT(turns, 500);
  }
}

TEST(Failures, AreToldApart) {
  const Simulator simulator(restaurants(), {.env = 2});
  const auto& names = simulator.spaces().summary_actions;
  const auto cause = [&](const std::vector<std::string>& cycle) {
    const auto policy = [&, turn = 0U](auto /*belief*/, auto /*mask*/) mutable {
      return rl::Action{
          static_cast<int>(std::ranges::find(names, cycle[turn++ % cycle.size()]) - names.begin()), 0};
    };
    return simulator.play(policy, 0).failure;
  };
  EXPECT_EQ(cause({"bye"}), Failure::kSystemLeft);
  EXPECT_EQ(cause({"request_area"}), Failure::kRepetition);
  EXPECT_EQ(cause({"request_area", "request_food"}), Failure::kTurnLimit);
}

}  // namespace
}  // namespace acerlab::assistant
