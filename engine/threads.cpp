#include "engine/threads.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace acerlab {

void parallel_for(int count, int threads, const std::function<void(int)>& work) {
  std::atomic<int> next = 0;
  const auto take_turns = [&] {
    for (int i = next++; i < count; i = next++) work(i);
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < std::min(threads, count); ++i)
    others.push_back(std::async(std::launch::async, take_turns));
  take_turns();
  for (auto& other : others) other.get();
}

}  // namespace acerlab
