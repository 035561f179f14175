// Code as it was written against the first release.
#include <type_traits>

#include "lab/settings/config.h"
#include "rl/actor.h"
#include "rl/algorithm.h"
#include "rl/cohort.h"
#include "rl/host_cohort.h"
#include "rl/host_environment.h"
#include "rl/members.h"
#include "rl/population.h"
#include "sim/conditions.h"
#include "sim/conversation.h"
#include "sim/domain.h"
#include "sim/examples.h"
#include "sim/goal_list.h"
#include "sim/model.h"
#include "sim/notation.h"
#include "sim/pydial_files.h"
#include "sim/quantities.h"
#include "sim/restaurants.h"
#include "sim/sentences.h"
#include "sim/sheet.h"
#include "sim/shuffle.h"
#include "sim/spaces.h"
#include "sim/table.h"
#include "sim/text.h"
#include "sim/vocabulary.h"
#include "sim/words.h"
#include "tests/engine/errors.h"

namespace acerlab::test {
namespace {

static_assert(std::is_same_v<rl::Witness, rl::EpisodeCallback> &&
              std::is_base_of_v<rl::Cohort, rl::Population>);
static_assert(std::is_same_v<rl::World::Sight, rl::StepResult> &&
              std::is_same_v<rl::Casting, rl::EpisodeKeys>);
static_assert(std::is_same_v<rl::Practice, rl::TrainingHooks>);

TEST(FirstRelease, ItsHeadersAndNamesStillTrain) {
  const sim::Simulator simulator(sim::load_domain("restaurants"),
                                 {.master_actions = false, .belief = sim::BeliefKind::kSlotFree});
  const std::unique_ptr<rl::Cohort> cohort =
      rl::host_cohort(simulator, {.algorithm = "gptd"}, rl::Member{.seed = 1});
  cohort->train(2);
  EXPECT_EQ(cohort->episodes(), std::vector{2});
  EXPECT_THROW(rl::require_cpu(true, "gptd"), InputError);
}

TEST(FirstRelease, AnAlgorithmStillNamesItsSettingsAndDefaults) {
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    const lab::Config config = lab::configure({{"algo", algorithm.name}});
    for (const lab::Setting& setting : lab::all_settings()) {
      const bool common = setting.readers().size() == rl::algorithms().size();
      EXPECT_EQ(algorithm.takes(setting.name), setting.applies(config) && !common)
          << algorithm.name << ' ' << setting.name;
    }
    for (const auto& [name, text] : algorithm.defaults) {
      const lab::Setting& setting = lab::setting(name);
      EXPECT_EQ(setting.get(config).text(), lab::Value::parse(text, setting.type).text())
          << algorithm.name << ' ' << name;
    }
  }
}

TEST(FirstRelease, AnAlgorithmThatIsDescribedByNamesCanBeAdded) {
  rl::add_algorithm({.name = "by-names",
                     .engine = rl::algorithm_named("a2c").engine,
                     .reads = rl::network_settings({"discount"}),
                     .defaults = {{"discount", "0.5"}}});
  EXPECT_EQ(lab::configure({{"algo", "by-names"}}).learner_settings().front().acer.discount, 0.5F);
  EXPECT_NO_THROW(lab::configure({{"algo", "by-names"}, {"discount", 0.9}}));
  EXPECT_THROW(lab::configure({{"algo", "by-names"}, {"truncation", 1}}), InputError);
}

}  // namespace
}  // namespace acerlab::test
