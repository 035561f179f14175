#include "lab/settings/setting.h"

#include <algorithm>

#include "lab/settings/config.h"
#include "rl/algorithm.h"
#include "rl/mismatch.h"

namespace acerlab::lab {

bool Setting::belongs_to(const TaskKind& kind) const {
  return tasks.empty() || std::ranges::count(tasks, &kind) > 0;
}

bool Setting::applies(const Config& config) const {
  return belongs_to(config.kind()) && read_by(rl::algorithm_named(config.training.algorithm));
}

std::vector<std::string> Setting::readers() const {
  std::vector<std::string> names;
  for (const rl::Algorithm& algorithm : rl::algorithms()) {
    if (read_by(algorithm)) names.push_back(algorithm.name);
  }
  return names;
}

const Setting& setting(const std::string& name) {
  const std::vector<Setting>& all = all_settings();
  const auto found = std::ranges::find(all, name, &Setting::name);
  if (found == all.end()) throw std::logic_error("there is no setting called " + name);
  return *found;
}

Options options_named(const std::vector<std::string>& names) {
  Options options;
  for (const std::string& name : names) options.push_back(setting(name));
  return options;
}

Options dialogue_options() {
  Options options;
  for (const Setting& setting : all_settings()) {
    if (setting.tasks == std::vector{&kDialogueTask}) options.push_back(setting);
  }
  return options;
}

Options operator+(Options first, const Options& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Settings only(Settings given, const Options& options) {
  std::erase_if(
      given, [&](const auto& entry) { return std::ranges::count(options, entry.first, &Option::name) == 0; });
  return given;
}

Settings checked(const Settings& given, const Options& options, const std::string& function) {
  std::vector<std::string> names;
  for (const Option& option : options) names.push_back(option.name);
  Settings found;
  for (const auto& [written, value] : given) {
    const std::string name = canonical(written);
    if (std::ranges::count(names, name) == 0) {
      const std::string meant = nearest(name, names);
      throw InputError("{} does not take '{}'; {}", function, written,
                       meant.empty() ? "leave it out" : "did you mean " + meant + "?");
    }
    if (!found.emplace(name, value.origin.empty() ? value.from("--" + name) : value).second)
      throw InputError(name + " is set twice; keep one");
  }
  return found;
}

void merge_defaults(Settings& given, Settings weaker) {
  const bool changes_unit = given.contains("steps") ? weaker.contains("dialogues")
                                                    : given.contains("dialogues") && weaker.contains("steps");
  if (changes_unit) {
    for (const char* const name : {"steps", "dialogues", "eval-every", "epsilon-dialogues"})
      weaker.erase(name);
  }
  given.merge(weaker);
}

const TaskKind& kind_of(const Settings& given) {
  return given.contains("gymnasium") ? kGymnasiumTask : given.contains("world") ? kWorldTask : kDialogueTask;
}

void require_kind(const TaskKind& kind, const Settings& given) {
  for (const Setting& setting : all_settings()) {
    if (setting.belongs_to(kind) || !given.contains(setting.name)) continue;
    const TaskKind& own = *setting.tasks.front();
    const bool is_misplaced = &kind != &kDialogueTask && &own != &kDialogueTask;
    throw InputError("{} is for a run on {}; {}", given.at(setting.name).origin, own.name,
                     is_misplaced ? "leave it out" : own.advice);
  }
}

std::string message_of(const InputError& error) {
  const auto* const mismatch = dynamic_cast<const rl::Mismatch*>(&error);
  if (mismatch == nullptr) return error.what();
  switch (mismatch->remedy) {
    using enum rl::Mismatch::Remedy;
    case kCpu: return mismatch->cause + "; give --device cpu";
    case kSlotsHead: return mismatch->cause + "; use --payload-head slots";
    case kNoPayloads: return mismatch->cause + "; with the simulator, use --actions summary";
    case kFewerInputs: return mismatch->cause + "; give --belief slot-free or enriched, or fewer units";
    case kNodes:
      return mismatch->cause + "; with the simulator, leave out --belief, or else give --network flat";
    case kTransfer:
      return mismatch->cause + ". Use the task that it was trained on, or adapt it with train --init-from";
  }
  return error.what();
}

}  // namespace acerlab::lab
