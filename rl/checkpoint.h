// One learner's whole state, as named arrays. Random draws are addressed by counters, so there is no more.
#pragma once

#include "engine/safetensors.h"
#include "rl/population.h"

namespace acerlab::rl {

ArrayFile checkpoint(const Population& population, int learner);
/// An InputError, naming the file, if it does not fit.
void restore(const Population& population, int learner, const ArrayFile& file);

}  // namespace acerlab::rl
