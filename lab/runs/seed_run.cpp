#include "lab/runs/seed_run.h"

#include <map>

#include "engine/error.h"
#include "lab/runs/run_folder.h"
#include "rl/algorithm.h"
#include "rl/loss_hash.h"
#include "rl/trainer.h"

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
    if (record->played > config.length())
      throw InputError("{}: it has trained on {}; give at least so many, not {}", path.string(),
                       counted(record->played, config.unit()), config.length());
    if (const std::string change =
            difference(record->settings, fingerprint_with_files(config), Growth::kAllowed);
        !change.empty())
      throw InputError("{}: it was made with {}; put that back", path.string(), change);
  };
  require_same(result, folder.result());
  require_same(checkpoint, folder.checkpoint());
  if (policy && (policy->is_final() || policy->played > config.length()))
    require_same(policy, folder.policy());
}

Curve SeedRun::curve() const {
  Curve longest = result ? result->curve : Curve();
  if (checkpoint && checkpoint->curve.played() > longest.played()) longest = checkpoint->curve;
  longest.seed = config.seed;
  return longest;
}

std::vector<rl::LearnerSettings> learner_settings(const SeedGroup& seeds) {
  std::vector<rl::LearnerSettings> all;
  for (const SeedRun& seed : seeds) all.push_back(seed.config.learner_settings().front());
  return all;
}

void hash_losses(Config& config, const rl::Spaces& spaces, Device device) {
  const rl::Algorithm& algorithm = rl::algorithm_named(config.training.algorithm);
  if (algorithm.is_built_in || algorithm.runs_on_host()) return;
  std::map<std::map<std::string, double>, std::uint64_t> known;
  try {
    for (Config::Seed& seed : config.per_seed) {
      const auto& knobs = seed.learner.knobs;
      if (!known.contains(knobs)) known[knobs] = rl::loss_hash(device, spaces, config.training, knobs);
      seed.loss_hash = known[knobs];
    }
  } catch (const std::exception&) {
    if (config.training.recorded && !algorithm.engine.uses_host) throw;
  }
}

void look_up(SeedGroup& seeds) {
  const Checkpoints settled(seeds);
  for (SeedRun& seed : seeds) seed.look_up();
}

int max_seeds_in_memory(const SeedGroup& seeds, Device device, const rl::Environment& environment) {
  if (seeds.size() == 1) return 1;
  const std::string& algorithm = seeds.front().config.training.algorithm;
  if (rl::algorithm_named(algorithm).runs_on_host()) {
    // These learners allocate memory as they learn, so only a typical size can be checked.
    constexpr std::size_t kTypicalBytes = 4 << 20;
    if (const std::size_t most = device.memory() / kTypicalBytes; seeds.size() > most)
      throw InputError(
          "about {} of {} fit in memory, not {}; give fewer, or train them in a study, which takes a few at "
          "a time",
          counted(most, "seed"), algorithm, seeds.size());
  }
  return rl::capacity_of(device, environment, seeds.front().config.training, learner_settings(seeds).front())
      .learners;
}

std::vector<SeedGroup> split(const SeedGroup& seeds, int most) {
  const auto count = std::ssize(seeds), parts = (count - 1) / most + 1;
  std::vector<SeedGroup> all;
  for (std::ptrdiff_t i = 0; i < parts; ++i)
    all.emplace_back(seeds.begin() + i * count / parts, seeds.begin() + (i + 1) * count / parts);
  return all;
}

std::vector<SeedGroup> unfinished(const SeedGroup& seeds) {
  std::map<int, SeedGroup> by_progress;
  for (const SeedRun& seed : seeds) {
    if (!seed.finished()) by_progress[seed.checkpoint ? seed.played() : -1].push_back(seed);
  }
  std::vector<SeedGroup> all;
  for (auto& [played, population] : by_progress) all.push_back(std::move(population));
  return all;
}

}  // namespace acerlab::lab
