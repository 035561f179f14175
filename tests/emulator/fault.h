#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace acerlab::emulator {

/// A violation of CUDA's rules. The emulated API call catches it and returns `status`.
struct Fault : std::runtime_error {
  Fault(cudaError_t code, const std::string& message) : std::runtime_error(message), status(code) {}
  cudaError_t status;
};

}  // namespace acerlab::emulator
