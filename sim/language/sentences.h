// The system's acts in English, from templates.
#pragma once

#include <string>

#include "sim/model/model.h"

namespace acerlab::sim {

/// Such as "How about the rusty ladle? It has area harbour and food thai." An offer of the venue
/// `known`, which the user has heard of already, is worded as an answer.
std::string sentence(const Model& model, const SystemAct& act, int known = kNone);

}  // namespace acerlab::sim
