#include "app/fingerprint.h"

#include <fmt/format.h>
#include <zlib.h>

#include <charconv>

#include "app/config.h"
#include "app/hardware.h"
#include "app/run_folder.h"
#include "engine/files.h"

namespace acerlab::app {
namespace {

constexpr const char* kFiles = "files";
constexpr const char* kEpsilonDialogues = "epsilon-dialogues";

/// Unless it is given, epsilon falls over the whole run.
std::string in_effect(const Fingerprint& settings, const std::string& name) {
  const std::string& text = settings.at(name);
  return name == kEpsilonDialogues && text.empty() ? std::to_string(planned_dialogues(settings)) : text;
}

}  // namespace

Fingerprint fingerprint(const Config& config) {
  const Config placeless = self_contained(config);
  Fingerprint found;
  for (const Setting& setting : settings()) {
    const Option& option = setting.option;
    if (option.group != device_option().group && option.name != "preset" && setting.applies(config))
      found[option.name] = fmt::to_string(fmt::join(setting.get(placeless), ","));
  }
  uLong sum = 0;
  for (const auto& [place, file] : inputs_of(config)) {
    const std::string bytes = read_whole(file);
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  }
  found[kFiles] = fmt::format("{:08x}", sum);
  return found;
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
    if (name == kFiles) return "other contents in the files that it started from";
    return fmt::format("--{} {}, not {}", name, shown(in_effect(before, name)), shown(in_effect(now, name)));
  }
  return {};
}

}  // namespace acerlab::app
