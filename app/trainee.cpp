#include "app/trainee.h"

#include <fmt/core.h>

#include <map>

#include "app/checkpoints.h"
#include "engine/error.h"

namespace acerlab::app {

void Trainee::look_up() {
  result = folder.read_result();
  policy = folder.policy_record();
  if (!finished() && exists(folder.checkpoint())) checkpoint = folder.read_checkpoint().first;
}

void Trainee::require_consistent() const {
  const auto require_same = [this](const std::optional<Record>& record, const std::filesystem::path& path) {
    if (!record) return;
    if (const std::string change = difference(record->settings, fingerprint(config), Growth::kAllowed);
        !change.empty())
      throw InputError(fmt::format("{}: it was made with {}; put that back", path.string(), change));
  };
  require_same(result, folder.result());
  require_same(checkpoint, folder.checkpoint());
  if (policy && (policy->is_final() || policy->played > config.dialogues))
    require_same(policy, folder.policy());
}

Curve Trainee::curve() const {
  Curve longest = result ? result->curve : Curve();
  if (checkpoint && checkpoint->curve.dialogues() > longest.dialogues()) longest = checkpoint->curve;
  longest.seed = config.seed;
  return longest;
}

void look_up(std::vector<Trainee>& trainees) {
  std::vector<std::filesystem::path> paths;
  for (const Trainee& trainee : trainees) paths.push_back(trainee.folder.checkpoint());
  const Checkpoints settled(paths);
  for (Trainee& trainee : trainees) trainee.look_up();
}

std::vector<std::vector<int>> parties_of(const std::vector<Trainee>& trainees) {
  std::map<int, std::vector<int>> by_moment;
  for (int i = 0; const Trainee& trainee : trainees) {
    if (!trainee.finished()) by_moment[trainee.checkpoint ? trainee.played() : -1].push_back(i);
    ++i;
  }
  std::vector<std::vector<int>> parties;
  for (auto& [moment, party] : by_moment) parties.push_back(std::move(party));
  return parties;
}

}  // namespace acerlab::app
