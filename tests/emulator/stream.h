// How the emulated libraries put work on a stream.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <mutex>
#include <string>

namespace acerlab::emulator {

/// Held by the host thread that is using the emulator.
extern std::mutex turn;

/// Runs `work` now, with access to device memory, or adds it to the graph being captured. It may throw Fault.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

/// The name of this thread's innermost NVTX range, which is that of the op being launched.
std::string innermost_range();

/// A library call that allocates and waits, which no capture allows.
cudaError_t allocate_and_wait();

}  // namespace acerlab::emulator
