// How the emulated libraries put work on a stream.
#pragma once

#include <cuda_runtime.h>

#include <functional>

namespace acerlab::emulator {

/// Runs `work` now, with access to device memory, or adds it to the graph being captured. It may throw Fault.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

}  // namespace acerlab::emulator
