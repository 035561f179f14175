// The error for settings that a task or a device does not support.
#pragma once

#include <string>
#include <utility>

#include "engine/error.h"

namespace acerlab::rl {

/// The message is the cause followed by advice. A caller that has its own names for the settings can word the
/// advice itself, from `cause` and `remedy`.
struct Mismatch : InputError {
  enum class Remedy { kCpu, kSlotsHead, kNoPayloads, kFewerInputs, kTransfer, kNodes };

  Mismatch(std::string cause, Remedy remedy, const std::string& advice)
      : InputError(cause + "; " + advice), cause(std::move(cause)), remedy(remedy) {}

  std::string cause;
  Remedy remedy;
};

}  // namespace acerlab::rl
