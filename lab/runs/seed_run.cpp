#include "lab/runs/seed_run.h"

#include <map>

#include "engine/error.h"
#include "lab/runs/run_folder.h"

namespace acerlab::lab {

void SeedRun::look_up() {
  result = folder.read_result();
  policy = folder.policy_record();
  if (!finished() && exists(folder.checkpoint())) checkpoint = folder.read_checkpoint().first;
}

void SeedRun::require_consistent() const {
  const auto require_same = [this](const std::optional<TrainingRecord>& record,
                                   const std::filesystem::path& path) {
    if (!record) return;
    if (const std::string change =
            difference(record->settings, fingerprint_with_files(config), Growth::kAllowed);
        !change.empty())
      throw InputError("{}: it was made with {}; put that back", path.string(), change);
  };
  require_same(result, folder.result());
  require_same(checkpoint, folder.checkpoint());
  if (policy && (policy->is_final() || policy->played > config.dialogues))
    require_same(policy, folder.policy());
}

Curve SeedRun::curve() const {
  Curve longest = result ? result->curve : Curve();
  if (checkpoint && checkpoint->curve.dialogues() > longest.dialogues()) longest = checkpoint->curve;
  longest.seed = config.seed;
  return longest;
}

std::vector<rl::LearnerSettings> learner_settings(const Population& seeds) {
  std::vector<rl::LearnerSettings> all;
  for (const SeedRun& seed : seeds) all.push_back(seed.config.learner_settings().front());
  return all;
}

void look_up(Population& seeds) {
  const Checkpoints settled(seeds);
  for (SeedRun& seed : seeds) seed.look_up();
}

std::vector<Population> unfinished(const Population& seeds) {
  std::map<int, Population> by_progress;
  for (const SeedRun& seed : seeds) {
    if (!seed.finished()) by_progress[seed.checkpoint ? seed.played() : -1].push_back(seed);
  }
  std::vector<Population> all;
  for (auto& [played, population] : by_progress) all.push_back(std::move(population));
  return all;
}

}  // namespace acerlab::lab
