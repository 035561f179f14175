// Tables as domains: the roles of columns, files as people save them, and what is refused.
#include "assistant/tables/table.h"

#include <fmt/format.h>

#include <fstream>
#include <map>
#include <set>

#include "assistant/tables/domain_files.h"
#include "assistant/tables/quantities.h"
#include "sim/model/model.h"
#include "sim/rules/database.h"
#include "tests/sim/files.h"
#include "tests/support/tables.h"

namespace acerlab::assistant {
namespace {

using test::invented_table;

constexpr const char* kInns =
    "id,inn,town,stars,code,motto\n"
    "7,möwe,åre,2,007,\n"
    "9,weisses ross,київ,3,008,sleep well\n"
    "4,swan,åre,3,009,\n"
    "5,crown,київ,2,010,\n"
    "2,bell,åre,2,011,it's 5 past\n"
    "8,桜,київ,3,012,\n";

class TableFiles : public InScratchFolder {
 protected:
  Table read(const std::string& text, const ColumnChoices& choices = {}) const {
    std::ofstream(path("inns.csv"), std::ios::binary) << text;
    return read_table(path("inns.csv"), choices);
  }

  std::string roles(const std::string& text, const ColumnChoices& choices = {}) const {
    std::string letters;
    for (const ColumnRole& column : read(text, choices).columns)
      letters += "NSA-"[static_cast<int>(column.role)];
    return letters;
  }
};

TEST_F(TableFiles, ColumnsGetTheirRoles) {
  EXPECT_EQ(roles(kInns), "-NSSAA");
  const Domain domain = read(kInns).domain;
  EXPECT_EQ(domain.requestable, (Words{"name", "code", "motto", "stars", "town"}));
  EXPECT_EQ(domain.rows.at(0), (Words{"möwe", "007", "", "2", "åre"}));
  EXPECT_EQ(domain.belief, BeliefKind::kCompact);

  EXPECT_EQ(roles(replaced(kInns, "id,", "floor,")), "ANSSAA");
  EXPECT_EQ(roles(replaced(kInns, "code", "name")), "-ASSNA");
  EXPECT_EQ(roles(",no,name,x,\n5,2,a,p,\n7,1,b,p,\n8,4,c,q,\n9,3,d,q,\n"), "--NS");
  EXPECT_EQ(roles(kInns, {" Code", {"MOTTO", "town"}}), "-ASANS");
  EXPECT_EQ(read(replaced(kInns, "inn", "name"), {"code"}).domain.requestable.at(2), "other name");
  EXPECT_EQ(roles(replaced(kInns, "town", "\"town, or city\""), {{}, {"town_or_city"}}), "-NSAAA");
}

TEST_F(TableFiles, EachOrdinaryFormReadsLikeTheCleanFile) {
  const std::string clean = kInns;
  const auto with = [&](const char* from, const char* to) { return replaced(clean, from, to); };
  const std::string quoted = '"' + replaced(with(",", "\",\""), "\n", "\"\n\"") + '"';
  const Domain expected = read(clean).domain;
  for (const std::string& form : {
           "\xEF\xBB\xBF" + quoted,
           with("\n", "\r\n"),
           with("\n", "\r"),
           with("\n", ",,\n"),
           with("\n", "\n\n,,,,,\n  \n"),
           with(",", ";"),
           with(",", "\t"),
           with(",", "|"),
           with(",", " ,\u00A0 "),
           clean.substr(0, clean.size() - 1),
           "sep=;\nInns, pubs, and bars\n" + with(",", ";"),
           "Inns,,,,,\nExported,2024-05-01\n\n" + clean +
               "Total (5 inns),,,15,,\nMean,,,3.1,,\nSumme:,,,15,,\nGrand total,,,15,,\nSource: us\n",
           with("4,swan", "id,inn,town,stars,code,motto\n4,swan"),
           with("inn,town", "Inn,TOWN"),
           with("weisses ross,київ", "\"Weißes\r\n Roß\",КИЇВ"),
           with("möwe,åre", "MO\u0308WE,A\u030Are."),
           with("it's 5", "It’s ５"),
           with("swan", "\x1Bs\u202Ew\u009Ban\x7F"),
           with("007,", "007,N/A"),
           with("009,", "009,Not available"),
           with(",2,0", ",2.0,0"),
       }) {
    SCOPED_TRACE(form);
    const Domain domain = read(form).domain;
    EXPECT_EQ(domain.rows, expected.rows);
    EXPECT_EQ(domain.requestable, expected.requestable);
    EXPECT_EQ(domain.search_slots, expected.search_slots);
  }
  EXPECT_EQ(read(with("sleep well", "15\" beds")).domain.rows.at(1).at(2), "15\" beds");
  EXPECT_EQ(read("Inns\n\n" + clean + "Source: us\n").skipped_lines, (std::vector{1, 10}));
  for (const char* const name : {"grand hotel", "max's place", "count inn"})
    EXPECT_EQ(read(fmt::format("{},{},,3,013,\n", clean, name)).domain.rows.back().at(0), name);
}

TEST_F(TableFiles, WhatIsAmbiguousOrWrongIsRefusedByItsLine) {
  struct Case {
    std::string from, to;
    Words message;
    ColumnChoices choices;
  };
  for (const auto& each : std::vector<Case>{
           {kInns, "", {"empty"}},
           {kInns, "name,town\n", {"line 1", "no row"}},
           {kInns, "name\nswan\n", {"one column"}},
           {kInns, "a,b;c\nd,e;f\n", {"line 1", "',' and ';'"}},
           {kInns, std::string("\xFF\xFEn\0,\0", 6), {"line 1", "UTF-8"}},
           {kInns, "name,x\na,p\nb,q\n", {"--search-slots"}},
           {kInns, "x,y\na,1\na,q\n", {"--name-column"}},
           {"swan", "caf\xE9", {"line 4", "UTF-8"}},
           {"swan", "\"swan", {"line 4", "quote"}},
           {"swan", "\"the\" swan", {"line 4", "quote"}},
           {"sleep well\n4,swan", "\"sleep\r\nwell\"\r\n\r\n4,swan, the", {"line 6", "row 7; "}},
           {"swan,åre,3,009,", "swan, the,åre,3,009,hi", {"line 4", "6 cells", "row 7", "quotes"}},
           {"swan,åre", "swan", {"line 4", "row 5", "add a ','"}},
           {"swan", "n/a", {"line 4", "no name"}},
           {"swan,åre", "swan,dontcare", {"line 4", "dontcare"}},
           {"code", "Town", {"line 1", "two columns", "town"}},
           {"code", "", {"line 1", "column 5"}},
           {"id,inn,town,stars,code,motto", "1,ship,åre,2,001,hi", {"line 1", "no header"}},
           {"id", "id", {"\"towns\"", "--search-slots", "inn, town"}, {{}, {"towns"}}},
           {"id", "id", {"\"inn\" is the name column"}, {{}, {"inn"}}},
           {"київ", "åre", {"\"town\" has fewer than 2"}, {{}, {"town"}}},
           {",2,0", ",1.250,0", {"line 2", "1.250", "thousands"}},
       }) {
    SCOPED_TRACE(each.to);
    expect_refusal([&] { read(replaced(kInns, each.from, each.to), each.choices); }, each.message);
  }
  expect_refusal([&] { load_domain(path("absent.CSV")); }, {"absent.CSV", "no such file"});
  expect_refusal([] { load_domain("restaurants", {"food"}); }, {"no CSV file"});
}

TEST(Quantities, NumbersAreReadAsPeopleWriteThem) {
  using Texts = std::vector<std::string_view>;
  for (const Texts& texts : std::vector<Texts>{{"-0.5", "1200"},
                                               {"-0,50", "1.200"},
                                               {"-.5", "1,200.00"},
                                               {"-0,5 €", "1 200 €"},
                                               {"-$0.5", "$1,200"},
                                               {"-5e-01", "1.2e+03"}}) {
    EXPECT_EQ(Quantities::read(texts).value_or(Quantities()).numbers, (std::vector{-0.5, 1200.0}))
        << texts[1];
  }
  for (const char* const text :
       {"007", "555 0100", "1 gb", "$1", "2024-05-01", "1.2.3", "about 3", "1e+999", "."}) {
    EXPECT_FALSE(Quantities::read({"1", text})) << text;
  }
}

TEST_F(TableFiles, ANumericColumnIsCutIntoRanges) {
  std::string text = "name,price\n";
  for (int row = 20; row > 0; --row) text += fmt::format("n{},${}\n", row, 10 * row);
  const Domain domain = read(text).domain;
  EXPECT_EQ(domain.informable.at(1).values,
            (Words{"$10 to $40", "$50 to $80", "$90 to $120", "$130 to $160", "$170 to $200"}));
  EXPECT_EQ(domain.rows.at(4), (Words{"n16", "$160"}));
  EXPECT_EQ(domain.counts_as.at("price").at("$160"), Words{"$130 to $160"});
  EXPECT_EQ(read(text, {.search_slots = {"price"}, .disabled_heuristics = {Heuristic::kExactNumbers}})
                .domain.rows.at(4)
                .back(),
            "$130 to $160");
  expect_refusal([&] { read(replaced(text, "price", "phone")); }, {"no column is well filled"});
  expect_refusal(
      [&] {
        read(replaced(text, "$190", "ask"),
             {.search_slots = {"price"}, .disabled_heuristics = {Heuristic::kIrregularCells}});
      },
      {"line 3", "\"ask\"", "no number"});
}

TEST_F(TableFiles, EachLimitIsReachedAndOneMoreIsRefused) {
  const Domain longest = read(invented_table(50'000, {600, 20, 3})).domain;
  EXPECT_GT(
      Simulator(longest, {.env = 3, .users = Users::kPyDial}).score(Baseline::kHandcrafted, 200, 0).success,
      0.8);
  expect_refusal([&] { read(invented_table(50'001, {3})); }, {"over 50,000 rows"});

  const Simulator widest(read(invented_table(400, std::vector(58, 5))).domain, {});
  EXPECT_EQ(widest.spaces().payload_slots.size(), 60);
  EXPECT_GT(widest.score(Baseline::kHandcrafted, 200, 0).success, 0.8);
  EXPECT_LT(widest.goals().slot_sets, widest.goals().all_slot_sets);
  std::set<int> constrained;
  for (const GoalTable& goal : widest.goals().goals) {
    for (const Item item : goal.constraints) constrained.insert(item.slot);
  }
  EXPECT_EQ(constrained.size(), 59);
  expect_refusal([&] { read(invented_table(400, std::vector(59, 5))); }, {"61 columns", "at most 60"});

  const ColumnChoices phone{{}, {"phone"}};
  EXPECT_EQ(read(invented_table(2000, {}), phone).domain.informable.at(1).values.size(), 2000);
  expect_refusal([&] { read(invented_table(2001, {}), phone); }, {"2,001 values", "at most 2,000"});
}

TEST_F(TableFiles, GoalsMatchAsManyRowsAsTheirRuleSays) {
  // The last has more values in a slot than sets of rows.
  for (const auto& [rows, values, widened] : std::vector<std::tuple<int, std::vector<int>, bool>>{
           {100, {5, 4, 3}, false}, {300, {4, 3}, true}, {3000, {150, 10}, false}}) {
    const Model model(
        read(invented_table(rows, values),
             {.disabled_heuristics = {Heuristic::kLists, Heuristic::kNamesakes, Heuristic::kExactNumbers,
                                      Heuristic::kPeople, Heuristic::kIrregularCells}})
            .domain,
        {});
    const Tables& tables = model.tables();
    EXPECT_EQ(model.goal_list().widened, widened);
    for (const GoalTable& goal : model.goal_list().goals) {
      const Query query{goal.constraints.begin(), goal.constraints.end()};
      int matches = 0;
      for (int row = 0; row < rows; ++row) matches += satisfies(tables, row, query) ? 1 : 0;
      ASSERT_TRUE(matches >= 2 && matches <= (widened ? rows - 1 : 3)) << matches;
      ASSERT_EQ(survey(tables, query).count, std::min(matches, Matches::kMany));
    }
    if (widened) {
      EXPECT_EQ(model.goal_list().goals.size(), 5 * 4 - 1);
    }
  }
}

TEST(Confusions, AWordOfALongListIsMisheardAsOneLikeIt) {
  Words words;
  for (int i = 0; i < 1000; ++i) words.push_back(fmt::format("{:03}", i * 7 % 1000));
  const std::vector<Categorical> lotteries = neighbours(words);
  for (std::size_t i = 0; i < words.size(); ++i) {
    ASSERT_EQ(lotteries.at(i).choices.size(), Categorical::kChoices);
    const std::string& likeliest = words.at(lotteries[i].choices[0].value);
    EXPECT_TRUE(likeliest != words[i] && likeliest.starts_with(words[i].substr(0, 2))) << words[i];
  }
}

}  // namespace
}  // namespace acerlab::assistant
