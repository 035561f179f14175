#include "app/fingerprint.h"

#include <fmt/format.h>
#include <zlib.h>

#include "app/hardware.h"
#include "app/run_folder.h"
#include "engine/files.h"

namespace acerlab::app {
namespace {

constexpr const char* kFiles = "files";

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

std::string difference(const Fingerprint& before, const Fingerprint& now) {
  const auto shown = [](const std::string& text) { return text.empty() ? "unset" : text; };
  for (const auto& [name, text] : before) {
    if (!now.contains(name) || now.at(name) == text) continue;
    if (name == kFiles) return "other contents in the files that it started from";
    return fmt::format("--{} {}, not {}", name, shown(text), shown(now.at(name)));
  }
  return {};
}

}  // namespace acerlab::app
