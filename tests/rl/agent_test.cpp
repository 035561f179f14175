// One policy on the host: acting, rating actions, and moving to other spaces.
#include "rl/agent.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "rl/transfer.h"
#include "tests/rl/support.h"

namespace acerlab::test {
namespace {

using Names = std::vector<std::string>;
using rl::PayloadHead;

constexpr std::array kHeads{PayloadHead::kJoint, PayloadHead::kSlots};

rl::Policy random_policy(const Names& cells, const Names& actions, const Names& slots, PayloadHead head,
                         float deviation = 0.7F) {
  rl::Spaces spaces{.cells = cells, .summary_actions = actions, .payload_slots = slots};
  for (const std::string& action : actions)
    spaces.has_payload.push_back(!slots.empty() && action.starts_with("tell"));
  const rl::Architecture architecture{{9, 7}, head};
  const rl::ActorCritic model(Device::cpu(), spaces, architecture);
  return {spaces, architecture,
          model.parameters().initial(Device::cpu(), {cells.size()}, deviation).to_host()};
}

/// The probability and Q of every master action, by a name that no order of actions or slots changes.
/// The cells "x" and "y" are observed, and the action "new" is masked.
std::map<std::set<std::string>, std::vector<double>> ratings(const rl::Policy& policy) {
  const rl::Spaces& spaces = policy.spaces;
  std::vector<kernels::Cell> cells;
  for (int i = 0; i < std::ssize(spaces.cells); ++i) {
    if (spaces.cells[i] == "x" || spaces.cells[i] == "y")
      cells.push_back({i, spaces.cells[i] == "x" ? 1 : 0.4F});
  }
  std::vector<float> mask;
  for (const std::string& action : spaces.summary_actions) mask.push_back(action == "new" ? 0 : 1);
  std::map<std::set<std::string>, std::vector<double>> found;
  for (const auto& [action, probability, q] : rl::Agent(policy).likeliest(cells, mask, 1000)) {
    std::set<std::string> name{spaces.summary_actions[action.summary]};
    for (std::size_t slot = 0; slot < spaces.payload_slots.size(); ++slot) {
      if ((action.payload >> slot & 1U) != 0) name.insert(spaces.payload_slots[slot]);
    }
    found[name] = {probability, q};
  }
  return found;
}

const std::vector<kernels::Cell> kObservation{{0, 1}};

TEST(Agent, RatesActionsAsTheHeadsDefineThem) {
  // With no weights but the biases, the heads' outputs are known.
  rl::Policy policy = random_policy({"x"}, {"ask", "tell", "new"}, {"a", "b"}, PayloadHead::kSlots, 0);
  const rl::ActorCritic model(Device::cpu(), policy.spaces, policy.architecture);
  const float odds = std::log(3.0F);
  const std::vector<std::vector<float>> biases{{0, odds, 9}, {odds, -2 * odds}, {1, 2, 9}, {10, 100}};
  for (std::size_t head = 0; head < biases.size(); ++head)
    std::ranges::copy(biases[head], model.parameters().layers()[2 + head].biases(policy.weights.data()).data);

  const auto found = ratings(policy);
  EXPECT_EQ(found.size(), 5);
  EXPECT_TRUE(near(found.at({"ask"}), {0.25, 1}, 1e-6));
  EXPECT_TRUE(near(found.at({"tell", "a"}), {0.75 * 0.75 * 0.9, 2 + 5 - 50}, 1e-6));
  EXPECT_TRUE(near(found.at({"tell", "b"}), {0.75 * 0.25 * 0.1, 2 - 5 + 50}, 1e-6));
  const rl::Action action = rl::Agent(policy).act(kObservation, std::vector{1.0F, 1.0F, 0.0F});
  EXPECT_EQ(action.summary, 1);
  EXPECT_EQ(action.payload, 1);
}

TEST(Agent, TheLikeliestFewLeadTheWholeList) {
  const std::vector mask{1.0F, 1.0F, 1.0F};
  for (const PayloadHead head : kHeads) {
    const rl::Agent agent(
        random_policy({"x"}, {"tell", "ask", "tell_more"}, {"a", "b", "c", "d", "e", "f"}, head));
    const auto all = agent.likeliest(kObservation, mask, 1000);
    ASSERT_EQ(all.size(), 2 * 64 + 1);
    double total = 0;
    for (const rl::RatedAction& rated : all) total += rated.probability;
    EXPECT_TRUE(near(total, 1, 1e-12));
    const auto few = agent.likeliest(kObservation, mask, 7);
    ASSERT_EQ(few.size(), 7);
    for (std::size_t i = 0; i < few.size(); ++i)
      EXPECT_TRUE(near({few[i].probability, few[i].q}, {all[i].probability, all[i].q}, 0));
  }
}

TEST(Agent, RatesSixtySlots) {
  Names slots;
  while (slots.size() < 60) slots.push_back(std::to_string(slots.size()));
  const rl::Agent agent(random_policy({"x"}, {"tell"}, slots, PayloadHead::kSlots));
  const auto rated = agent.likeliest(kObservation, std::vector{1.0F}, 3);
  ASSERT_EQ(rated.size(), 3);
  EXPECT_EQ(rated[0].action.payload, agent.act(kObservation, std::vector{1.0F}).payload);
  EXPECT_NE(rated[0].action.payload >> 32U, 0);
  EXPECT_EQ(std::popcount(rated[0].action.payload ^ rated[1].action.payload), 1);
}

TEST(Transfer, KeepsWhatIsNamedAlikeInAnyOrder) {
  for (const PayloadHead head : kHeads) {
    const rl::Policy trained = random_policy({"x", "gone", "y"}, {"ask", "tell"}, {"a", "b", "c"}, head);
    const auto after = ratings(rl::transfer(
        trained, random_policy({"y", "z", "w", "x"}, {"tell", "new", "ask"}, {"c", "a", "b"}, head)));
    for (const auto& [name, rating] : ratings(trained)) EXPECT_TRUE(near(after.at(name), rating, 1e-5));
  }
}

TEST(Transfer, ANewSlotStartsUndecidedAndADroppedOneIsAveragedOut) {
  for (const PayloadHead head : kHeads) {
    const rl::Policy trained = random_policy({"x", "y"}, {"ask", "tell"}, {"a", "b"}, head);
    const auto before = ratings(trained);
    const auto wider =
        ratings(rl::transfer(trained, random_policy({"x", "y"}, {"ask", "tell"}, {"n", "b", "a"}, head, 0)));
    const std::vector<double>& told = before.at({"tell", "a"});
    EXPECT_TRUE(near(wider.at({"tell", "a"}), {told[0] / 2, told[1]}, 1e-5));
    EXPECT_TRUE(near(wider.at({"tell", "a", "n"}), {told[0] / 2, told[1]}, 1e-5));
    const auto narrower =
        ratings(rl::transfer(trained, random_policy({"x", "y"}, {"ask", "tell"}, {"a"}, head)));
    EXPECT_TRUE(near(narrower.at({"tell", "a"})[1], (told[1] + before.at({"tell", "a", "b"})[1]) / 2, 1e-5));
  }
}

TEST(Transfer, ExpandsSummaryActionsIntoMasterActions) {
  const rl::Policy summary = random_policy({"x", "y"}, {"ask", "tell"}, {}, PayloadHead::kSlots);
  const rl::Policy fresh = random_policy({"x", "y", "z"}, {"ask", "tell"}, {"a"}, PayloadHead::kJoint);
  const rl::Policy master = rl::transfer(summary, fresh);
  EXPECT_TRUE(near(ratings(master).at({"ask"}), ratings(summary).at({"ask"}), 1e-5));
  // The weights end with the payload's Q head, and the new cell's follow those of the two others.
  const auto layers = rl::ActorCritic(Device::cpu(), fresh.spaces, fresh.architecture).parameters().layers();
  for (const int index : {layers.back().offset, 2 * layers.front().stride()})
    EXPECT_EQ(master.weights[index], fresh.weights[index]);
  EXPECT_TRUE(refuses<InputError>(
      [&] { rl::transfer(master, random_policy({"x"}, {"tell"}, {"a"}, PayloadHead::kSlots)); }, {"joint"}));
}

ACERLAB_BACKEND_SUITE(SavedPolicies);

TEST_P(SavedPolicies, StartATrainerAndItsAverage) {
  const Corridor corridor;
  rl::Trainer first(device(), corridor, small_settings(), {learner_settings(0), learner_settings(1)}, 1);
  const std::vector<rl::Policy> policies = first.policies();
  rl::Trainer second(device(), corridor, small_settings(), {learner_settings(2), learner_settings(3)}, 1);
  second.start_from([&](int learner) -> const rl::Policy& { return policies[1 - learner]; });
  // A learner that has not trained is its weights and their copy.
  for (const int learner : {0, 1}) {
    EXPECT_EQ(second.policies()[learner].weights, policies[1 - learner].weights);
    const ArrayFile actual = second.checkpoint(learner);
    const ArrayFile expected = first.checkpoint(1 - learner);
    EXPECT_EQ(actual.get("average", actual.sizes("average")),
              expected.get("average", expected.sizes("average")));
  }
}

TEST_P(SavedPolicies, ShowACallbackEveryScoredEpisode) {
  constexpr int kEpisodes = 259;  // two rounds, the second not full
  const Corridor corridor;
  const auto policies =
      rl::Trainer(Device::cpu(), corridor, small_settings(), {learner_settings(0), learner_settings(1)}, 1)
          .policies();
  std::vector<int> episodes(2);
  std::vector<double> turns(2);
  const auto scores = rl::evaluate(device(), corridor, policies, {3, 4}, kEpisodes,
                                   [&](int learner, int episode, std::span<const rl::Action> actions) {
                                     EXPECT_EQ(episode, episodes[learner]++);
                                     turns[learner] += static_cast<double>(actions.size()) / kEpisodes;
                                   });
  EXPECT_EQ(episodes, std::vector(2, kEpisodes));
  EXPECT_TRUE(near(turns, {scores[0].turns.mean, scores[1].turns.mean}, 1e-5));
}

}  // namespace
}  // namespace acerlab::test
