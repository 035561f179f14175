// Turns a launch's nodes into the op that runs them.
#pragma once

#include <functional>
#include <string>

#include "engine/device.h"
#include "engine/graph/node.h"

namespace acerlab::graph {

/// Returns a function that runs the launch, which must outlive it and have its memory planned. Profilers see
/// it under `title`. The CPU keeps the tiles of a fused launch in `scratch`.
std::function<void()> lower(const Launch& launch, Device device, std::string title, float* scratch);

}  // namespace acerlab::graph
