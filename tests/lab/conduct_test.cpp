// The rules of docs/conversations.md, on random tables, whatever the user says and the policy chooses.
#include <fmt/core.h>
#include <gtest/gtest.h>

#include <map>
#include <set>

#include "assistant/language/conversation.h"
#include "lab/runs/saved_policies.h"
#include "rl/agent.h"
#include "sim/domains/random_tables.h"
#include "sim/rules/dialogue.h"

namespace acerlab::test {
namespace {

using sim::Bits;
using sim::System;

/// Says random things to one conversation, and keeps its own account of what the system owes.
class Auditor {
 public:
  using Choose = std::function<rl::Action(const assistant::Conversation&)>;

  Auditor(const sim::Model& model, sim::Rng& rng, std::map<std::string, int>& occasions)
      : model_(model), tables_(model.tables()), rng_(rng), occasions_(occasions), talk_(model) {}

  void call(const Choose& choose) {
    for (int turn = 0; turn < 40 && !talk_.over() && !::testing::Test::HasFailure(); ++turn) {
      speak();
      talk_.hear(list_);
      beliefs_.clear();
      for (const auto& [part, slot, value, belief] : talk_.belief())
        beliefs_[fmt::format("{}{}={}", part, slot, value)] = belief;
      talk_.say(choose(talk_));
      for (const auto& [text, confidence] : list_) log_ += fmt::format("  {} {}\n", text, confidence);
      log_ += talk_.text(talk_.said()) + '\n';
      SCOPED_TRACE(log_);
      check_checks();
      check_no_match();
      check_answers();
      check_offers();
      check_misses_and_byes();
      if (talk_.kind() != "reprompt") before_ = talk_.said();
    }
  }

 private:
  std::string slot_name(int slot) const { return model_.vocabulary().slots().words()[slot]; }
  std::string any_constraint() {
    const int slot = sim::any_member(tables_.searchable, rng_);
    return model_.vocabulary().text(sim::Item{
        slot, rng_.chance(0.2F) ? sim::kDontcare : rng_.below(std::min(tables_.slot[slot].values, 5))});
  }
  std::string any_act() {
    const float draw = rng_.uniform();
    if (draw < 0.3F) return "inform(" + any_constraint() + ")";
    if (draw < 0.5F) return "request(" + slot_name(tables_.stated[rng_.below(tables_.slots - 1)]) + ")";
    if (draw < 0.53F)
      return "inform(" +
             model_.vocabulary().text(sim::Item{tables_.name, tables_.venue(rng_.below(tables_.rows))}) + ")";
    constexpr std::array kBare{"null()",    "null()",   "hello()",  "ack()",      "reqalts()",
                               "reqalts()", "negate()", "affirm()", "thankyou()", "inform(this=dontcare)"};
    return kBare.at(rng_.below(kBare.size()));
  }
  void speak() {
    list_ = {{any_act()}};
    if (rng_.chance(0.3F))
      list_ = {{rng_.chance(0.1F) ? "bye()" : any_act(), 0.55}, {any_act(), 0.12}, {any_act(), 0.03}};
  }
  bool surely(std::string_view start) const { return list_.size() == 1 && list_[0].text.starts_with(start); }
  float belief_in(sim::Item item) {
    const std::string value = item.value == sim::kDontcare ? "dontcare"
                              : sim::is_wish(item.value)
                                  ? talk_.in_words(item)
                                  : model_.vocabulary().values(item.slot).words()[item.value];
    return beliefs_.at("goal" + slot_name(item.slot) + '=' + value);
  }
  bool occurs(const char* occasion, bool does) {
    occasions_[occasion] += does ? 1 : 0;
    return does;
  }
  int venue_of(const sim::SystemAct& act) const {
    return act.type == System::kOffer ? act.value_of(tables_.name) : sim::kNone;
  }

  void check_checks() {
    if (!occurs("check", talk_.kind() == "confirm" || talk_.kind() == "select")) return;
    for (const sim::Item item : talk_.said().items) EXPECT_GE(belief_in(item), 0.1F);
  }

  void check_no_match() {
    const bool is_certain =
        std::ranges::all_of(talk_.constraints(), [&](sim::Item item) { return belief_in(item) >= 0.9F; });
    const bool constrains = surely("inform(") && !surely("inform(name") && !surely("inform(this") &&
                            !asks_which(before_, tables_.name);
    if (occurs("no match", constrains && is_certain && talk_.matches() == 0)) {
      EXPECT_EQ(talk_.kind(), "no_match");
    }
  }

  /// A question is owed an answer while the user only waits, or asks more.
  void check_answers() {
    const bool waits = surely("null") || surely("hello") || surely("ack") || surely("request");
    if (!waits) owed_ = overdue_ = 0;
    const bool has_match = !talk_.constraints().empty() && talk_.matches() > std::ssize(maybe_declined_);
    const bool has_named =
        std::ranges::any_of(beliefs_, [](const auto& one) { return one.first.starts_with("goalname"); });
    for (int slot = 0; slot < tables_.slots; ++slot) {
      if (surely("request(" + slot_name(slot) + ")") && !has_named &&
          (has_match || venue_of(before_) != sim::kNone))
        owed_ |= sim::bit(slot);
    }
    const Bits stated = venue_of(talk_.said()) != sim::kNone ? talk_.said().slots() : 0;
    if (occurs("second turn", overdue_ != 0)) {
      EXPECT_EQ(overdue_ & ~stated, 0U);
    }
    overdue_ = owed_ &= ~stated;
  }

  void check_offers() {
    const int venue = venue_of(talk_.said()), earlier = venue_of(before_);
    if (occurs("refusal", earlier != sim::kNone && (surely("reqalts") || surely("negate")))) {
      declined_.insert(earlier);
      EXPECT_NE(venue, earlier);
    }
    const auto refuses = [](const assistant::Utterance& one) {
      return one.text == "reqalts()" || one.text == "negate()";
    };
    if (std::ranges::any_of(list_, refuses)) maybe_declined_.insert(last_venue_);
    if (occurs("offer after a refusal", talk_.kind() == "offer" && !declined_.empty())) {
      EXPECT_FALSE(declined_.contains(venue));
    }
    if (venue != sim::kNone) last_venue_ = venue;
    if (!occurs("same row", venue != sim::kNone && venue == earlier)) return;
    for (Bits again = talk_.said().slots() & before_.slots() & ~sim::bit(tables_.name); again != 0;)
      EXPECT_GT(beliefs_["requested" + slot_name(sim::pop_lowest(again)) + '='], 0.5F);
  }

  void check_misses_and_byes() {
    misses_ = talk_.kind() == "reprompt" ? misses_ + 1 : 0;
    EXPECT_EQ(talk_.misses(), misses_);
    const bool is_asked = std::ranges::any_of(
        beliefs_, [](const auto& one) { return one.first.starts_with("requested") && one.second > 0.5F; });
    if (occurs("silence", surely("null") && !is_asked)) {
      EXPECT_EQ(talk_.kind(), "reprompt");
    }
    occurs("doubtful bye", list_[0].text == "bye()");
    EXPECT_EQ(talk_.over(), surely("negate") && before_.type == System::kReqmore);
  }

  const sim::Model& model_;
  const sim::Tables& tables_;
  sim::Rng& rng_;
  std::map<std::string, int>& occasions_;
  assistant::Conversation talk_;
  std::vector<assistant::Utterance> list_;
  std::map<std::string, float> beliefs_;
  sim::SystemAct before_{System::kHello};
  std::set<int> declined_, maybe_declined_;
  Bits owed_ = 0, overdue_ = 0;
  int misses_ = 0, last_venue_ = sim::kNone;
  std::string log_;
};

rl::Action random_action(const sim::Model& model, sim::Rng& rng) {
  return {rng.below(sim::summary_actions(model.tables())),
          rng.bits() & sim::first_bits(model.tables().slots - 1)};
}

const sim::Settings kCalls{.env = sim::kFirstRealEnv, .belief = sim::BeliefKind::kPerSlot};

TEST(Conduct, NoRuleIsBrokenInAConversationUnderARandomPolicyOrTheOneThatShips) {
  const lab::SavedPolicy general(lab::RunFolder::general(), {});
  std::map<std::string, int> occasions;
  for (int table = 0; table < 12; ++table) {
    const sim::Model model(sim::random_table(7, table), kCalls);
    rl::Agent agent(general.laid_out(model.spaces()));
    sim::Rng rng(table, rl::Purpose::kBaseline, 0);
    for (int call = 0; call < 8; ++call) {
      Auditor(model, rng, occasions).call([&](const auto& /*talk*/) { return random_action(model, rng); });
      Auditor(model, rng, occasions).call([&](const auto& talk) {
        return agent.act(talk.observation(), talk.mask());
      });
    }
  }
  EXPECT_EQ(occasions.size(), 8);
  for (const auto& [occasion, count] : occasions) EXPECT_GE(count, 20) << occasion;
}

TEST(Conduct, TrainingKeepsTheSameRules) {
  int reprompts = 0, overdue = 0, declined = 0;
  for (int table = 0; table < 6; ++table) {
    const sim::Model model(sim::random_table(7, table), kCalls);
    const sim::Tables& tables = model.tables();
    for (std::uint32_t number = 0; number < 100; ++number) {
      sim::Rng choices(table, rl::Purpose::kBaseline, number);
      for (sim::Dialogue dialogue(tables, {1, rl::Purpose::kTraining, number}); !dialogue.over();) {
        const sim::Belief before = dialogue.belief();
        dialogue.take(tables, random_action(model, choices));
        const sim::SystemAct& act = dialogue.system_act();
        reprompts += act.type == System::kReprompt ? 1 : 0;
        EXPECT_EQ(act.type == System::kBye, before.duties.closing >= 0.8F);
        if (act.type == System::kConfirm) {
          EXPECT_GE(before.leaders(act.items[0].slot).first.belief, 0.1F);
        }
        if (act.type == System::kBye || before.matches.count == 0) continue;
        if (before.duties.has_declined) {
          ++declined;
          EXPECT_NE(act.value_of(tables.name), before.duties.declined.back());
        } else if (before.duties.is_overdue && can_answer(tables, before) && !before.name_is_likely) {
          ++overdue;
          EXPECT_EQ(before.wanted & ~act.slots(), 0U);
        }
      }
    }
  }
  EXPECT_GT(std::min({reprompts, overdue, declined}), 20);
}

}  // namespace
}  // namespace acerlab::test
