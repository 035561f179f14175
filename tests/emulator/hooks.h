// Lets a race-checking (`checked`) program observe its kernels' loads and stores; see hooks.cpp.
#pragma once

#include <cstddef>
#include <functional>

namespace acerlab::emulator {

/// If set, this is called for each access to device memory, after the race detector.
inline std::function<void(const void* address, std::size_t bytes, bool writes)> on_access;

}  // namespace acerlab::emulator
