// train --pretrain: imitating the handcrafted policy, or transcripts, before any reinforcement.
#pragma once

#include <string>

#include "app/config.h"
#include "rl/trainer.h"

namespace acerlab::app {

/// Gives a line that says what was imitated. Transcripts that cannot be read are an InputError.
std::string pretrain(const Config& config, const sim::Simulator& simulator, rl::Trainer& trainer);

}  // namespace acerlab::app
