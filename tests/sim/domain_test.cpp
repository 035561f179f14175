// Loading domains: the built-in one, files as people save them, and files that are wrong.
#include <fmt/format.h>
#include <sqlite3.h>

#include <filesystem>
#include <fstream>
#include <limits>

#include "assistant/tables/domain_files.h"
#include "sim/domains/restaurants.h"
#include "sim/model/goal_list.h"
#include "sim/simulator.h"
#include "tests/sim/files.h"
#include "tests/sim/support.h"

namespace acerlab::sim {
namespace {

constexpr const char* kRules = R"({
  "type": "inn",
  "requestable": ["name", "pricerange", "stars", "phone"],
  "system_requestable": ["stars", "pricerange"],
  "informable": {"pricerange": ["cheap", "dear"], "name": ["swan", "crown", "bell"], "stars": ["2", "3"]}
})";

constexpr const char* kTable = R"(
  CREATE TABLE Inns (id, name, pricerange, stars, phone);
  INSERT INTO Inns VALUES (1, 'swan', 'cheap', '2', '007'), (2, 'crown', 'cheap', '3', 'not available'),
                          (3, 'bell', 'dear', '3', '009');)";

class DomainFiles : public InScratchFolder {
 protected:
  /// Gives the path of the rules.
  std::string write(const std::string& rules, const std::string& table,
                    const std::string& name = "Inns") const {
    std::ofstream(path(name + "-rules.json")) << rules;
    std::filesystem::remove(path(name + "-dbase.db"));
    sqlite3* database = nullptr;
    sqlite3_open(path(name + "-dbase.db").c_str(), &database);
    const std::string sql = "PRAGMA synchronous = OFF;" + table;
    EXPECT_EQ(sqlite3_exec(database, sql.c_str(), nullptr, nullptr, nullptr), SQLITE_OK)
        << sqlite3_errmsg(database);
    sqlite3_close(database);
    return path(name + "-rules.json");
  }
};

TEST_F(DomainFiles, ACleanPairLoadsAndPlays) {
  const Domain domain = load_domain(write(kRules, kTable));
  EXPECT_EQ(domain.name, "Inns");
  EXPECT_EQ(domain.noun, "inn");
  EXPECT_EQ(domain.rows,
            (std::vector<Words>{
                {"swan", "cheap", "2", "007"}, {"crown", "cheap", "3", ""}, {"bell", "dear", "3", "009"}}));
  const Simulator simulator(domain, {});
  EXPECT_EQ(simulator.spaces().cells.front(), "goal.pricerange=cheap");
  EXPECT_EQ(simulator.spaces().payload_slots, (Words{"pricerange", "stars", "phone"}));
  EXPECT_GT(simulator.score(Baseline::kHandcrafted, 200, 0).success, 0.9);
}

TEST_F(DomainFiles, GoalsFollowPyDialsRuleWheneverItGivesOne) {
  const auto goals = [&](const std::string& rows, const std::set<Heuristic>& skipped) {
    const std::string table =
        std::string(kTable) +
        "INSERT INTO Inns SELECT Inns.* FROM Inns, (VALUES (1), (2), (3), (4), (5)) WHERE " + rows;
    return Simulator(load_domain(write(kRules, table), {.disabled_heuristics = skipped}), {}).goals().widened;
  };
  EXPECT_FALSE(goals("id > 1; INSERT INTO Inns SELECT * FROM Inns WHERE id = 1", {}));
  EXPECT_TRUE(goals("id > 1; INSERT INTO Inns SELECT * FROM Inns WHERE id = 1", {Heuristic::kExactGoals}));
  EXPECT_TRUE(goals("id > 0", {}));
}

TEST_F(DomainFiles, UntidyFilesReadLikeCleanOnes) {
  const Domain clean = load_domain(write(kRules, kTable));
  std::string rules = "\xEF\xBB\xBF" + replaced(kRules, "\n", "\r\n");
  rules = replaced(replaced(replaced(rules, "\"cheap\"", "\" Cheap\""), "\"2\"", "2"),
                   "\"stars\":", "\"Stars \":");
  std::string table = replaced(replaced(kTable, "pricerange", "\"PriceRange \""), "Inns", "INNS");
  table = replaced(replaced(replaced(table, "'3'", "3"), "'not available'", "NULL"), "'swan'", "'SWAN\r\n'");
  const Domain untidy = load_domain(write(rules, table));
  EXPECT_EQ(untidy.rows, clean.rows);
  EXPECT_EQ(Simulator(untidy, {}).spaces().cells, Simulator(clean, {}).spaces().cells);
}

TEST_F(DomainFiles, NamesStayTextInSql) {
  const std::string rules = replaced(kRules, "phone", R"(x\" from y; --)");
  const std::string table =
      replaced(replaced(kTable, "phone", R"("x"" from y; --")"), "Inns", R"("o'inn""; --")");
  const Domain domain = load_domain(write(rules, table, "o'inn\"; --"));
  EXPECT_EQ(domain.requestable.back(), "x\" from y; --");
  EXPECT_EQ(domain.rows.at(0).back(), "007");
}

TEST_F(DomainFiles, WrongContentIsRefusedByName) {
  struct Case {
    bool in_rules;
    std::string from, to;
    Words message;
  };
  for (const auto& [in_rules, from, to, message] : std::vector<Case>{
           {true, kRules, "", {"Inns-rules.json", "not JSON"}},
           {true, "\n}", "", {"Inns-rules.json", "not JSON"}},
           {true, "inn", "\xFF", {"Inns-rules.json", "UTF-8"}},
           {true, kRules, "[1]", {"no key \"type\""}},
           {true, "system_requestable", "search", {"no key \"system_requestable\""}},
           {true, R"(["cheap", "dear"])", "\"cheap\"", {"pricerange", "list"}},
           {true, "\"dear\"", "null", {"pricerange", "null"}},
           {true, "\"informable\": {", R"("informable": [], "x": {)", {"informable", "map"}},
           {true, "pricerange", "price range", {"Inns-dbase.db", "\"price range\"", "pricerange"}},
           {true,
            "\"pricerange\":",
            "\"price range\":",
            {"\"price range\"", "pricerange", "not requestable"}},
           {true, "\"pricerange\"]", "\"price range\"]", {"search slot \"price range\"", "pricerange"}},
           {true, "\"pricerange\"]", "\"name\"]", {"\"name\" cannot be a search slot"}},
           {true, R"(["stars", "pricerange"])", "[]", {"no search slots"}},
           {true, R"("name": ["swan", "crown", "bell"],)", "", {"no informable slot is called \"name\""}},
           {true, "\"dear\"", R"("dear", "DEAR")", {"\"dear\"", "twice"}},
           {true, "\"dear\"", R"("dear", " ")", {"pricerange", "blank"}},
           {true, "\"dear\"", R"("dear", "dontcare")", {"pricerange", "dontcare"}},
           {true, "\"phone\"", R"("phone", "Phone")", {"\"phone\"", "twice"}},
           {false, "Inns", "Hotels", {"Inns-dbase.db", "table named \"Inns\""}},
           {false, "'dear'", "'pricey'", {"row 3", "pricerange", "\"pricey\""}},
           {false, "'crown'", "NULL", {"row 2", "no name"}},
           {false, "'009');", "'009'); DELETE FROM Inns;", {"table is empty"}},
           {false, "'009');", "'009'); DELETE FROM Inns WHERE id > 1;", {"no user has a goal"}},
       }) {
    SCOPED_TRACE(fmt::format("{} -> {}", from, to));
    const std::string file =
        in_rules ? write(replaced(kRules, from, to), kTable) : write(kRules, replaced(kTable, from, to));
    expect_refusal([&] { Simulator(load_domain(file), {}); }, message);
  }
}

TEST_F(DomainFiles, MissingAndDamagedFilesAreNamed) {
  const std::string rules = write(kRules, kTable);
  const std::string database = path("Inns-dbase.db");
  const auto load = [&] { load_domain(rules); };
  std::filesystem::resize_file(database, std::filesystem::file_size(database) / 2);
  expect_refusal(load, {database, "intact"});
  std::ofstream(database) << "name,phone\nswan,007\n";
  expect_refusal(load, {database, "not a database"});
  std::filesystem::remove(database);
  expect_refusal(load, {database, "no such file"});
  EXPECT_FALSE(std::filesystem::exists(database));
  std::filesystem::remove(rules);
  expect_refusal(load, {rules, "no such file"});
  std::filesystem::create_directory(rules);
  expect_refusal(load, {rules, "no such file"});
  expect_refusal([] { load_domain("hotels\n"); }, {"hotels", "\"restaurants\"", "X-rules.json"});
}

TEST(Domains, TheBuiltInOneHasTheBenchmarksSizes) {
  const Domain domain = restaurants();
  const rl::Spaces spaces = Simulator(domain, {}).spaces();
  EXPECT_EQ(domain.rows.size(), 110);
  EXPECT_EQ(spaces.cells.size(), 268);
  EXPECT_EQ(spaces.payload_slots.size(), 8);
  EXPECT_EQ(spaces.horizon, 25);
  EXPECT_EQ(fmt::format("{}", fmt::join(spaces.summary_actions, " ")),
            "request_area confirm_area select_area request_food confirm_food select_food request_pricerange "
            "confirm_pricerange select_pricerange inform inform_byname inform_requested inform_alternatives "
            "reqmore bye");
  EXPECT_EQ(fmt::format("{:d}", fmt::join(spaces.has_payload, "")), "000000000111100");

  const rl::Spaces summary = Simulator(domain, {.master_actions = false}).spaces();
  EXPECT_TRUE(summary.payload_slots.empty());
  EXPECT_EQ(summary.has_payload, std::vector<bool>(15));
}

TEST(Domains, SixtyFourSlotsPlayAndOneMoreIsRefused) {
  Domain domain = restaurants();
  const auto add_slot = [&domain] {
    domain.requestable.push_back(fmt::format("slot{}", domain.requestable.size()));
    for (auto& row : domain.rows) row.emplace_back("some");
  };
  while (domain.requestable.size() < kMaxSlots) add_slot();
  const Simulator simulator(domain, {.env = 4});
  EXPECT_GT(simulator.score(Baseline::kHandcrafted, 200, 0).success, 0.9);
  const auto say_all = [](auto /*belief*/, auto /*mask*/) { return rl::Action{9, ~Bits{0}}; };
  EXPECT_NE(simulator.play(say_all, 0).exchanges.at(1).system.find("slot63="), std::string::npos);

  add_slot();
  expect_refusal([&] { Simulator(domain, {}); }, {"65 slots", "at most 64"});
}

TEST(Domains, SettingsOutOfRangeAreRefused) {
  const Domain domain = restaurants();
  for (const int env : {0, 9})
    expect_refusal([&] { Simulator(domain, {.env = env}); }, {"environment", "1 to 8"});
  for (const double rate : {-0.01, 0.51, std::numeric_limits<double>::quiet_NaN()}) {
    expect_refusal([&] { Simulator(domain, {.error_rate = rate}); }, {"error rate", "0 to 0.5"});
  }
  expect_refusal([&] { Simulator(domain, {}).score(Baseline::kRandom, 0, 0); }, {"0 dialogues"});
}

}  // namespace
}  // namespace acerlab::sim
