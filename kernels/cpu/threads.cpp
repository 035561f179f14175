#include "kernels/cpu/threads.h"

#include <oneapi/tbb/info.h>
#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <utility>

// ThreadSanitizer cannot see into oneTBB, so this file is not instrumented and annotates its jobs by hand.
#ifdef ACERLAB_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#define ACERLAB_ORDER(step, address) __tsan_##step(address)
// The sanitizer intercepts oneTBB's calls of `new` and `memcmp`, but misses the atomics that order them, and
// would report them as races. This suppresses only the calls that oneTBB makes, so jobs are still checked.
extern "C" [[gnu::visibility("default")]] const char* __tsan_default_suppressions() {
  return "called_from_lib:libtbb.so";
}
#else
#define ACERLAB_ORDER(step, address)
#endif

namespace acerlab::kernels::cpu {
namespace {

thread_local int share_of_threads = 1;

struct ShareScope {
  explicit ShareScope(int threads) : outer(std::exchange(share_of_threads, threads)) {}
  ShareScope(const ShareScope&) = delete;
  ShareScope& operator=(const ShareScope&) = delete;
  ~ShareScope() { share_of_threads = outer; }
  int outer;
};

}  // namespace

void parallel_for(int count, int threads, const std::function<void(int)>& work) {
  std::atomic<int> next = 0;
  const auto take_jobs = [&] {
    const ShareScope scope(std::max(threads / std::max(count, 1), 1));
    for (int i = next++; i < count; i = next++) work(i);
  };
  if (std::min(threads, count) <= 1) return take_jobs();

  // Each calling thread has its own arenas, so that while it waits it takes no job of another caller.
  thread_local std::map<int, tbb::task_arena> arenas;
  const int workers = std::min({threads, count, tbb::info::default_concurrency()});
  const auto in_pool = [&](int /*worker*/) {
    ACERLAB_ORDER(acquire, &next);
    take_jobs();
    ACERLAB_ORDER(release, &count);
  };
  ACERLAB_ORDER(release, &next);
  arenas.try_emplace(workers, workers).first->second.execute([&] {
    tbb::this_task_arena::isolate([&] { tbb::parallel_for(0, workers, in_pool, tbb::simple_partitioner()); });
  });
  ACERLAB_ORDER(acquire, &count);
}

int own_threads() { return share_of_threads; }

}  // namespace acerlab::kernels::cpu
