// The loads and stores of the kernels in a `checked` program.
#pragma once

#include <cstddef>
#include <functional>

namespace acerlab::emulator {

/// Optional. It is told of each access to device memory, after the race detector.
inline std::function<void(const void* address, std::size_t bytes, bool writes)> on_access;

}  // namespace acerlab::emulator
