// Presets are named sets of default settings, which `--preset` selects.
#pragma once

#include <string>
#include <vector>

#include "lab/settings/value.h"

namespace acerlab::lab {

struct Preset {
  std::string name;
  bool needs_traces;  ///< true if it was tuned for ACER, and so requires rl::Feature::kTraces
  Settings values;
};

const std::vector<Preset>& presets();
const Preset& preset_named(const std::string& name);

}  // namespace acerlab::lab
