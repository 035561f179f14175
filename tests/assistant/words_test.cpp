// The lookup of plain words on tables with numbers, lists and two columns of the same values.
#include <sstream>

#include "assistant/language/conversation.h"
#include "tests/engine/errors.h"
#include "tests/sim/support.h"

namespace acerlab::assistant {
namespace {

/// What is heard of the last of `turns`, with the words passed over in brackets; or "?" if it is asked about.
std::string heard(Conversation& conversation, const std::string& turns) {
  conversation.restart();
  std::string text;
  std::istringstream lines(turns);
  for (std::string line; std::getline(lines, line, '/');) {
    try {
      text = conversation.hear(std::vector<Utterance>{{line}});
      for (const std::string& words : conversation.ignored()) text += " [" + words + ']';
      conversation.say(std::nullopt);
    } catch (const InputError&) {
      text = "?";
    }
  }
  std::erase(text, '"');
  return text;
}

using Cases = std::initializer_list<std::pair<const char*, const char*>>;

void expect_heard(const std::string& table, Cases cases, const Phrasebook& phrasebook = {}) {
  const Model model(example(table), {});
  Conversation conversation(model, phrasebook);
  for (const auto& [words, act] : cases) EXPECT_EQ(heard(conversation, words), act) << words;
}

TEST(Words, ANumberCountsOnlyWhereItsSlotIsPlain) {
  expect_heard("hotels", {{"hotel for 2 people", "inform(kind=hotel) [2 people]"},
                          {"a hotel for 2", "inform(kind=hotel) [2]"},
                          {"2 nights", "?"},
                          {"2", "?"},
                          {"park/any/any/2", "inform(stars=2)"},
                          {"park/any/any/2 nights", "?"},
                          {"park/any/any/for 2", "?"},
                          {"three star hotel", "inform(stars=3, kind=hotel)"},
                          {"one star", "inform(stars=1)"},
                          {"stars 3 price 96", "inform(stars=3, price=96)"},
                          {"3, 4 or 5 stars", "inform(stars=3|4|5)"},
                          {"4.5 stars", "inform(stars=4.5)"},
                          {"price under 100k", "?"},
                          {"price around 100", "?"},
                          {"under 2 km from the station", "?"},
                          {"sleeps at least 2", "?"},
                          {"more than 2 hotels", "?"}});
}

TEST(Words, ComparisonsAndRanges) {
  const char* const range = "inform(price>=50, price<=100)";
  expect_heard("hotels", {{"under 100", "inform(price<100)"},
                          {"3 stars under £100", "inform(stars=3, price<100)"},
                          {"not over 100", "inform(price<=100)"},
                          {"price <= 100", "inform(price<=100)"},
                          {"3+ stars", "inform(stars>=3)"},
                          {"3 stars or more", "inform(stars>=3)"},
                          {"between 50 and 100", range},
                          {"£50-£100", range},
                          {"over 50 and under 100", "inform(price>50, price<100)"},
                          {"over 50/under 100", "inform(price>50, price<100)"},
                          {"over 150/under 100", "inform(price<100)"},
                          {"under 50 or over 200", "?"},
                          {"price from 50", "?"}});
  expect_heard("bicycles", {{"under 10kg and under €1,200", "inform(weight<10, price<1200)"},
                            {"weight under 500 g", "?"},
                            {"under $900", "?"},
                            {"no electric needed", "inform(electric=dontcare)"},
                            {"with or without electric", "inform(electric=dontcare)"},
                            {"disc/any/yeah", "inform(electric=yes)"},
                            {"at most 12 kg of weight and 8 gears", "inform(weight<=12, gears=8)"},
                            {"8 gears or nicer", "?"},
                            {"under 20", "?"}});
}

TEST(Words, AlternativesAndNegations) {
  expect_heard("hotels", {{"park or seafront", "inform(area=park|seafront)"},
                          {"neither park nor seafront", "inform(area!=park, area!=seafront)"},
                          {"not park/not seafront", "inform(area!=park, area!=seafront)"},
                          {"park or seafront/not park", "inform(area=seafront)"},
                          {"not a hostel in the park", "inform(kind!=hostel, area=park)"},
                          {"I don't want a hostel", "inform(kind!=hostel)"},
                          {"I don't care about the price", "inform(price=dontcare)"},
                          {"is copper lodge in the park?", "confirm(name=copper lodge, area=park)"},
                          {"kindly find a hotel", "inform(kind=hotel) [kindly]"},
                          {"any area but seafront", "inform(area!=seafront)"},
                          {"a hotel, not ivy gate", "inform(kind=hotel) [name!=ivy gate]"},
                          {"is the price under 50?", "confirm(price<50)"},
                          {"is there a hostel?", "inform(kind=hostel)"},
                          {"copper lodge/is there a hostel?", "inform(kind=hostel)"},
                          {"that's all right", "ack()"},
                          {"isn't there a hotel in the park?", "?"},
                          {"not just park", "?"},
                          {"park/or seafront", "?"},
                          {"another one, what's the phone?", "?"},
                          {"park seafront", "?"},
                          {"park, no, seafront", "?"},
                          {"hostel or park", "?"},
                          {"I don't really fancy a hostel", "?"},
                          {"hostel is not what I want", "?"},
                          {"far from the airport", "?"},
                          {"harbour area", "?"},
                          {"not sure", "?"}});
}

TEST(Words, ListsAndTheEndsOfAJourney) {
  expect_heard("trains",
               {{"ashby to farrow", "inform(from=ashby, to=farrow)"},
                {"I want to go to farrow from ashby or brindle", "inform(to=farrow, from=ashby|brindle)"},
                {"from ashby to anywhere but farrow", "inform(from=ashby, to!=farrow)"},
                {"ashby", "?"},
                {"any/any/ashby", "?"},
                {"saturday/any/any/ashby", "inform(from=ashby)"},
                {"saturday/any/to ashby", "inform(to=ashby)"},
                {"wifi and buffet", "inform(on board=wifi, on board=buffet)"},
                {"wifi/buffet", "inform(on board=wifi, on board=buffet)"},
                {"wifi/only buffet", "negate(on board=buffet)"},
                {"wifi, buffet or trolley", "inform(on board=wifi|buffet|trolley)"},
                {"no wifi and buffet", "?"},
                {"don't need wifi", "?"}});
}

TEST(Words, SynonymsStandForKnownWords) {
  const Phrasebook book{
      {{"cheap", "fare under 25"}, {"Week-End", "saturday or sunday"}, {"leaving", "from"}}};
  expect_heard("trains",
               {{"a cheap ride leaving farrow", "inform(fare<25, from=farrow) [ride]"},
                {"not cheap", "inform(fare>=25)"},
                {"not at the week end", "inform(day!=saturday, day!=sunday)"}},
               book);
  const Model model(example("trains"), {});
  EXPECT_TRUE(test::refuses<InputError>(
      [&] {
        Conversation(model, {{{"bike", "bike rocks"}}});
      },
      {"bike rocks"}));
}

TEST(Words, AFrontEndsOddOutputIsTakenInItsStride) {
  expect_heard("hotels",
               {{"silence()", "null()"},
                {" ", "null()"},
                {"inform(area=not available)", "null()"},
                {"inform(area=not available, kind=hotel)", "inform(kind=hotel)"},
                {"deny(area=not available, area=park)", "negate(area=park)"},
                {"confirm(phone=123)", "request(phone)"},
                {"deny(kind=hostel)", "inform(kind!=hostel)"},
                {"inform(area=park, area=airport, price<=80)", "inform(area=park|airport, price<=80)"},
                {"inform(area<3)", "?"}});
  const Model model(example("hotels"), {});
  Conversation conversation(model);
  EXPECT_EQ(conversation.hear({}), "null()");
  EXPECT_EQ(
      conversation.hear(std::vector<Utterance>{{"inform(orbit=moon)", 0.4}, {"inform(area=park)", 0.6}}),
      R"x(inform(area="park"))x");
  EXPECT_EQ(conversation.ignored(), std::vector<std::string>{"inform(orbit=moon)"});
}

TEST(Sentences, UseTheTablesSpellingAndTheUsersTemplates) {
  const Model model(example("bicycles"), {});
  const auto reply = [&](const Phrasebook& book, const char* words) {
    Conversation conversation(model, book);
    conversation.hear(std::vector<Utterance>{{words}});
    conversation.say(std::nullopt);
    return conversation.sentence();
  };
  EXPECT_EQ(reply({}, "request(name=\"bramble city (hybrid)\", maker)"),
            "As for Bramble City (hybrid), it has maker Pedlar & Co.");
  EXPECT_EQ(reply({}, "alder city"), "Which do you mean: Alder City (folding) or Alder City (hybrid)?");
  const Phrasebook own{
      .sentences = {{"noun", "bike"}, {"fact.Price", "a price {value}"}, {"below", "short of {value}"}}};
  EXPECT_EQ(reply(own, "under €100"), "Sorry, I have no bike with a price short of €100.");
  for (const auto& [key, text] :
       Cases{{"greeting", "Hi"}, {"request.size", "Size?"}, {"offer", "Try {nam}"}, {"offer", "Try {name"}})
    EXPECT_TRUE(test::refuses<InputError>(
        [&, book = Phrasebook{.sentences = {{key, text}}}] { reply(book, "red"); }, {key}));
}

}  // namespace
}  // namespace acerlab::assistant
