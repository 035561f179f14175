// The per-slot belief, several tables in one simulator, and the shared network on them.
#include <fmt/core.h>

#include <map>

#include "assistant/language/conversation.h"
#include "engine/error.h"
#include "rl/agent.h"
#include "rl/population.h"
#include "sim/domains/random_tables.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

constexpr sim::Settings kPerSlot{.env = 4, .belief = sim::BeliefKind::kPerSlot};
const rl::Architecture kShared{.hidden = {12, 20}, .network = rl::NetworkKind::kShared};

/// The columns are given in the order `order`, under these names for area, food, phone and hours.
sim::Domain cafes(const std::vector<std::string>& names, const std::vector<int>& order) {
  const std::vector<std::vector<std::string>> columns{{"north", "north", "north", "north", "south", "south"},
                                                      {"tea", "tea", "cake", "soup", "tea", "tea"},
                                                      {"1", "2", "3", "4", "5", "6"},
                                                      {"early", "", "late", "late", "early", "late"},
                                                      {"ash", "birch", "cedar", "elm", "fir", "oak"}};
  const std::vector<std::vector<std::string>> values{
      {"north", "south"}, {"tea", "cake", "soup"}, {}, {}, columns[4]};
  sim::Domain domain{.name = "cafes", .noun = "cafe", .rows = std::vector<std::vector<std::string>>(6)};
  for (const int column : order) {
    const std::string& name = domain.requestable.emplace_back(column == 4 ? "name" : names[column]);
    if (!values[column].empty()) domain.informable.push_back({name, values[column]});
    if (column < 2) domain.search_slots.push_back(name);
    for (int row = 0; row < 6; ++row) domain.rows[row].push_back(columns[column][row]);
  }
  return domain;
}

/// A conversation about those, in which `{0}` to `{3}` stand for the slots.
class CafeTalk {
 public:
  explicit CafeTalk(std::vector<std::string> names = {"area", "food", "phone", "hours"},
                    const std::vector<int>& order = {4, 0, 1, 2, 3})
      : names_(std::move(names)), simulator_(cafes(names_, order), kPerSlot), talk_(simulator_.model()) {}

  void hear(std::vector<assistant::Utterance> list) {
    for (assistant::Utterance& utterance : list) utterance.text = named(utterance.text);
    talk_.hear(list);
  }
  void say(const std::string& action, const std::vector<std::string>& slots = {}) {
    std::uint64_t payload = 0;
    for (const std::string& slot : slots) payload |= sim::bit(place(spaces().payload_slots, slot));
    talk_.say({place(spaces().summary_actions, action), payload});
  }
  float cell(const std::string& name) const {
    const std::vector<kernels::Cell> cells = talk_.observation();
    const auto found = std::ranges::find(cells, place(spaces().cells, name), &kernels::Cell::index);
    return found == cells.end() ? 0 : found->value;
  }

  /// Every output of a network with random weights, in an order that does not depend on the table's.
  std::vector<float> outputs() const {
    const rl::ActorCritic model(Device::cpu(), spaces(), kShared);
    const std::vector<kernels::Cell> cells = talk_.observation();
    const int count = static_cast<int>(cells.size());
    const Heads heads =
        model({.x = {Tensor::from_host(Device::cpu(), {count}, cells),
                     Tensor::filled(Device::cpu(), {1}, count), static_cast<int>(spaces().cells.size())},
               .weights = model.initial(Device::cpu(), {7}, 0.5F)})
            .heads;
    std::vector<float> all;
    for (const char* const action :
         {"inform", "inform_requested", "bye", "request_{0}", "request_{1}", "confirm_{0}", "select_{1}"}) {
      for (const Tensor& head : {heads.policy, heads.q})
        all.push_back(head.to_host()[place(spaces().summary_actions, action)]);
    }
    for (const char* const slot : {"{0}", "{1}", "{2}", "{3}"}) {
      for (const Tensor& head : {heads.payload_policy, heads.payload_q})
        all.push_back(head.to_host()[place(spaces().payload_slots, slot)]);
    }
    return all;
  }

  const rl::Spaces& spaces() const { return simulator_.spaces(); }

 private:
  std::string named(const std::string& text) const {
    return fmt::format(fmt::runtime(text), names_[0], names_[1], names_[2], names_[3]);
  }
  int place(const std::vector<std::string>& list, const std::string& name) const {
    const auto found = std::ranges::find(list, named(name));
    EXPECT_NE(found, list.end()) << name;
    return static_cast<int>(found - list.begin());
  }

  std::vector<std::string> names_;
  sim::Simulator simulator_;
  assistant::Conversation talk_;
};

TEST(PerSlot, EachCellMeansWhatItsNameSays) {
  CafeTalk talk;
  const auto expect = [&](const std::map<std::string, float>& cells) {
    for (const auto& [name, value] : cells) EXPECT_TRUE(near(talk.cell(name), value, 1e-6)) << name;
  };
  talk.hear({{"inform(area=north)", 0.7}, {"inform(area=south)", 0.2}});
  expect({{"slot.area.value#1", 0.7},
          {"slot.area.value#2", 0.2},
          {"slot.area.none", 0.1},
          {"slot.area.likeliest", 0.7},
          {"slot.area.accepted_value", 1},
          {"slot.area.splits", 0},
          {"slot.area.variety", 4.0 / 9},
          {"slot.area.values", 0.2},
          {"slot.food.share_unlike_offer", 0.5},
          {"slot.food.searched", 1},
          {"slot.food.accepted", 0},
          {"slot.phone.present", 1},
          {"slot.phone.searched", 0},
          {"matches", 4.0 / 14},
          {"matches.2_to_4_rows", 1},
          {"most_doubt", 0.3},
          {"turns", 0},
          {"open_slots", 0.25},
          {"heard#1=inform", 1}});
  talk.say("inform", {"food"});
  talk.hear({{"request(phone)", 0.6}});
  expect({{"slot.food.told", 1},
          {"slot.food.just_told", 1},
          {"slot.phone.requested", 0.6},
          {"slot.phone.wanted", 1},
          {"slot.phone.relevant", 1},
          {"slot.area.relevant", 1},
          {"slot.food.relevant", 0},
          {"slot.area.missed_by_offer", 0.2},
          {"most_missed", 0.2},
          {"most_requested", 0.6},
          {"has_offered", 1}});
  talk.say("inform_requested", {"phone"});
  talk.hear({{"inform(area=south, food=soup)"}});
  expect({{"slot.food.told", 1},
          {"slot.food.just_told", 0},
          {"slot.phone.requested", 0},
          {"slot.phone.most_requested", 0.6},
          {"slot.food.blocks_matches", 1},
          {"matches.0_rows", 1},
          {"repeated", 0}});
  talk.say("inform");
  talk.hear({{"inform(food=dontcare)"}});
  for (int i = 0; i < 2; ++i) {
    talk.say("request_food");
    talk.hear({{"inform(food=dontcare)"}});
  }
  expect({{"slot.food.just_asked", 1},
          {"slot.food.times_asked", 0.5},
          {"slot.food.dontcare", 1},
          {"slot.food.accepted", 1},
          {"slot.food.accepted_value", 0},
          {"slot.food.splits", 0},
          {"repeated", 1},
          {"repeats", 1.0 / 3}});
}

TEST(PerSlot, ReorderingOrRenamingColumnsPermutesTheOutputsAndChangesNothingElse) {
  const auto outputs = [](CafeTalk&& talk) {
    std::vector<float> all;
    const auto hear = [&](const std::vector<assistant::Utterance>& list) {
      talk.hear(list);
      std::ranges::copy(talk.outputs(), std::back_inserter(all));
    };
    hear({{"inform({0}=north, {1}=tea)", 0.6}, {"inform({1}=cake)", 0.3}});
    talk.say("confirm_{1}");
    hear({{"affirm()", 0.8}});
    talk.say("inform", {"{0}", "{3}"});
    hear({{"request({2})", 0.7}, {"request({3})", 0.2}});
    talk.say("inform_requested", {"{2}"});
    hear({{"inform({0}=south, {1}=soup)"}});
    return all;
  };
  const std::vector<float> expected = outputs(CafeTalk());
  EXPECT_NE(expected[6], expected[8]);  // the two requests
  // Only the sum that centres an inform's Q has another order.
  EXPECT_TRUE(near(outputs(CafeTalk({"area", "food", "phone", "hours"}, {3, 1, 2, 0, 4})), expected, 1e-6));
  EXPECT_TRUE(near(outputs(CafeTalk({"zone", "cuisine", "tel", "open"})), expected, 1e-6));
  EXPECT_TRUE(near(outputs(CafeTalk({"z", "y", "b", "a"}, {2, 4, 1, 3, 0})), expected, 1e-6));
}

TEST(RandomTables, EachIsValidAndDependsOnlyOnItsSeedAndNumber) {
  for (int number = 0; number < 20; ++number) {
    const sim::Domain table = sim::random_table(5, number);
    EXPECT_GT(sim::Simulator(table, {}).score(sim::Baseline::kHandcrafted, 20, 0).success, 0.3);
    EXPECT_EQ(table.rows, sim::random_table(5, number).rows);
    EXPECT_NE(table.rows, sim::random_table(6, number).rows);
    EXPECT_NE(table.rows, sim::random_table(5, number + 1).rows);
  }
}

std::vector<sim::Simulator> two_tables(bool master = true) {
  sim::Settings settings = kPerSlot;
  settings.master_actions = master;
  return {{cafes({"area", "food", "phone", "hours"}, {4, 0, 1, 2, 3}), settings},
          {sim::restaurants(), settings}};
}

TEST(SeveralTables, EachDialogueIsTheOneThatItsTableAloneWouldGive) {
  const std::vector<sim::Simulator> parts = two_tables();
  const sim::Simulator both(parts);
  EXPECT_EQ(both.spaces().nodes.count, 8);
  const auto agent_for = [](const rl::Spaces& spaces) {
    const rl::ActorCritic model(Device::cpu(), spaces, kShared);
    return [agent = rl::Agent({spaces, kShared, model.initial(Device::cpu(), {3}, 0.5F).to_host()})](
               auto belief, auto mask) { return agent.act(belief, mask); };
  };
  for (int dialogue = 0; dialogue < 12; ++dialogue) {
    const sim::Simulator& alone = parts[dialogue % 2];
    EXPECT_EQ(both.play(agent_for(both.spaces()), 1, dialogue).text(),
              alone.play(agent_for(alone.spaces()), 1, dialogue).text());
  }
  EXPECT_THROW(sim::Simulator({parts[0], {sim::restaurants(), {}}}), InputError);
}

ACERLAB_BACKEND_SUITE(SharedTraining)

std::vector<float> trained(Device device, const sim::Simulator& simulator, const rl::Settings& settings) {
  // Every action is random, so a near tie between two logits cannot part two runs.
  const rl::LearnerSettings learner{.acer = {.truncation = 1, .trust_delta = 0}, .exploration = {1, 1}};
  rl::Population population(device, simulator, settings, {learner});
  const std::vector<float> first = population.policies().front().weights;
  population.train(2 * settings.episodes_per_step);
  std::vector<float> change = population.policies().front().weights;
  std::ranges::transform(change, first, change.begin(), std::minus());
  return change;
}

/// As a share of the distance trained. See lab/runs/self_check.cpp.
double apart(const std::vector<float>& actual, const std::vector<float>& expected) {
  double gap = 0, distance = 0;
  for (std::size_t i = 0; i < expected.size(); ++i) {
    gap += std::abs(actual[i] - expected[i]);
    distance += std::abs(expected[i]);
  }
  return gap / distance;
}

TEST_P(SharedTraining, TheFusedUpdateEqualsTheComposedOneWithEachTrustRegion) {
  if (GetParam().is_cuda && !is_main_gpu()) GTEST_SKIP() << "once is enough";
  const sim::Simulator simulator = two_tables().front();
  for (const auto region : {rl::TrustRegion::kParameter, rl::TrustRegion::kState, rl::TrustRegion::kOff}) {
    rl::Settings settings{.architecture = kShared,
                          .weight_deviation = 0.2F,
                          .trust_region = region,
                          .batch_episodes = 2,
                          .replay_episodes = 2};
    const std::vector<float> fused = trained(device(), simulator, settings);
    settings.algorithm = "acer-composed";
    EXPECT_LT(apart(fused, trained(Device::cpu(), simulator, settings)), 1e-3);
  }
}

TEST_P(SharedTraining, OnSeveralTablesAGpuPlaysAndLearnsAsTheCpuDoes) {
  if (!GetParam().is_cuda) GTEST_SKIP() << "only for CUDA";
  for (const auto& [algorithm, master] : {std::pair{"acer", true}, {"dqn", false}}) {
    const sim::Simulator simulator(two_tables(master));
    const rl::Settings settings{.algorithm = algorithm,
                                .architecture = kShared,
                                .weight_deviation = 0.5F,
                                .batch_episodes = 2,
                                .replay_episodes = 2};
    if (is_main_gpu()) {
      EXPECT_LT(apart(trained(device(), simulator, settings), trained(Device::cpu(), simulator, settings)),
                1e-3);
    }
    const auto test = [&](Device where) {
      return rl::Population(where, simulator, settings, {{}}).evaluate(4).front();
    };
    EXPECT_EQ(test(device()).reward.mean, test(Device::cpu()).reward.mean);
    EXPECT_EQ(test(device()).turns.mean, test(Device::cpu()).turns.mean);
  }
}

}  // namespace
}  // namespace acerlab::test
