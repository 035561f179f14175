#include "kernels/cpu/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <utility>
#include <vector>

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
  const auto take_turns = [&] {
    const ShareScope scope(std::max(threads / std::max(count, 1), 1));
    for (int i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < std::min(threads, count); ++i)
    others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (auto& other : others) other.get();
}

int own_threads() { return share_of_threads; }

}  // namespace acerlab::kernels::cpu
