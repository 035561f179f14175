// The named sets of settings that `--preset` chooses among.
#pragma once

#include <string>
#include <vector>

#include "lab/settings/value.h"

namespace acerlab::lab {

struct Preset {
  std::string name;
  bool needs_traces;  ///< whether it was tuned for ACER, and so suits only algorithms that have
                      ///< rl::Feature::kTraces
  Settings values;
};

const std::vector<Preset>& presets();
const Preset& preset_named(const std::string& name);

}  // namespace acerlab::lab
