// The compact belief and the slot cost.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "assistant/language/conversation.h"
#include "sim/domains/restaurants.h"
#include "sim/model/model.h"
#include "sim/rules/dialogue.h"
#include "sim/rules/observation.h"

namespace acerlab::sim {
namespace {

using Named = std::map<std::string, float>;

Named observed(const Model& model, const Belief& belief) {
  std::vector<kernels::Cell> cells(model.spaces().cells.size());
  cells.resize(observe(model.tables(), belief, cells.data()));
  EXPECT_LE(cells.size(), model.spaces().max_cells);
  Named named;
  for (const auto [index, value] : cells) named[model.spaces().cells.at(index)] = value;
  return named;
}

/// The values of each slot make way for their three largest probabilities.
Named compacted(const Named& full) {
  Named compact;
  std::map<std::string, std::vector<float>> by_slot;
  for (const auto& [name, value] : full) {
    if (name.starts_with("goal.") && !name.ends_with("=NONE") && !name.ends_with("=dontcare")) {
      by_slot[name.substr(0, name.find('='))].push_back(value);
    } else {
      compact[name] = value;
    }
  }
  for (auto& [slot, values] : by_slot) {
    std::ranges::sort(values, std::greater());
    values.resize(std::min<std::size_t>(values.size(), 3));
    for (int rank = 0; const float value : values) compact[fmt::format("{}#{}", slot, ++rank)] = value;
  }
  return compact;
}

TEST(CompactBelief, IsTheFullOneWithEachSlotsLargestValues) {
  const Domain domain = restaurants();
  const Model full(domain, {.env = 6});
  const Model compact(domain, {.env = 6, .belief = BeliefKind::kCompact});
  int with_third = 0;
  for (int number = 0; number < 50; ++number) {
    Rng choices(0, kernels::Purpose::kBaseline, number);
    Dialogue dialogue(full.tables(), Rng(0, kernels::Purpose::kEvaluation, number));
    for (; !dialogue.over(); dialogue.take(full.tables(), Baseline::kRandom, choices)) {
      const Named actual = observed(compact, dialogue.belief());
      ASSERT_EQ(actual, compacted(observed(full, dialogue.belief())));
      with_third += actual.contains("goal.food#3") ? 1 : 0;
    }
  }
  EXPECT_GT(with_third, 0);
}

TEST(SituatedBelief, IsTheCompactOneAndWhereTheDialogueStands) {
  const Domain domain = restaurants();
  const Model compact(domain, {.env = 6, .belief = BeliefKind::kCompact});
  const Model situated(domain, {.env = 6, .belief = BeliefKind::kSituated});
  using Names = std::vector<std::string>;
  Conversation plain(compact), talk(situated);
  const auto turn = [&](const std::string& action, const std::string& reply) {
    const Names& actions = situated.spaces().summary_actions;
    for (Conversation* each : {&plain, &talk}) {
      if (!action.empty())
        each->say({static_cast<int>(std::ranges::find(actions, action) - actions.begin()), 0});
      each->hear(std::vector<Utterance>{{reply}});
    }
    Named cells;
    for (const auto [index, value] : talk.observation()) cells[situated.spaces().cells.at(index)] = value;
    for (const auto [index, value] : plain.observation()) {
      EXPECT_EQ(cells.at(compact.spaces().cells.at(index)), value);
      cells.erase(compact.spaces().cells.at(index));
    }
    Names added;
    for (const auto& [name, value] : cells) added.push_back(name);
    return fmt::to_string(fmt::join(added, " "));
  };
  EXPECT_EQ(turn("", "hello()"), "heard#1=hello mode=byconstraints said=hello status=unstated");
  EXPECT_EQ(turn("request_food", "inform(food=japanese, area=harbour, pricerange=dontcare)"),
            "asked=food heard#1=inform mode=byconstraints said=request status=settled");
  EXPECT_EQ(turn("inform", "request(phone)"),
            "has_offered heard#1=request mode=byname said=inform status=offered wants_answers");
  EXPECT_EQ(turn("confirm_area", "reqalts()"),
            "asked=area has_offered heard#1=reqalts mode=byalternatives said=confirm status=offered "
            "wants_another wants_answers");
}

TEST(SituatedBelief, NeverOutgrowsItsRoom) {
  const Model model(restaurants(), {.env = 4, .belief = BeliefKind::kSituated});
  std::set<std::string> seen;
  for (int number = 0; number < 500; ++number) {
    Rng choices(0, kernels::Purpose::kBaseline, number);
    Dialogue dialogue(model.tables(), Rng(0, kernels::Purpose::kEvaluation, number));
    for (; !dialogue.over(); dialogue.take(model.tables(), Baseline::kRandom, choices)) {
      for (const auto& [name, value] : observed(model, dialogue.belief())) seen.insert(name);
    }
  }
  for (const char* name : {"said=no_match", "said=no_more", "names_a_venue"})
    EXPECT_TRUE(seen.contains(name)) << name;
}

TEST(SlotCost, FallsOnWhatTheUserNeitherAskedForNorConstrained) {
  constexpr int kInform = 9;
  constexpr float kCost = 0.25F;
  const Model model(restaurants(), {.env = 2, .slot_cost = kCost});
  const Tables& tables = model.tables();
  int after_request = 0;
  for (int number = 0; number < 100; ++number) {
    Dialogue dialogue(tables, Rng(0, kernels::Purpose::kEvaluation, number));
    dialogue.take(tables, {kInform, 0});
    EXPECT_EQ(dialogue.outcome().reward, kTurnReward);

    // Every goal constrains the three search slots, which leaves five.
    const int asked = members(dialogue.user_act().slots() & ~first_bits(tables.informable));
    dialogue.take(tables, {kInform, ~Bits{0}});
    if (dialogue.success() || dialogue.system_act().type != System::kOffer) continue;
    EXPECT_EQ(dialogue.outcome().reward, kTurnReward - kCost * static_cast<float>(5 - asked));
    after_request += asked > 0 ? 1 : 0;
  }
  EXPECT_GT(after_request, 0);
}

}  // namespace
}  // namespace acerlab::sim
