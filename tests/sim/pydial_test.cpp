// Against PyDial itself: its domains, the dialogues recorded in it, and the scores that it gives.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <nlohmann/json.hpp>

#include "sim/rules/baselines.h"
#include "sim/rules/error_model.h"
#include "sim/rules/tracker.h"
#include "tests/sim/support.h"
#include "tests/support/compare.h"

namespace acerlab::sim {
namespace {

using Json = nlohmann::json;

class PyDial : public WithPyDial {
 protected:
  static std::vector<Json> dialogues(int env) {
    std::ifstream file(path(fmt::format("traces-env{}-CR.jsonl", env)));
    std::vector<Json> result;
    for (std::string line; std::getline(file, line);) result.push_back(Json::parse(line));
    return result;
  }

  /// Tracks what the system said and heard in each recorded dialogue, and calls `check(model, belief, turn,
  /// handcrafted)` at each of its 3,722 decisions.
  template <class Check>
  static void replay(Check check) {
    int decisions = 0;
    for (const int env : {1, 3}) {
      const Model model(domain("CamRestaurants"), {.env = env, .master_actions = false});
      for (const Json& dialogue : dialogues(env)) {
        Belief belief;
        start_tracking(model.tables(), belief);
        const bool handcrafted = dialogue["policy"] == "handcrafted";
        for (const Json& turn : dialogue["turns"]) {
          if (turn["belief"].is_null()) continue;
          SCOPED_TRACE(fmt::format("env {}, dialogue {}: {} {}", env, dialogue["id"].dump(),
                                   turn["sys"].dump(), turn["nbest"].dump()));
          NBest heard;
          for (const Json& entry : turn["nbest"])
            heard.push({parse_user_act(model, entry[0].get<std::string>()), entry[1]});
          track(model.tables(), parse_system_act(model, turn["sys"].get<std::string>()), heard, belief);
          check(model, belief, turn, handcrafted);
          if (HasFailure()) return;
          if (turn["next_action"] == "inform_alternatives") belief.alternatives_asked = false;
          ++decisions;
        }
      }
    }
    EXPECT_EQ(decisions, 3722);
  }

  static int index_of(const Model& model, const std::string& action) {
    const auto& names = model.spaces().summary_actions;
    return static_cast<int>(std::ranges::find(names, action) - names.begin());
  }
};

TEST_F(PyDial, TheTrackerGivesEveryRecordedBelief) {
  replay([](const Model& model, const Belief& belief, const Json& turn, bool /*handcrafted*/) {
    std::vector<double> expected(268);
    for (const auto& [index, value] : turn["belief"].items()) expected.at(std::stoi(index)) = value;
    EXPECT_TRUE(test::near(dense_belief(model, belief), expected, 1e-6));
  });
}

TEST_F(PyDial, TheMasksAreTheRecordedOnes) {
  const std::vector<std::string> actions =
      Json::parse(std::ifstream(path("belief-layout.json")))["summary_actions"];
  replay([&](const Model& model, const Belief& belief, const Json& turn, bool /*handcrafted*/) {
    // One more entry stands for the actions that are never allowed there and absent here.
    std::vector<float> mask(model.spaces().summary_actions.size() + 1);
    write_mask(model.tables(), belief, mask.data());
    mask[index_of(model, "inform_byname")] += mask[index_of(model, "inform_requested")];
    for (std::size_t i = 0; i < actions.size(); ++i) {
      EXPECT_EQ(mask[index_of(model, actions[i])], turn["mask"][i].get<float>()) << actions[i];
    }
  });
}

TEST_F(PyDial, TheSystemCanSayEveryRecordedAct) {
  replay([](const Model& model, const Belief& belief, const Json& turn, bool handcrafted) {
    if (belief.discourse[kSaysBye] > 0.8F) return;  // the policy was overruled
    const SystemAct expected = parse_system_act(model, turn["next_sys"].get<std::string>());
    // Some acts take a random slot, one of nine, or a random row.
    constexpr int kTries = 2000;
    Rng rng(0, kernels::Purpose::kBaseline, 0);
    SystemAct act;
    for (int tries = 0; tries < kTries; ++tries) {
      act.items.clear();
      Composer system(model.tables(), belief, rng, act);
      handcrafted ? act_handcrafted(model.tables(), belief, system)
                  : system.take(summary_action(model.tables(), index_of(model, turn["next_action"])));
      if (act == expected) return;
    }
    ADD_FAILURE() << model.vocabulary().text(act) << " is not " << turn["next_sys"].dump();
  });
}

TEST_F(PyDial, TheErrorModelHasTheRecordedStatistics) {
  const Model model(domain("CamRestaurants"), {.env = 3});
  // Wrong at the top, absent, the top confidence, the length of the list.
  const auto add = [](std::vector<double>& sums, const UserAct& meant, const NBest& heard) {
    sums[0] += heard[0].act != meant ? 1 : 0;
    sums[1] += std::ranges::count(heard, meant, &Hypothesis::act) == 0 ? 1 : 0;
    sums[2] += heard[0].confidence;
    sums[3] += heard.size();
  };
  constexpr int kTurns = 2080;
  constexpr int kRepeats = 10;
  std::vector<double> recorded(4);
  std::vector<double> simulated(4);
  Rng rng(0, kernels::Purpose::kEvaluation, 0);
  for (const Json& dialogue : dialogues(3)) {
    for (const Json& turn : dialogue["turns"]) {
      const UserAct meant = parse_user_act(model, turn["user"].get<std::string>());
      NBest heard;
      for (const Json& entry : turn["nbest"])
        heard.push({parse_user_act(model, entry[0].get<std::string>()), entry[1]});
      add(recorded, meant, heard);
      for (int i = 0; i < kRepeats; ++i) add(simulated, meant, hear(model.tables(), meant, rng));
    }
  }
  for (double& sum : recorded) sum /= kTurns;
  for (double& sum : simulated) sum /= kTurns * kRepeats;
  // Three standard errors of the recorded means.
  EXPECT_TRUE(test::near(simulated, recorded, {0.024, 0.019, 0.007, 0.09}));
}

TEST_F(PyDial, ItsDomainsLoadAsTheyAre) {
  struct Case {
    const char* name;
    std::size_t rows, cells, actions, payload_slots;
  };
  for (const Case& expected :
       {Case{"CamRestaurants", 110, 268, 15, 8}, Case{"SFRestaurants", 271, 636, 24, 10},
        Case{"Laptops11", 123, 257, 39, 20}}) {
    SCOPED_TRACE(expected.name);
    const Domain loaded = domain(expected.name);
    const Model model(loaded, {});
    EXPECT_EQ(loaded.rows.size(), expected.rows);
    EXPECT_EQ(model.spaces().cells.size(), expected.cells);
    EXPECT_EQ(model.spaces().summary_actions.size(), expected.actions);
    EXPECT_EQ(model.spaces().payload_slots.size(), expected.payload_slots);
  }
  EXPECT_EQ(Model(domain("CamRestaurants"), {}).tables().goals, 56);
}

TEST_F(PyDial, TheBaselinesScoreAsTheyDoThere) {
  struct Row {
    const char* domain;
    int env;
    Baseline baseline;
    // Success and reward: in PyDial over 1,000 dialogues, and in a separate program of the same rules over
    // 2,000.
    std::array<double, 2> pydial, rebuilt;
  };
  constexpr Baseline kHandcrafted = Baseline::kHandcrafted;
  for (const Row& row : {
           Row{"CamRestaurants", 1, kHandcrafted, {100.0, 14.10}, {100.0, 14.10}},
           Row{"CamRestaurants", 3, kHandcrafted, {95.1, 10.48}, {96.1, 10.74}},
           Row{"CamRestaurants", 5, kHandcrafted, {95.7, 9.18}, {95.5, 9.43}},
           Row{"CamRestaurants", 6, kHandcrafted, {91.0, 9.45}, {89.7, 9.39}},
           Row{"SFRestaurants", 1, kHandcrafted, {97.7, 12.22}, {98.2, 12.51}},
           Row{"SFRestaurants", 3, kHandcrafted, {90.2, 8.80}, {91.6, 9.00}},
           Row{"Laptops11", 1, kHandcrafted, {97.0, 11.64}, {97.3, 11.72}},
           Row{"Laptops11", 3, kHandcrafted, {89.7, 8.77}, {89.5, 8.68}},
           Row{"CamRestaurants", 1, Baseline::kRandom, {65.7, -3.84}, {63.3, -4.89}},
           Row{"CamRestaurants", 3, Baseline::kRandom, {46.1, -10.26}, {44.3, -10.73}},
       }) {
    const Score score = Simulator(domain(row.domain), {.env = row.env}).score(row.baseline, 20000, 0);
    const std::string line =
        fmt::format("{:14} env {} {:11} success {:5.1f} reward {:6.2f} turns {:5.2f}", row.domain, row.env,
                    row.baseline == kHandcrafted ? "handcrafted" : "random", 100 * score.success,
                    score.reward, score.turns);
    fmt::print("{}\n", line);
    const std::array ours{100 * score.success, score.reward};
    EXPECT_TRUE(test::near(ours, row.pydial, {3, 1}) || test::near(ours, row.rebuilt, {3, 1})) << line;
  }
}

}  // namespace
}  // namespace acerlab::sim
