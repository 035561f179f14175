// Sharing independent jobs among threads.
#pragma once

#include <functional>

namespace acerlab::kernels::cpu {

/// Calls `work` with each of 0 to `count` − 1, on at most `threads` threads of oneTBB's pool, of which the
/// caller is one. Jobs must not wait for each other. Returns when all have ended, and rethrows what one
/// threw. Where there are more threads than jobs, each job's large products get an equal share of them.
void parallel_for(int count, int threads, const std::function<void(int)>& work);

/// That share, within such a job, and else 1.
int own_threads();

}  // namespace acerlab::kernels::cpu
