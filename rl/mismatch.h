// The error for settings that do not suit a task or a device.
#pragma once

#include <string>
#include <utility>

#include "engine/error.h"

namespace acerlab::rl {

/// Its message is the cause and then the advice. A caller that has its own names for the settings, such as
/// flags, can word the remedy itself.
struct Mismatch : InputError {
  enum class Remedy { kCpu, kSlotsHead, kNoPayloads, kFewerInputs, kTransfer, kNodes };

  Mismatch(std::string cause, Remedy remedy, const std::string& advice)
      : InputError(cause + "; " + advice), cause(std::move(cause)), remedy(remedy) {}

  std::string cause;
  Remedy remedy;
};

}  // namespace acerlab::rl
