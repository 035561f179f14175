// The simulated people, and the tables that they meet: lists, numbers and rows that share a name.
#include <fmt/core.h>

#include <fstream>
#include <regex>

#include "assistant/tables/domain_files.h"
#include "assistant/tables/table.h"
#include "sim/rules/dialogue.h"
#include "sim/simulator.h"
#include "tests/sim/files.h"
#include "tests/sim/support.h"

namespace acerlab::sim {
namespace {

TEST(People, DoWhatPyDialsUsersNeverDo) {
  const Simulator simulator(example("trains"), {});
  std::map<std::string, int> seen;
  const std::map<std::string, std::regex> habits{
      {"open by naming a row", std::regex(R"(hello\(\)\nuser +request\(name=)")},
      {"are asked which", std::regex(R"(select\(name=.*\nuser +request\(name="[a-z ]+ \()")},
      {"ask about a search slot", std::regex(R"(user +request\((name="[^"]*", )?(day|fare)[,)])")},
      {"ask several things", std::regex(R"(user +request\(.*[a-z]+, [a-z ]+\))")},
      {"change their mind", std::regex(R"(inform\(name=".*\nuser +(negate|inform)\([^n])")},
      {"say nothing, and are asked again", std::regex(R"(user +null\(\)\nsystem +reprompt\(\))")},
      {"say several acts", std::regex(R"(user +reqalts\([a-z ]+=)")},
      {"want what no row has", std::regex(R"(inform\(name=none, [^n])")},
      {"ask for a missing cell", std::regex("not available")}};
  for (int dialogue = 0; dialogue < 200; ++dialogue) {
    const Transcript played = simulator.play(Baseline::kHandcrafted, 0, dialogue);
    EXPECT_TRUE(played.success) << played.text();
    for (const auto& [habit, pattern] : habits)
      seen[habit] += std::regex_search(played.text(), pattern) ? 1 : 0;
  }
  for (const auto& [habit, count] : seen) EXPECT_GE(count, 10) << habit;
}

TEST(People, AQuestionCountsAsAnsweredOnlyIfTheNextActStatesIt) {
  const Simulator simulator(example("hotels"), {.env = 2});
  const auto share = [&](const char* name) {
    const auto& names = simulator.spaces().summary_actions;
    const auto action = static_cast<int>(std::ranges::find(names, name) - names.begin());
    Review review;
    for (int number = 0; number < 600; ++number) {
      Dialogue dialogue(simulator.model().tables(), Rng(0, kernels::Purpose::kEvaluation, number));
      if (dialogue.goal().accepted == kNone) continue;  // they did not open by name
      dialogue.take(simulator.model().tables(), {action, 0});
      review.add(dialogue.result(0));
    }
    EXPECT_GT(review.questions, 50);
    return review.share_answered();
  };
  EXPECT_EQ(share("request_area"), 0);
  EXPECT_EQ(share("inform_byname"), 1);
}

TEST(People, PyDialsUsersAreServedOnSuchTablesToo) {
  for (const char* table : {"trains", "bicycles"}) {
    const Simulator simulator(example(table), {.users = Users::kPyDial});
    EXPECT_GT(simulator.score(Baseline::kHandcrafted, 500, 0).success, 0.95) << table;
  }
}

class TablesAsTheyAre : public InScratchFolder {
 protected:
  /// Its column `extra` has the cells in turn.
  Domain with(const Words& cells, const ColumnChoices& choices = {}) {
    std::ofstream file(path("t.csv"));
    file << "name,kind,extra\n";
    for (std::size_t row = 0; row < 48; ++row)
      file << fmt::format("inn {},{},\"{}\"\n", row, row % 2 == 0 ? "pub" : "bar", cells[row % cells.size()]);
    file.close();
    return load_domain(path("t.csv"), choices);
  }
};

TEST_F(TablesAsTheyAre, ListsAreToldFromTextWithCommas) {
  const auto values = [this](const Words& cells, const ColumnChoices& choices = {}) {
    return with(cells, choices).informable.at(1).values;
  };
  const Words lists{"WiFi, parking", "parking", "pool;wifi", "wifi | n/a", "pool, wifi, and parking"};
  EXPECT_EQ(values(lists), (Words{"parking", "pool", "wifi"}));
  EXPECT_EQ(values(lists, {.labels = {"extra"}}).size(), lists.size());
  EXPECT_EQ(values(lists, {.disabled_heuristics = {Heuristic::kLists}}).size(), lists.size());
  EXPECT_EQ(values({"38,40", "40,42", "1,200"}, {.lists = {"extra"}}), (Words{"1,200", "38", "40", "42"}));
  EXPECT_EQ(values({"portland, or", "portland, me", "salem, or"}).size(), 3);
}

TEST_F(TablesAsTheyAre, EachNamesakeGetsANameOfItsOwn) {
  std::ofstream(path("t.csv")) << "name,area,stars\nMill,north,3\nMill,south,3\nInn,north,3\nInn,north,4\n"
                                  "Bar,south,4\nBar,south,4\nMill (north),south,3\nPub,north,3\n";
  Words names;
  for (const Words& row : load_domain(path("t.csv")).rows) names.push_back(row.front());
  EXPECT_EQ(names, (Words{"mill (north, #1)", "mill (south)", "inn (stars 3)", "inn (stars 4)", "bar (#1)",
                          "bar (#2)", "mill (north)", "pub"}));
}

}  // namespace
}  // namespace acerlab::sim
