// What is guessed of a table's cells, rows and names, and how each guess is overruled.
#include <fmt/format.h>

#include <fstream>

#include "assistant/language/notation.h"
#include "assistant/tables/quantities.h"
#include "assistant/tables/table.h"
#include "sim/model/model.h"
#include "tests/sim/files.h"

namespace acerlab::assistant {
namespace {

class Guesses : public InScratchFolder {
 protected:
  Domain read(const std::string& text, const ColumnChoices& choices = {}) const {
    std::ofstream(path("inns.csv"), std::ios::binary) << text;
    return read_table(path("inns.csv"), choices).domain;
  }

  /// Of a search slot in which each of these cells comes three times.
  Words values(const Words& cells, ColumnChoices choices = {}, const std::string& header = "x") {
    std::string text = "name;" + header + '\n';
    for (std::size_t row = 0; row < 3 * cells.size(); ++row)
      text += fmt::format("n{};{}\n", row, cells[row % cells.size()]);
    choices.search_slots = {header};
    const Domain domain = read(text, choices);
    assumed = fmt::to_string(fmt::join(domain.assumptions, "\n"));
    return domain.informable.at(1).values;
  }

  std::string assumed;
};

TEST_F(Guesses, AWordForAMissingValueIsOneUnlessTheColumnShowsACode) {
  for (const char* const word : {"NA", "NaN", "?", "N.A.", "<NA>", "--"}) {
    EXPECT_EQ(values({"yes", "no", word}), (Words{"no", "yes"}));
    EXPECT_EQ(values({"10", "9", word}), (Words{"9", "10"}));
    EXPECT_TRUE(assumed.ends_with("--label-columns x")) << assumed;
  }
  EXPECT_EQ(values({"EU", "SA", "NA", "?"}), (Words{"eu", "na", "sa"}));
  EXPECT_EQ(values({"EMEA", "NA"}), (Words{"emea", "na"}));
  EXPECT_TRUE(assumed.ends_with("--missing-values \"na\"")) << assumed;
  EXPECT_EQ(values({"EU", "SA", "NA"}, {.missing = {"NA"}}), (Words{"eu", "sa"}));
  EXPECT_EQ(values({"yes", "NA"}, {.labels = {"x"}}), (Words{"na", "yes"}));
  EXPECT_EQ(read("name,x\nNan,p\nRose,p\nIvy,q\nMay,q\n").rows.at(0).at(0), "nan");
}

TEST_F(Guesses, VersionsAreLabelsAndFractionsStayAsTyped) {
  EXPECT_EQ(values({"3.1", "3.10", "3.2"}), (Words{"3.1", "3.10", "3.2"}));
  EXPECT_TRUE(assumed.ends_with("--number-columns x")) << assumed;
  EXPECT_EQ(values({"3.1", "3.10", "3.2"}, {.numbers = {"x"}}), (Words{"3.1", "3.2"}));
  EXPECT_EQ(values({"3.10", "3.11"}), (Words{"3.10", "3.11"}));
  EXPECT_EQ(values({"3.1 LTS", "3.10 LTS", "3.45 LTS"}).size(), 3);
  Words buses;
  Words lengths{"3.10"};
  for (int i = 1; i <= 12; ++i) buses.push_back(fmt::format("Bus {}", i));
  for (int i = 1; i <= 40; ++i) lengths.push_back(fmt::format("{}.1", i));
  EXPECT_EQ(values(buses).size(), 12);
  EXPECT_EQ(values(lengths, {}, "year of release").size(), kRanges);
  EXPECT_EQ(values({"2.5", "2.50", "3"}, {}, "firmware"), (Words{"2.5", "2.50", "3"}));
  EXPECT_EQ(values({"2.5", "2.50", "3"}), (Words{"2.5", "3"}));
  EXPECT_TRUE(assumed.ends_with("--label-columns x")) << assumed;
  EXPECT_EQ(values({"2", "1½", "1.5", "¾", "2 ⅓", "5.5"}), (Words{"¾", "1½", "2", "2 ⅓", "5.5"}));
  EXPECT_EQ(values({"10²", "102"}), (Words{"102", "10²"}));
  expect_refusal([&] { values({"a", "b"}, {.numbers = {"x"}}); }, {"--number-columns"});
}

TEST_F(Guesses, AnyCurrencyOrUnitThatAColumnSharesMakesQuantities) {
  for (const char* const form : {"{} m²", "CHF {}", "R$ {}", "US${}", "₹{}", "₺{}", "Rs. {}", "EUR{}",
                                 "{} l/100km", "approx. {} kg"}) {
    Words cells;
    for (int number = 41; number <= 100; ++number) cells.push_back(fmt::format(fmt::runtime(form), number));
    EXPECT_EQ(values(cells).size(), kRanges) << form;
  }
  EXPECT_EQ(values({"45m2", "45 m²", "9 m²"}), (Words{"9m2", "45m2"}));
  EXPECT_EQ(values({"₹1,20,000", "₹900"}), (Words{"₹900", "₹120000"}));
  for (const char* const label : {"a1", "a-1", "10:00", "1/2"})
    EXPECT_FALSE(Quantities::read({label})) << label;
}

TEST_F(Guesses, NotesAndTotalsAreSkippedAndEntitiesKept) {
  const std::string inns = "name,town,beds\nswan,bath,6\nbell,bath,10\ncrown,york,10\nship,york,10\n";
  for (const char* const rows : {"Total,-,36", "Source:,city survey,", "Source,city survey,", "Total,all,36",
                                 "Total beds,,36", "All inns,,36", "Avg,,9", "* in 2020,see web,",
                                 "Min,,6\nMax,,10", "Mean,,9\nMax,,10", "Max:,,10", "Checked by:,NA,me"}) {
    const Domain domain = read(inns + rows);
    EXPECT_EQ(domain.rows.size(), 4) << rows;
    EXPECT_NE(domain.assumptions.at(0).find("--keep-lines 6"), std::string::npos);
  }
  for (const char* const rows :
       {"Max,,10", "Max,,10\nTotal,,46", "Total,york,8", "Total Fitness,,8", "Source,york,8"})
    EXPECT_EQ(read(inns + rows).rows.size(), 5) << rows;
  EXPECT_EQ(read(replaced(inns, "crown", "Subtotal,,16\ncrown")).rows.size(), 4);
  EXPECT_EQ(read(inns + "Total,,36", {.kept_lines = {6}}).rows.size(), 5);
  EXPECT_EQ(read(inns + "Max,,10", {.skipped_lines = {6}}).rows.size(), 4);
  expect_refusal([&] { read(inns, {.skipped_lines = {9}}); }, {"line 9", "--skip-lines"});
}

TEST_F(Guesses, TheHeaderDecidesWhichColumnIsTheName) {
  const std::string rows = "\n1 high st,swan,x\n2 low rd,swan,x\n3 mill ln,bell,y\n4 the quay,ship,y\n";
  const Domain domain = read("address,Hotel name,town" + rows);
  EXPECT_EQ(domain.rows.at(2).at(0), "bell");
  EXPECT_TRUE(domain.assumptions.at(0).ends_with("--name-column address"));
  EXPECT_EQ(read("address,hotel,town" + rows).rows.at(2).at(0), "bell");
  EXPECT_EQ(read("hotel,owner name,town" + rows).rows.at(0).at(0), "1 high st");
  EXPECT_EQ(read("name,other name,town" + rows, {"town", {"other name"}}).requestable,
            (Words{"name", "other other name", "other name"}));
}

TEST_F(Guesses, AColumnNamedTypeIsAnOrdinaryOne) {
  const Model model(read("name,type\na,item\nb,item\nc,set\nd,set\n"), {});
  const UserAct act =
      say(User::kInform, Item{kTypeSlot, 0}, Item{model.vocabulary().slots().number("type"), 0});
  EXPECT_EQ(model.vocabulary().text(act), R"(inform(_type="item", type="item"))");
  EXPECT_TRUE(parse_user_act(model, model.vocabulary().text(act)) == act);
}

}  // namespace
}  // namespace acerlab::assistant
