// Lets emulated libraries, such as cuBLAS, submit work to a stream.
#pragma once

#include <cuda_runtime.h>

#include <functional>
#include <string>

namespace acerlab::emulator {

/// Runs `work` immediately, or adds it to the graph being captured. A Fault from `work` becomes the status.
cudaError_t enqueue(cudaStream_t stream, std::function<void()> work);

/// Returns the name of this thread's innermost NVTX range, which names the op being launched.
std::string innermost_range();

/// Models a library call that allocates and synchronises, which is an error during a graph capture.
cudaError_t allocate_and_wait();

}  // namespace acerlab::emulator
