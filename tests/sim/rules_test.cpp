// Each part of the rules alone, on a domain small enough to work out by hand.
#include <algorithm>
#include <cmath>
#include <map>
#include <optional>

#include "sim/rules/baselines.h"
#include "sim/rules/error_model.h"
#include "sim/rules/tracker.h"
#include "sim/rules/user.h"
#include "tests/sim/support.h"
#include "tests/support/compare.h"

namespace acerlab::sim {
namespace {

using Words = std::vector<std::string>;

Domain cafes() {
  return {.name = "cafes",
          .noun = "cafe",
          .requestable = {"phone", "name", "area", "food", "price"},
          .informable = {{"food", {"tea", "pie", "jam"}},
                         {"name", {"a", "b", "c", "d", "closed"}},
                         {"area", {"east", "west"}},
                         {"price", {"low", "high"}}},
          .search_slots = {"food", "price", "area"},
          .rows = {{"1", "a", "east", "tea", "low"},
                   {"", "b", "east", "tea", "low"},
                   {"3", "c", "west", "tea", "high"},
                   {"4", "d", "west", "pie", ""}}};
}

class Rules : public ::testing::Test {
 protected:
  Item item(const std::string& text) const { return parse_user_act(model, "inform(" + text + ")").items[0]; }
  template <class Act>
  std::string plain(const Act& act) const {
    std::string text = model.vocabulary().text(act);
    std::erase(text, '"');
    return text;
  }

  const Model model{cafes(), {.env = 3}};
  const Tables& tables = model.tables();
  Rng rng{0, kernels::Purpose::kTraining, 0};
};

TEST_F(Rules, GoalsAreAllThatMatchTwoOrThreeRowsAndEquallyLikely) {
  constexpr int kDraws = 7000;
  std::map<std::string, int> drawn;
  for (int i = 0; i < kDraws; ++i) {
    Goal goal;
    draw_goal(tables, rng, goal);
    EXPECT_EQ(goal.requests & ~bit(item("phone").slot), bit(tables.name));
    std::ranges::sort(goal.constraints, {}, [](Item constraint) { return constraint.slot; });
    UserAct wishes = say(User::kInform);
    for (const Item constraint : goal.constraints) {
      if (constraint.value != kDontcare) wishes.items.push(constraint);
    }
    ++drawn[plain(wishes)];
  }
  Words goals;
  for (const auto& [goal, count] : drawn) {
    goals.push_back(goal);
    EXPECT_NEAR(count, kDraws / 8.0, 110) << goal;  // four standard deviations
  }
  EXPECT_EQ(goals, (Words{"inform(area=east)", "inform(area=east, price=low)", "inform(area=west)",
                          "inform(food=tea)", "inform(food=tea, area=east)",
                          "inform(food=tea, area=east, price=low)", "inform(food=tea, price=low)",
                          "inform(price=low)"}));
}

TEST_F(Rules, AUserReactsByHabitAndIsJudgedByTheGoal) {
  struct Case {
    std::vector<Habit> always;  // and never any other
    Words script;               // the system, the user, the system, ...
    bool met;
  };
  const std::string offer = "inform(food=tea, name=a, area=east)";
  const std::string other = "inform(food=tea, name=b, area=east)";
  const std::string no_more = "inform(name=none, name!=b, food=tea)";
  // The user wants tea in the east, and the phone number; nothing else is on the agenda but `area=east`.
  for (const auto& [always, script, met] : std::vector<Case>{
           {{}, {"hello()", "inform(area=east)", offer, "request(phone)"}, false},
           {{},
            {"hello()", "inform(area=east)", offer, "request(phone)", "inform(name=a, phone=1)", "bye()"},
            true},
           {{kGreet, kMerge}, {"hello()", "hello(area=east)"}, false},
           {{}, {"request(food)", "inform(food=tea)", "request(price)", "inform(price=dontcare)"}, false},
           {{kBareDontcare}, {"select(price=low, price=high)", "inform(=dontcare)"}, false},
           {{}, {"confirm(food=tea)", "affirm()", "confirm(price=low)", "negate(price=dontcare)"}, false},
           {{kAffirmMerge}, {"confirm(food=tea)", "affirm(area=east)"}, false},
           {{}, {"confirm(food=pie)", "inform(food=tea)"}, false},
           {{kFixNegate}, {"confirm(food=dontcare)", "negate(food=tea)"}, false},
           {{kFixDeny}, {"inform(name=c, area=west, phone=3)", "deny(area=west, area=east)"}, false},
           {{kDoubt}, {"inform(food=tea, name=a, phone=1)", "confirm(area=east)"}, true},
           {{kDoubt}, {offer, "request(phone)", other, "confirm(name=a)"}, false},
           {{kReject, kOverrule}, {offer, "reqalts()", offer, "confirm(name=a)"}, false},
           {{kAddName}, {offer, "request(phone, name=a)", "request(food)", "request(name=a, phone)"}, false},
           {{kThank}, {"inform(name=b, phone=not available)", "thankyou()"}, true},
           {{kPending, kToConfirm}, {offer, "confirm(area=east)"}, false},
           // The user cannot know that this venue is in the west, but the judge does.
           {{kAck}, {"inform(name=c, phone=3)", "ack()"}, false},
           // A new venue voids the answers so far; details of another than the accepted one are an error.
           {{kAck}, {"inform(name=a, phone=1)", "ack()", other, "ack()"}, false},
           {{}, {offer, "request(phone)", "inform(name=c, phone=3)", "inform(name=a)"}, false},
           {{kReject},
            {offer, "reqalts()", "inform(name=a, phone=1)", "reqalts()", other, "request(phone)"},
            false},
           {{kRelax}, {"inform(name=none, food=tea)", "reqalts(food=dontcare)"}, false},
           {{kChange, kAnnounce}, {"inform(name=a, area=east)", "reqalts(area=west)"}, false},
           {{}, {no_more, "request(name=b, phone)", "inform(name=b, phone=not available)", "bye()"}, true},
           {{kMoreAffirm},
            {"reqmore()", "affirm(area=east)", "reqmore()", "inform(type=cafe, food=tea, area=east)"},
            false},
           {{kNoMore}, {"inform(name=a, phone=1)", "inform(area=east)", "reqmore()", "negate()"}, true},
       }) {
    SCOPED_TRACE(script.front() + " " + script.back());
    std::vector<Range> habits(kHabits);
    for (const Habit habit : always) habits[habit] = {1, 1};
    Tables fixed = tables;
    fixed.habits = habits.data();

    UserState user{.patience = 4, .initial_patience = 4};
    while (!user.traits.full()) user.traits.push(0);
    user.goal.constrain(item("food=tea"));
    user.goal.constrain(item("area=east"));
    user.goal.requests = bit(tables.name) | bit(item("phone").slot);
    user.agenda.push(parse_user_act(model, "inform(area=east)"));
    for (std::size_t i = 0; i < script.size(); i += 2) {
      EXPECT_EQ(plain(Reaction(fixed, rng, user, parse_system_act(model, script[i])).reply(false)),
                script[i + 1]);
    }
    EXPECT_EQ(is_met(tables, user.goal), met);
  }
}

TEST_F(Rules, AFullAgendaKeepsItsNewestActsAndItsBye) {
  Agenda agenda;
  for (int value = 0; value < 100; ++value) agenda.push(say(User::kInform, Item{0, value}));
  for (int value = 99; !agenda.only_bye(); --value) EXPECT_EQ(agenda.pop().value_of(0), value);
  EXPECT_EQ(agenda.pop().type, User::kBye);
}

TEST_F(Rules, TheChannelErrsAtItsRateAndNeverInventsAByeOrADuplicate) {
  constexpr int kDraws = 4000;
  for (const double rate : {0.0, 0.15, 0.5}) {
    const Model noisy(cafes(), {.env = 3, .error_rate = rate});
    int wrong = 0;
    for (int i = 0; i < kDraws; ++i) {
      const UserAct meant = parse_user_act(model, i % 2 == 0 ? "ack()" : "request(name=a, phone)");
      const NBest heard = hear(noisy.tables(), meant, rng);
      wrong += heard[0].act != meant ? 1 : 0;
      double total = 0;
      for (const auto& [act, confidence] : heard) {
        ASSERT_NE(act.type, User::kBye);
        ASSERT_EQ(std::ranges::count(heard, act, &Hypothesis::act), 1);
        total += confidence;
      }
      ASSERT_NEAR(total, 1, 1e-6);
    }
    EXPECT_NEAR(wrong, rate * kDraws, 4 * std::sqrt(kDraws * rate * (1 - rate)));
  }
}

TEST(Confusions, NeighboursAreTheNearestInSpelling) {
  const Categorical of_tea = neighbours({"tea", "pea", "teal.", "coffee pot"}).front();
  int i = 0;
  // Distances 1, 2 and 9 have the shares 18/29, 9/29 and 2/29.
  for (const double up_to : {18 / 29.0 + 0.15, 27 / 29.0 + 0.3, 1.45}) {
    EXPECT_NEAR(of_tea.choices[i].up_to, up_to / 1.45, 1e-6);
    EXPECT_EQ(of_tea.choices[i].value, i + 1);
    ++i;
  }
}

class Tracking : public Rules {
 protected:
  Tracking() { start_tracking(tables, belief); }

  void exchange(const std::string& said, const std::vector<std::pair<std::string, float>>& entries) {
    NBest heard;
    for (const auto& [act, confidence] : entries) heard.push({parse_user_act(model, act), confidence});
    track(tables, parse_system_act(model, said), heard, belief);
  }

  std::vector<float> cells(const Words& names) const {
    const Words& all = model.spaces().cells;
    std::vector<float> values;
    for (const auto& name : names)
      values.push_back(dense_belief(model, belief).at(std::ranges::find(all, name) - all.begin()));
    return values;
  }

  /// The allowed actions, other than the requests.
  Words allowed() const {
    Words names;
    for_each_action(tables, belief, [&](int index, bool is_allowed) {
      if (is_allowed && summary_action(tables, index).move != Move::kRequest) {
        names.push_back(model.spaces().summary_actions[index]);
      }
    });
    return names;
  }

  std::string act(Move move, std::optional<Bits> payload = {}) {
    SystemAct said;
    Composer(tables, belief, rng, said).take({move, item("food").slot}, payload ? &*payload : nullptr);
    return plain(said);
  }

  std::string handcrafted() {
    SystemAct said;
    Composer system(tables, belief, rng, said);
    act_handcrafted(tables, belief, system);
    return plain(said);
  }

  Belief belief;
};

TEST_F(Tracking, NewEvidenceTakesItsShareOfTheBelief) {
  exchange("hello()", {{"inform(food=tea)", 0.5F}, {"inform(food=pie)", 0.4F}, {"hello()", 0.1F}});
  const Words food{"goal.food=tea", "goal.food=pie", "goal.food=NONE"};
  EXPECT_TRUE(test::near(cells(food), {0.5, 0.4, 0.1}, 1e-6));
  EXPECT_TRUE(test::near(cells({"method.none", "method.byconstraints", "discourse.hello"}),
                         {1 / 1.9, 0.9 / 1.9, 0.1}, 1e-6));
  EXPECT_TRUE(
      test::near(cells({"query1.2_to_4_rows", "query1.discriminable", "query5.1_row"}), {1, 1, 0}, 0));
  EXPECT_EQ(allowed(), (Words{"confirm_food", "select_food"}));
  EXPECT_EQ(handcrafted(), "select(food=tea, food=pie)");

  exchange("confirm(food=tea)", {{"affirm()", 0.5F}, {"negate()", 0.5F}});
  EXPECT_TRUE(test::near(cells(food), {0.75, 0.2, 0.05}, 1e-6));
  EXPECT_EQ(handcrafted(), "confirm(food=tea)");

  exchange("request(area)", {{"inform(=dontcare)", 0.9F}, {"deny(food=tea, food=jam)", 0.1F}});
  EXPECT_TRUE(
      test::near(cells({"goal.area=dontcare", "goal.food=jam", "goal.food=tea"}), {0.9, 0.1, 0.675}, 1e-6));
}

TEST_F(Tracking, ActsAndMasksFollowASearch) {
  exchange("hello()", {{"inform(food=tea)", 1}});
  EXPECT_EQ(handcrafted(), "request(area)");
  exchange("request(area)", {{"inform(area=east)", 1}});
  EXPECT_EQ(allowed(), (Words{"confirm_area", "confirm_food", "inform"}));
  EXPECT_EQ(act(Move::kInform), "inform(food=tea, name=a, area=east)");
  EXPECT_EQ(act(Move::kInform, 0), "inform(name=a)");
  EXPECT_EQ(act(Move::kInform, 0b1001), "inform(name=a, price=low, phone=1)");

  exchange(act(Move::kInform), {{"reqalts()", 1}});
  EXPECT_EQ(allowed(), (Words{"confirm_area", "confirm_food", "inform_alternatives", "reqmore"}));
  exchange(handcrafted(), {{"request(phone)", 1}});
  EXPECT_TRUE(test::near(cells({"requested.phone", "last_act.offer"}), {1, 1}, 0));
  EXPECT_EQ(act(Move::kInform), "inform(food=tea, name=b, area=east)");
  EXPECT_EQ(handcrafted(), "inform(name=b, phone=not available)");
  EXPECT_EQ(act(Move::kInformByname), act(Move::kInformRequested));
  EXPECT_EQ(act(Move::kInformAlternatives, 0b1111),
            "inform(name=none, name!=a, name!=b, food=tea, area=east)");

  belief.alternatives_asked = false;
  exchange(handcrafted(), {{"request(name=closed, area)", 1}});
  EXPECT_TRUE(test::near(cells({"requested.phone", "requested.area"}), {0, 1}, 0));
  EXPECT_EQ(allowed(), (Words{"confirm_area", "confirm_food", "inform_byname", "reqmore"}));
  EXPECT_EQ(act(Move::kInformByname), "inform(name=none, name=closed)");
  EXPECT_EQ(act(Move::kInformRequested), "inform(name=b, area=east)");

  exchange(act(Move::kInformByname), {{"inform(food=jam, price=dontcare)", 1}});
  EXPECT_TRUE(test::near(cells({"last_act.name_none", "query1.0_rows"}), {1, 1}, 0));
  EXPECT_EQ(act(Move::kInform, 0b1111), "inform(name=none, food=jam, area=east)");
}

TEST_F(Tracking, PastItsLimitTheTrackerForgetsTheFaintestValue) {
  Tables small = tables;
  small.max_goal_cells = tables.informable + 2;
  NBest heard;
  heard.push({parse_user_act(model, "inform(food=tea)"), 0.6F});
  heard.push({parse_user_act(model, "inform(food=pie)"), 0.1F});
  heard.push({parse_user_act(model, "inform(area=west)"), 0.3F});
  track(small, parse_system_act(model, "hello()"), heard, belief);
  EXPECT_TRUE(test::near(cells({"goal.food=tea", "goal.food=pie", "goal.food=NONE", "goal.area=west"}),
                         {0.6, 0, 0.4, 0.3}, 1e-6));
}

}  // namespace
}  // namespace acerlab::sim
