// train --pretrain: imitating the handcrafted policy, or transcripts, before any reinforcement.
#pragma once

#include "app/config.h"
#include "app/warm_start.h"

namespace acerlab::app {

/// It refers to both arguments. Transcripts that it cannot read are an InputError.
Pretrain pretrainer(const Config& config, const sim::Simulator& simulator);

}  // namespace acerlab::app
