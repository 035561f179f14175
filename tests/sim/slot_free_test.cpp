// The slot-free belief and its actions, and dialogues as examples to imitate.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>

#include "assistant/language/conversation.h"
#include "assistant/language/examples.h"
#include "sim/domains/restaurants.h"
#include "sim/model/model.h"
#include "tests/sim/support.h"

namespace acerlab::sim {
namespace {

using Named = std::map<std::string, float>;

rl::Action named(const Model& model, const std::string& name) {
  const std::vector<std::string>& names = model.spaces().summary_actions;
  return {static_cast<int>(std::ranges::find(names, name) - names.begin()), 0};
}

TEST(SlotFreeBelief, ShowsTheTopGoalsAndPicksTheDoubtfulSlot) {
  const Model model(restaurants(), {.master_actions = false, .belief = BeliefKind::kEnriched});
  ASSERT_EQ(model.spaces().cells.size(), 3 + 6 + 14 + 14);
  ASSERT_EQ(model.spaces().summary_actions.size(), 9);
  Conversation talk(model);
  const auto hear = [&](const std::vector<Utterance>& list) {
    talk.hear(list);
    Named cells;
    for (const auto [index, value] : talk.observation()) cells[model.spaces().cells.at(index)] = value;
    return cells;
  };
  const auto say = [&](const std::string& action) {
    talk.say(named(model, action));
    return model.vocabulary().text(talk.said());
  };

  EXPECT_EQ(hear({{"hello()"}}),
            (Named{{"goal#1", 1}, {"status=unstated", 1}, {"heard#1=hello", 1}, {"heard#2=null", 1}}));
  EXPECT_EQ(talk.mask(), (std::vector<float>{1, 0, 0, 0, 0, 0, 0, 0, 0}));
  EXPECT_EQ(say("request"), "request(area)");

  // The area is harbour by 3/4, and the food japanese by 1/2 and thai by 1/4.
  const Named cells =
      hear({{"inform(area=harbour, food=japanese)", 0.5}, {"affirm(area=harbour, food=thai)", 0.25}});
  EXPECT_EQ((std::vector{cells.at("goal#1"), cells.at("goal#2"), cells.at("goal#3")}),
            (std::vector{0.375F, 0.1875F, 0.1875F}));
  EXPECT_TRUE(cells.contains("heard#1=inform") && cells.contains("heard#2=affirm"));
  EXPECT_EQ(say("request"), "request(pricerange)");
  EXPECT_EQ(say("confirm"), R"x(confirm(food="japanese"))x");
  EXPECT_EQ(say("select"), R"x(select(food="japanese", food="thai"))x");

  EXPECT_TRUE(
      hear({{"inform(pricerange=dontcare, area=harbour, food=japanese)"}}).contains("status=settled"));
  EXPECT_TRUE(say("inform").starts_with("inform(name="));
  EXPECT_TRUE(hear({{"request(phone)"}}).contains("status=offered"));
  EXPECT_TRUE(hear({{"inform(food=dontcare, area=dontcare)"}}).contains("status=offered"));
}

TEST(Examples, OfTheHandcraftedPolicyAreAllowedAndMostTurnsGiveOne) {
  for (const BeliefKind kind : {BeliefKind::kFull, BeliefKind::kSlotFree}) {
    const Simulator simulator(restaurants(), {.env = 3, .belief = kind});
    const std::vector<rl::Example> examples = handcrafted_examples(simulator.model(), 0, 500);
    EXPECT_GT(examples.size(), 0.85 * 500 * simulator.score(Baseline::kHandcrafted, 500, 0).turns);
    for (const auto& [cells, mask, action] : examples) {
      ASSERT_EQ(mask.at(action.summary), 1);
      ASSERT_TRUE(action.payload == 0 || simulator.spaces().has_payload[action.summary]);
    }
  }
}

TEST(Examples, OfATranscriptAreWhatItsPolicySawAndDid) {
  const Simulator simulator(restaurants(), {});
  const auto text = [](std::span<const kernels::Cell> cells, int summary) {
    std::string line = std::to_string(summary);
    for (const auto [index, value] : cells) line += fmt::format(" {}:{}", index, value);
    return line;
  };
  int with_payload = 0;
  for (int dialogue = 0; dialogue < 50; ++dialogue) {
    std::vector<std::string> played;
    constexpr std::uint64_t kPayload = 0b1001'0110;
    // Bye, or else the last inform that is allowed, or else a request.
    const Policy policy = [&](std::span<const kernels::Cell> cells, std::span<const float> mask) {
      int summary = 3 * static_cast<int>(played.size() % 3);
      for (const int preferred : {12, 9, 10, 11, 14}) summary = mask[preferred] != 0 ? preferred : summary;
      played.push_back(text(cells, summary));
      return rl::Action{summary, kPayload};
    };
    const Transcript transcript = simulator.play(policy, 0, dialogue);
    std::vector<std::string> found;
    for (const auto& [cells, mask, action] : transcript_examples(simulator.model(), transcript.exchanges)) {
      found.push_back(text(cells, action.summary));
      EXPECT_TRUE(action.payload == 0 || action.payload == kPayload);
      with_payload += action.payload != 0 ? 1 : 0;
    }
    ASSERT_EQ(found, played) << transcript.text();
  }
  EXPECT_GT(with_payload, 50);
}

}  // namespace
}  // namespace acerlab::sim
