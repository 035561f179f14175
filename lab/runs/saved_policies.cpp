#include "lab/runs/saved_policies.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "lab/tasks/dialogues.h"

namespace acerlab::lab {
namespace {

struct Standing {
  bool diverged = false;
  int trained = 0;
};

Standing standing_of(const SeedFolder& folder) {
  const std::optional<TrainingRecord> result = folder.read_result(), policy = folder.policy_record();
  return {result && result->curve.diverged, policy ? policy->played : result ? result->played : 0};
}

std::uint64_t chosen_seed(const RunFolder& run, const Settings& given) {
  if (!given.contains("seed")) return Coverage::of(run).seeds.front();
  const std::vector<std::uint64_t> here = run.seeds();
  const std::uint64_t seed = given.at("seed").number<std::int64_t>(kSeeds);
  if (std::ranges::count(here, seed) == 0)
    given.at("seed").refuse(here.size() == 1
                                ? fmt::format("the run's only one, {}", here.front())
                                : fmt::format("one of the run's, from {} to {}", here.front(), here.back()));
  return seed;
}

float reward_scale_of(const Settings& settings, std::uint64_t seed) {
  const std::vector<rl::LearnerSettings> learners = configure(settings).learner_settings();
  const auto own = std::ranges::find(learners, seed, &rl::LearnerSettings::seed);
  return (own != learners.end() ? *own : learners.front()).acer.reward_scale;
}

}  // namespace

Coverage Coverage::of(const RunFolder& folder) {
  const Config config = configure(folder.settings());
  Coverage coverage{.planned = config.length(), .unit = config.unit()};
  if (folder.is_builtin()) {
    coverage.seeds = folder.seeds();
    coverage.trained = coverage.planned;
    return coverage;
  }
  std::map<std::uint64_t, Standing> standings;
  for (const std::uint64_t seed : folder.seeds()) standings[seed] = standing_of(folder.of_seed(seed));
  coverage.diverged = std::ranges::all_of(standings, [](const auto& entry) { return entry.second.diverged; });
  for (const auto& [seed, own] : standings) {
    if (own.diverged == coverage.diverged) coverage.trained = std::max(coverage.trained, own.trained);
  }
  for (const auto& [seed, own] : standings) {
    // An unreadable policy does not count as lagging, so that loading it later reports the error.
    const bool lags = own.trained < coverage.trained && folder.of_seed(seed).policy_record();
    if (coverage.diverged || (!own.diverged && !lags)) {
      coverage.seeds.push_back(seed);
    } else {
      coverage.left_out.push_back(
          {seed, own.diverged ? "diverged" : "stopped after " + counted(own.trained, coverage.unit)});
    }
  }
  for (const std::uint64_t seed : config.seeds()) {
    if (!standings.contains(seed)) coverage.left_out.push_back({seed, "not begun"});
  }
  return coverage;
}

std::vector<std::string> Coverage::remarks() const {
  std::vector<std::string> all;
  if (diverged) {
    all.emplace_back("Every seed diverged, and these are the last policies from before that.");
  } else if (trained > 0 && trained < planned) {
    all.push_back(fmt::format("The run is unfinished: these are its policies after {} of {}.",
                              fmt::group_digits(trained), counted(planned, unit)));
  }
  std::map<std::string, std::vector<std::uint64_t>> by_reason;
  for (const auto& [seed, reason] : left_out) by_reason[reason].push_back(seed);
  for (const auto& [reason, own] : by_reason)
    all.push_back(
        fmt::format("Left out: seed{} {} ({}).", own.size() > 1 ? "s" : "", fmt::join(own, ", "), reason));
  return all;
}

SavedPolicy::SavedPolicy(const RunFolder& run, const Settings& given)
    : seed(chosen_seed(run, given)),
      path(run.policy(seed, is_on(given, "best"))),
      policy(rl::Policy::read(path)),
      settings(run.settings()),
      domains(saved_domains(settings)),
      reward_scale(reward_scale_of(settings, seed)) {}

}  // namespace acerlab::lab
