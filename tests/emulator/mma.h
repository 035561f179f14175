// Emulates the arithmetic of a warp's tensor-core `mma` instruction.
#pragma once

#include <cuda_runtime.h>

#include <array>

namespace acerlab::emulator {

void multiply(Collective kind, const std::array<MmaOperands*, warpSize>& lanes);

}  // namespace acerlab::emulator
