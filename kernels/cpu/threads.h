// A parallel loop over independent jobs.
#pragma once

#include <functional>

namespace acerlab::kernels::cpu {

/// Calls `work(i)` for each i below `count`, on at most `threads` threads of oneTBB's pool, including the
/// caller. Jobs must not wait for each other. Returns when all have ended, and rethrows a job's exception.
void parallel_for(int count, int threads, const std::function<void(int)>& work);

/// Returns how many threads the current job may use itself: max(threads / count, 1), or 1 outside a job.
int own_threads();

}  // namespace acerlab::kernels::cpu
