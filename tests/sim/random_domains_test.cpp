// Random actions on random domains with gaps. The sanitizer build checks every index that the rules use.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <random>

#include "sim/domains/namesakes.h"
#include "sim/model/model.h"
#include "sim/rules/error_model.h"
#include "sim/simulator.h"

namespace acerlab::sim {
namespace {

Domain random_domain(std::mt19937& random) {
  const auto below = [&](int count) { return static_cast<int>(random() % count); };
  Domain domain{.name = "random", .noun = "thing", .widens_goals = below(2) == 0};
  domain.rows.resize(3 + below(70));
  const int slots = 2 + below(below(8) == 0 ? 63 : 8);
  const int name = 1 + below(slots - 1);
  for (int column = 0; column < slots; ++column) {
    Informable slot{column == name ? kNameSlot : fmt::format("s{}", column)};
    const int values = column == name ? 2 + below(80) : 1 + below(below(10) == 0 ? 150 : 5);
    for (int value = 0; value < values; ++value) slot.values.push_back(fmt::format("v{}", value));
    const int gaps = column == name ? 0 : below(4);  // in five
    for (auto& row : domain.rows) row.push_back(below(5) < gaps ? "" : slot.values[below(values)]);
    // So that there is a goal.
    if (column != name) domain.rows[0].back() = domain.rows[1].back() = slot.values[0];
    domain.requestable.push_back(slot.slot);
    const bool searched = column == 0 || (column != name && column < 12 && below(2) == 0);
    if (searched) domain.search_slots.push_back(slot.slot);
    for (std::size_t row = 2; searched && values < 6 && column % 3 == 0 && row < domain.rows.size();
         row += 2) {
      const std::vector items{slot.values[below(values)], slot.values[below(values)]};
      domain.counts_as[slot.slot][domain.rows[row].back() = items[0] + ", " + items[1]] = items;
    }
    if (searched || column == name || below(4) == 0) domain.informable.push_back(slot);
  }
  if (below(2) == 0) tell_namesakes_apart(domain);
  return domain;
}

/// Any action that the mask allows, with any payload, once the belief is seen to be sound.
rl::Action any_action(const rl::Spaces& spaces, std::span<const kernels::Cell> belief,
                      std::span<const float> mask, std::mt19937& random) {
  int previous = -1;
  bool sound = std::ssize(belief) <= spaces.max_cells;
  for (const auto [index, value] : belief) {
    sound = sound && std::exchange(previous, index) < index && index < std::ssize(spaces.cells) &&
            value >= 0 && value <= 1.001F;
  }
  EXPECT_TRUE(sound);
  int summary = 0;
  // Goodbye would end most dialogues early.
  do summary = static_cast<int>(random() % mask.size());
  while (mask[summary] == 0 || (spaces.summary_actions[summary] == "bye" && random() % 8 != 0));
  const Bits payload =
      (Bits{random()} << 32U | random()) & first_bits(static_cast<int>(spaces.payload_slots.size()));
  return {summary, spaces.has_payload[summary] ? payload : 0};
}

TEST(RandomDomains, RandomActionsKeepEveryIndexAndBeliefInRange) {
  std::mt19937 random(1);
  int gaps_said = 0;
  for (int trial = 0; trial < 30; ++trial) {
    const Domain domain = random_domain(random);
    for (int env = 1; env <= 6; ++env) {
      SCOPED_TRACE(fmt::format("domain {}, env {}", trial, env));
      const Simulator simulator(domain, {.env = env,
                                         .master_actions = random() % 2 == 0,
                                         .belief = static_cast<BeliefKind>(random() % 6),
                                         .users = static_cast<Users>(random() % 2)});
      const auto policy = [&](auto belief, auto mask) {
        return any_action(simulator.spaces(), belief, mask, random);
      };
      for (int dialogue = 0; dialogue < 40; ++dialogue) {
        const Transcript played = dialogue % 4 == 0 ? simulator.play(Baseline::kHandcrafted, trial, dialogue)
                                                    : simulator.play(policy, trial, dialogue);
        ASSERT_EQ(played.reward, (played.success ? 20 : 0) - played.turns);
        for (const auto& [system, user, heard] : played.exchanges)
          gaps_said += env > 2 && user.find("not available") != std::string::npos ? 1 : 0;
      }
    }
  }
  EXPECT_GT(gaps_said, 10);
}

TEST(RandomDomains, AMissingValueIsMisheardOnlyAsAValueOfItsSlot) {
  std::mt19937 random(2);
  const Model model(random_domain(random), {.env = 6});
  const Tables& tables = model.tables();
  Rng rng(0, kernels::Purpose::kEvaluation, 0);
  for (int draw = 0; draw < 2000; ++draw) {
    for (const Item item :
         confuse(tables, say(User::kDeny, Item{draw % tables.informable, kNotAvailable}), rng).items)
      ASSERT_TRUE(item.value >= kNone || item.value < tables.slot[item.slot].values);
  }
}

#ifdef ACERLAB_CHECKED
TEST(RandomDomains, AWrongIndexIsCaught) {
  std::mt19937 random(3);
  const Model model(random_domain(random), {});
  EXPECT_DEATH(model.tables().cell({0, kNotAvailable}), "the rules asked for entry");
  EXPECT_DEATH(model.tables().value(model.tables().rows, 0), "the rules asked for entry");
}
#endif

}  // namespace
}  // namespace acerlab::sim
