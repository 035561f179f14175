#include "lab/settings/fingerprint.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "engine/graph/hash.h"
#include "lab/settings/config.h"

namespace acerlab::lab {
namespace {

constexpr const char* kGraph = "module";  // the hash of its graph
constexpr const char* kEpsilonEpisodes = "epsilon-dialogues";

/// Returns a setting's value. An unset length of the epsilon decay resolves to the length of the run.
std::string in_effect(const Fingerprint& settings, const std::string& name) {
  const std::string& text = settings.at(name);
  return name == kEpsilonEpisodes && text.empty() ? std::to_string(planned_length(settings)) : text;
}

bool is_length(const std::string& name) { return name == "dialogues" || name == "steps"; }

}  // namespace

Fingerprint fingerprint(const Config& config) {
  using enum Setting::Effect;
  Fingerprint found{{"gymnasium", ""}};  // always present, to detect a change in the kind of task
  for (const Setting& setting : all_settings()) {
    if ((setting.effect == kLearning || setting.effect == kScores) && setting.applies(config))
      found[setting.name] = setting.get(config).text();
  }
  if (const auto& hash = config.per_seed.front().loss_hash) found[kLoss] = fmt::format("{:016x}", *hash);
  if (const rl::Architecture& own = config.training.architecture;
      own.graph && own.network == rl::NetworkKind::kModule)
    found[kGraph] = fmt::format("{:016x}", graph::Digest().add(own.graph->text()).value);
  return found;
}

Fingerprint without_evaluation_settings(Fingerprint settings) {
  for (const Setting& setting : all_settings()) {
    if (setting.effect != Setting::Effect::kLearning) settings.erase(setting.name);
  }
  settings.erase("domain");
  settings.erase(kInputFiles);
  return settings;
}

Fingerprint without_length(Fingerprint settings) {
  if (settings.contains(kEpsilonEpisodes)) settings[kEpsilonEpisodes] = in_effect(settings, kEpsilonEpisodes);
  std::erase_if(settings, [](const auto& entry) { return is_length(entry.first); });
  return settings;
}

int planned_length(const Fingerprint& settings) {
  int length = 0;
  for (const auto& [name, text] : settings) {
    if (is_length(name)) std::from_chars(text.data(), text.data() + text.size(), length);
  }
  return length;
}

std::string difference(const Fingerprint& before, const Fingerprint& now, Growth growth) {
  const auto shown = [](const std::string& text) { return text.empty() ? "unset" : text; };
  if (before.contains("algo") && before.contains("world") != now.contains("world"))
    return "another kind of task";
  // Report the world and the length first, since the defaults of other settings follow from it.
  std::vector<std::pair<std::string, std::string>> entries(before.begin(), before.end());
  std::ranges::stable_partition(entries, [](const auto& entry) { return is_length(entry.first); });
  std::ranges::stable_partition(entries, [](const auto& entry) { return entry.first == kWorldDigest; });
  // Report the module and the loss last, since a change of settings can change their graphs too.
  std::ranges::stable_partition(entries, [](const auto& entry) { return entry.first != kGraph; });
  std::ranges::stable_partition(entries, [](const auto& entry) { return entry.first != kLoss; });
  for (const auto& [name, text] : entries) {
    if (!now.contains(name) || in_effect(now, name) == in_effect(before, name)) continue;
    if (is_length(name) && growth == Growth::kAllowed && !text.empty() && !now.at(name).empty()) continue;
    if ((name == kGymnasiumArguments || name == kWorldDigest) && (text.empty() || now.at(name).empty()))
      continue;
    if (name == kWorldDigest) return "another version of its world's header";
    if (name == kGymnasiumArguments)
      return "an environment with " + difference_of_arguments(text, now.at(name));
    if (name == kLoss)
      return fmt::format("another loss, before the function of {} was edited", now.at("algo"));
    if (name == kGraph) return "another module for its network";
    if (name == kInputFiles) return "other contents in the files that it started from";
    return fmt::format("--{} {}, not {}", name, shown(in_effect(before, name)), shown(in_effect(now, name)));
  }
  return {};
}

std::string difference_of_arguments(const std::string& before, const std::string& now) {
  const auto items = [](const std::string& text) {
    std::set<std::string> all;
    for (std::size_t at = 0, end = 0; at < text.size(); at = end + 2) {
      end = std::min(text.find("; ", at), text.size());
      all.insert(text.substr(at, end - at));
    }
    return all;
  };
  const auto only_in = [&](const std::string& one, const std::string& other) {
    std::vector<std::string> own;
    std::ranges::set_difference(items(one), items(other), std::back_inserter(own));
    return own.empty() ? "the defaults" : fmt::to_string(fmt::join(own, " and "));
  };
  return fmt::format("{}, not {}", only_in(before, now), only_in(now, before));
}

}  // namespace acerlab::lab
