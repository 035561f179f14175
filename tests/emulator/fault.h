#pragma once

#include <cuda_runtime.h>

#include <stdexcept>
#include <string>

namespace acerlab::emulator {

/// A broken rule. The API call that meets it returns `status`.
struct Fault : std::runtime_error {
  Fault(cudaError_t code, const std::string& message) : std::runtime_error(message), status(code) {}
  cudaError_t status;
};

}  // namespace acerlab::emulator
