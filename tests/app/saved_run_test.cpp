// What can be done with a run once it is trained: chat, transcripts, moving it, and starting from it.
#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>
#include <sstream>
#include <vector>

#include "rl/policy.h"
#include "tests/app/program.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

std::vector<json> json_lines(const std::string& text) {
  std::vector<json> objects;
  std::istringstream lines(text);
  for (std::string line; std::getline(lines, line);) objects.push_back(json::parse(line));
  return objects;
}

/// `columns` picks and orders the columns by their initials: name, area, food, phone and website.
std::string table(int rows, const std::string& columns = "nafp", int foods = 4) {
  std::string text;
  for (int row = -1; row < rows; ++row) {
    const std::string number = std::to_string(row);
    const std::map<char, std::pair<std::string, std::string>> cells{
        {'n', {"name", "inn " + number}},
        {'a', {"area", row % 3 == 0 ? "north" : "south"}},
        {'f', {"food", std::string("dish ") + static_cast<char>('b' + row % foods)}},
        {'p', {"phone", "555-" + number}},
        {'w', {"website", "inn" + number + ".example"}}};
    for (const char column : columns)
      text += (row < 0 ? cells.at(column).first : cells.at(column).second) + ',';
    text.back() = '\n';
  }
  return text;
}

TEST_F(Program, ChatAnswersEachLineOfJsonAndOutlivesBadOnes) {
  train("--out run");
  const std::string first =
      R"x([{"act": "inform(food=thai)", "confidence": 0.6}, {"text": "ITALIAN", "confidence": 0.3}])x";
  const std::string second = R"([{"text": "harbour"}])";
  write("in",
        first +
            "\r\n{\n\n{}\n[1]\n[{\"act\": \"inform(fod=x)\"}]\n[{\"act\": \"bye()\", \"score\": 1}]\n\xff\n" +
            second + "\n{\"restart\": true}\n" + first + "\n[{\"text\": \"bye\"}]\n" + first);
  const std::vector<json> replies = json_lines(run("chat run --json --explain <in").out);
  ASSERT_EQ(replies.size(), 13);
  EXPECT_EQ(replies[0]["heard"], R"x(inform(food="thai"))x");
  EXPECT_TRUE(holds(replies[0]["belief"].dump(), R"("probability":0.3,"slot":"food","value":"italian")"));
  EXPECT_GE(replies[0]["actions"][0]["probability"], replies[0]["actions"][4]["probability"]);
  for (int bad = 1; bad < 8; ++bad) EXPECT_TRUE(replies[bad].contains("error")) << replies[bad];
  EXPECT_EQ(replies[9]["act"], "hello()");
  EXPECT_EQ(replies[10], replies[0]);
  EXPECT_EQ(replies[11]["over"], true);
  EXPECT_EQ(replies[12], replies[0]);

  write("in", first + '\n' + second + '\n');
  EXPECT_EQ(json_lines(run("chat run --json --explain <in").out).at(1), replies[8]);
}

TEST_F(Program, ChatAnswersBeforeItsInputEnds) {
  train("--out run");
  // Each side waits for the other, so a reply that stayed in a buffer would never come.
  const Finished talked =
      shell("mkfifo replies; { echo '{\"restart\": true}'; timeout 60 head -n1 replies >got; } | " +
            program() + " chat run --json >replies");
  EXPECT_TRUE(holds(read("got"), "hello()")) << talked.err;
}

TEST_F(Program, ChatTakesWordsAndActs) {
  train("--seeds 2 --out run");
  write("in", "Cheap ITALIAN\nzzz\nrequest(phone)\n/quit\nharbour\n");
  const std::string out = run("chat run --seed 1 --explain <in").out;
  for (const char* words : {"Hello.", R"x(inform(pricerange="cheap", food="italian"))x", "goal food=italian",
                            "error   nothing in \"zzz\"", "requested phone", " Q "}) {
    EXPECT_TRUE(holds(out, words));
  }
  EXPECT_FALSE(holds(out, "heard   inform(area"));
  EXPECT_TRUE(refuses("chat run --seed 2", "from 0 to 1"));
  EXPECT_TRUE(refuses("chat absent", "does not exist"));
}

TEST_F(Program, TranscriptsAndCausesAreThoseOfTheScore) {
  const Finished trained =
      train("--seeds 2 --env 3 --weight-deviation 0.5 --slot-cost 0.25 --out run --json");
  const Finished again = run("eval run --dialogues 8 --json");
  for (const char* field : {"failures", "slots_per_inform"})
    EXPECT_EQ(trained.field(field), again.field(field));

  for (const std::string& command :
       {program() + " eval run --dialogues 300", program() + " eval random --env 3 --dialogues 600",
        program("acerlab-emulated") + " eval run --device cuda --dialogues 4"}) {
    const Finished tested = shell(command + " --json --transcripts t.jsonl");
    const std::vector<json> dialogues = json_lines(read("t.jsonl"));
    json failures = json::parse(tested.field("failures"));
    double reward = 0;
    double informs = 0;
    double slots = 0;
    for (const json& dialogue : dialogues) {
      reward += dialogue["reward"].get<double>() / static_cast<double>(dialogues.size());
      if (dialogue["success"] == false) {
        json& left = failures.at(dialogue["failure"].get<std::string>());
        left = left.get<int>() - 1;
      }
      for (const json& exchange : dialogue["exchanges"]) {
        const std::string act = exchange["system"];
        if (!act.starts_with("inform(name=\"")) continue;
        ++informs;
        slots += static_cast<double>(std::ranges::count(act, '=') - 1);
      }
    }
    EXPECT_TRUE(near(reward, tested.number("reward"), 1e-4)) << command;
    for (const json& left : failures) EXPECT_EQ(left, 0) << command;
    EXPECT_EQ(tested.field("slots_per_inform"), json(slots / informs).dump()) << command;
  }
  EXPECT_TRUE(refuses("eval run --transcripts run/config.toml", "other than transcripts"));
  EXPECT_TRUE(refuses("eval run --transcripts absent/t.jsonl", "cannot write"));
}

TEST_F(Program, ARunNeedsNothingOutsideItsFolder) {
  write("inns.csv", table(24));
  train("--domain inns.csv --out first");
  const std::string flags = "--init-from first --domain inns.csv --seeds 2 ";
  write("inns.csv", table(24, "nafpw"));
  train(flags + "--out whole");
  train(flags + "--out parts --stop-after 4");
  train(flags + "--resume parts --stop-after 6");
  write("inns.csv", table(25, "nafpw"));
  EXPECT_TRUE(refuses("train --resume parts --domain inns.csv", "--domain differs"));

  fs::remove("inns.csv");
  fs::remove_all("first");
  fs::rename("parts", "moved");
  run("train --resume moved");
  run("train --config moved/config.toml --out again");
  EXPECT_TRUE(files("moved") == files("whole"));
  EXPECT_TRUE(files("again") == files("whole"));
  run("eval moved --dialogues 2");
  EXPECT_TRUE(holds(shell("echo website | " + program() + " chat moved").out, "request(website)"));
}

TEST_F(Program, APolicyFitsATableWithOtherRowsButNotOtherColumns) {
  write("inns.csv", table(24));
  train("--domain inns.csv --weight-deviation 0.5 --out run");
  // With a dish a row, food would no longer be guessed to be a search slot.
  for (const std::string& other : {table(40, "nafp", 5), table(24, "pfan"), table(24, "nafp", 20)}) {
    write("other.csv", other);
    run("eval run --domain other.csv --dialogues 2");
  }
  write("in", "[{\"text\": \"north dish b\"}]\n");
  write("other.csv", table(24, "pfan"));
  const auto rated = [this](const std::string& flags) {
    const json best = json::parse(run("chat run --json --explain <in " + flags).out)["actions"][0];
    return std::vector<double>{best["probability"], best["q"]};
  };
  EXPECT_TRUE(near(rated("--domain other.csv"), rated(""), 1e-3));

  write("other.csv", table(24, "nafw"));
  EXPECT_TRUE(refuses("eval run --domain other.csv", "policy lacks the payload slot \"website\""));
  EXPECT_TRUE(refuses("eval run --domain other.csv", "task lacks the payload slot \"phone\""));
}

TEST_F(Program, InitFromTakesThePresetOfTheSameLearner) {
  const std::string start = "train --stop-after 0 ";
  run(start + "--preset tuned --out old");
  run(start + "--init-from old --out same");
  EXPECT_TRUE(holds(read("same/config.toml"), "discount = 0.9\n"));
  run(start + "--init-from old --preset default --out plain");
  for (const char* line : {"discount = 0.99\n", "belief = \"situated\""})
    EXPECT_TRUE(holds(read("plain/config.toml"), line));
}

TEST_F(Program, InitFromTakesTheSavedPolicyAndItsTask) {
  write("inns.csv", table(24));
  train("--domain inns.csv --env 3 --payload-head joint --seeds 2 --out old");
  run("train --init-from old --seed 1 --seeds 2 --stop-after 0 --out new");
  const auto weights = [](const fs::path& seed) {
    return rl::Policy::read(seed / "policy.safetensors").weights;
  };
  EXPECT_EQ(weights("new/seed-1"), weights("old/seed-1"));
  EXPECT_EQ(weights("new/seed-2"), weights("old/seed-0"));
  for (const char* line : {"env = 3", "epsilon_start = 0.3", "hidden = [12, 8]"})
    EXPECT_TRUE(holds(read("new/config.toml"), line));

  write("inns.csv", table(24, "nafw"));
  EXPECT_TRUE(holds(train("--init-from old --domain inns.csv").err,
                    R"(2 payload slots kept; new: payload slot "website"; dropped: payload slot "phone")"));
  EXPECT_TRUE(refuses("train --init-from old --hidden 5", "12,8"));
  EXPECT_TRUE(refuses("train --init-from old --payload-head slots", "joint"));
  EXPECT_TRUE(refuses("train --init-from absent", "no folder"));
  EXPECT_TRUE(refuses("train --init-from old/domain", "no seed-S"));
}

TEST_F(Program, TheGuideToYourOwnDomainRuns) {
  std::istringstream guide(read(project() / "docs/your-own-domain.md"));
  std::string script;
  bool inside = false;
  for (std::string line; std::getline(guide, line);) {
    if (inside && line != "```") script += line + '\n';
    if (line.starts_with("```")) inside = line == "```sh";
  }
  fs::copy(project() / "examples", "examples");
  write("guide.sh", "set -e -o pipefail\nacerlab() { " + program() + " \"$@\"; }\n" + script);
  const Finished followed = shell("bash guide.sh </dev/null");
  ASSERT_EQ(followed.code, 0) << followed.err;
  EXPECT_FALSE(holds(followed.out, "error"));
  for (const char* words : {"How about", "heard   request(departs)", "Goodbye.", "\"over\":false"})
    EXPECT_TRUE(holds(followed.out, words));
  EXPECT_EQ(json_lines(read("dialogues.jsonl")).size(), 1000);
  EXPECT_GE(run("eval runs/trains --domain more-rows.csv --env 1 --json").number("success"), 0.95);
  EXPECT_GE(run("eval runs/trains --domain classes.csv --env 1 --json").number("success"), 0.95);
}

}  // namespace
}  // namespace acerlab::test
