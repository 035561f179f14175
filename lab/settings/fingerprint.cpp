#include "lab/settings/fingerprint.h"

#include <fmt/core.h>

#include <charconv>

#include "lab/settings/config.h"

namespace acerlab::lab {
namespace {

constexpr const char* kEpsilonDialogues = "epsilon-dialogues";

/// Unless it is given, epsilon falls over the whole run.
std::string in_effect(const Fingerprint& settings, const std::string& name) {
  const std::string& text = settings.at(name);
  return name == kEpsilonDialogues && text.empty() ? std::to_string(planned_dialogues(settings)) : text;
}

}  // namespace

Fingerprint fingerprint(const Config& config) {
  using enum Setting::Effect;
  Fingerprint found;
  for (const Setting& setting : all_settings()) {
    if ((setting.effect == kLearning || setting.effect == kScores) && setting.applies(config))
      found[setting.name] = setting.get(config).text();
  }
  return found;
}

Fingerprint of_weights(Fingerprint settings) {
  for (const Setting& setting : all_settings()) {
    if (setting.effect != Setting::Effect::kLearning) settings.erase(setting.name);
  }
  settings.erase("domain");
  settings.erase(kInputFiles);
  return settings;
}

int planned_dialogues(const Fingerprint& settings) {
  const auto found = settings.find("dialogues");
  int dialogues = 0;
  if (found != settings.end())
    std::from_chars(found->second.data(), found->second.data() + found->second.size(), dialogues);
  return dialogues;
}

std::string difference(const Fingerprint& before, const Fingerprint& now, Growth growth) {
  const auto shown = [](const std::string& text) { return text.empty() ? "unset" : text; };
  for (const auto& [name, text] : before) {
    if (!now.contains(name) || in_effect(now, name) == in_effect(before, name)) continue;
    if (name == "dialogues" && growth == Growth::kAllowed &&
        planned_dialogues(before) < planned_dialogues(now))
      continue;
    if (name == kInputFiles) return "other contents in the files that it started from";
    return fmt::format("--{} {}, not {}", name, shown(in_effect(before, name)), shown(in_effect(now, name)));
  }
  return {};
}

}  // namespace acerlab::lab
