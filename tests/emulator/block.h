// Runs a kernel's blocks one after another, and a block's threads as fibers.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <functional>

#include "tests/emulator/emulator.h"

namespace acerlab::emulator {

// These limits apply to every emulated GPU model.
inline constexpr int kMostThreads = 1024;
inline constexpr std::size_t kDefaultSharedBytes = 48 << 10;

inline Card card;

/// Calls `thread` for each thread of the grid. Throws Fault if the kernel breaks one of CUDA's rules.
void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread);

}  // namespace acerlab::emulator
