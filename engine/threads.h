// Sharing independent jobs among threads.
#pragma once

#include <functional>

namespace acerlab {

/// Calls `work` with each of 0 to `count` − 1, on at most `threads` threads, of which the caller is one.
/// Returns when all have ended, and rethrows what one threw.
void parallel_for(int count, int threads, const std::function<void(int)>& work);

}  // namespace acerlab
