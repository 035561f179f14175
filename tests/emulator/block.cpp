#include "tests/emulator/block.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <string>
#include <vector>

#include "kernels/cpu/denormals.h"
#include "tests/emulator/emulator.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/fiber.h"
#include "tests/emulator/memory.h"
#include "tests/emulator/mma.h"
#include "tests/emulator/races.h"

namespace acerlab::emulator {
namespace {

/// A `cp.async` that has been issued but not yet performed.
struct Copy {
  void* to;
  const void* from;
  int bytes;
};

constexpr int kNamedBarriers = 16, kNoBarrier = -1;

struct Thread {
  uint3 index;
  Fiber* fiber;  // null until the thread starts
  // The next four fields describe the warp collective (shuffle, vote or mma) at which the thread waits.
  Collective kind;
  unsigned mask;
  int source;
  std::uint64_t sent, received;
  std::vector<Copy> copies;
  int barrier;  // the named barrier at which the thread waits, or kNoBarrier
};

/// Masks with one bit per lane: the lanes that exist, and those that wait at a collective.
struct Warp {
  unsigned present, waiting;
};

struct Barrier {
  int arrived = 0, votes = 0;
  const char* file = nullptr;
  int line = 0;
};

struct NamedBarrier {
  int expected = 0;                                       // the thread count, a multiple of the warp size
  int warps = 0;                                          // the number of warps that have fully arrived
  std::array<unsigned, kMostThreads / warpSize> lanes{};  // per warp, the mask of lanes that have arrived
};

struct SharedVariable {
  SharedVariable(const void* declaration, std::size_t size)
      : site(declaration),
        storage(size + 2 * Guarded::kGuardBytes),
        bytes(&storage[Guarded::kGuardBytes], size) {}

  const void* site;
  std::vector<std::byte> storage;
  Guarded bytes;
};

/// Runs each thread until it waits or ends, and resumes a warp first once its collective completes. One warp
/// thus gets as far ahead as its barriers allow, which exposes a missing barrier. The random order sometimes
/// sends a warp to the back instead, which exposes warps that share memory meant for one.
class Scheduler {
 public:
  void set_order(Order order) {
    order_ = order;
    random_.seed();
  }

  void run(const cudaLaunchConfig_t& config, const std::function<void()>& body) {
    body_ = &body;
    gridDim = config.gridDim;
    blockDim = config.blockDim;
    const unsigned threads = blockDim.x * blockDim.y * blockDim.z;
    for (unsigned id = 0; id < threads; ++id) threads_[id].index = unflatten(id, blockDim);
    turns_ = in_order(threads);
    lane_turns_ = in_order(warpSize);
    shared_.clear();
    shared_.emplace_back(nullptr, config.dynamicSmemBytes);
    for (const unsigned block : in_order(gridDim.x * gridDim.y * gridDim.z)) {
      blockIdx = unflatten(block, gridDim);
      RaceDetector::instance().begin_block();
      run_block();
    }
  }

  Handover arrive_in_block(bool vote, const char* file, int line) {
    if (barrier_.arrived > 0 && (line != barrier_.line || file != barrier_.file)) {
      fail(fmt::format("divergent barriers at {}:{} and {}:{}", barrier_.file, barrier_.line, file, line));
    }
    barrier_ = {barrier_.arrived + 1, barrier_.votes + static_cast<int>(vote), file, line};
    if (barrier_.arrived == std::ssize(turns_)) {
      running.votes = std::exchange(barrier_, {}).votes;
      wake_block();
    }
    return hand_over();
  }

  Handover arrive_at_named(int id, int threads) {
    NamedBarrier& barrier = named_.at(id);
    if (barrier.expected != 0 && barrier.expected != threads)
      fail(fmt::format("barrier {} is to wait for both {} and {} threads", id, barrier.expected, threads));
    barrier.expected = threads;
    threads_[running_].barrier = id;
    const unsigned warp = running_ / warpSize;
    barrier.lanes[warp] |= 1U << lane();
    if (barrier.lanes[warp] == warps_[warp].present && ++barrier.warps * warpSize == threads) {
      if (std::ranges::count(barrier.lanes, 0U) + barrier.warps != std::ssize(barrier.lanes))
        fail(fmt::format("more than {} threads reach barrier {}", threads, id));
      barrier = {};
      shuffle_turns();
      for (auto next = turns_.rbegin(); next != turns_.rend(); ++next) {
        if (threads_[*next].barrier != id) continue;
        threads_[*next].barrier = kNoBarrier;
        ready_[ready_count_++] = *next;
      }
    }
    return hand_over();
  }

  Handover arrive_in_warp(Collective kind, unsigned mask, std::uint64_t value, int source) {
    if (!has(mask, lane())) fail(fmt::format("lane {} is not in its own mask {:#x}", lane(), mask));
    Thread& self = threads_[running_];
    self.kind = kind;
    self.mask = mask;
    self.source = source;
    self.sent = value;
    warps_[running_ / warpSize].waiting |= 1U << lane();
    if (is_complete(self)) wake_warp(self);
    return hand_over();
  }

  void* shared_memory(const void* site, std::size_t bytes) {
    for (const SharedVariable& variable : shared_) {
      if (variable.site == site) return variable.bytes.data();
    }
    void* memory = shared_.emplace_back(site, bytes).bytes.data();
    std::size_t total = 0;
    for (const SharedVariable& variable : shared_) total += variable.bytes.size();
    if (total - shared_.front().bytes.size() > kDefaultSharedBytes || total > card.shared_bytes) {
      fail(fmt::format("{} bytes of shared memory are too many; at most 48 KB may be static", total));
    }
    return memory;
  }

  /// The destination is undefined until the copy is awaited, so it is filled with NaN meanwhile.
  void queue_copy(void* to, const void* from, int bytes) {
    require_ampere("cp.async");
    if ((std::bit_cast<std::uintptr_t>(to) | std::bit_cast<std::uintptr_t>(from)) % kCopyBytes != 0)
      fail("a cp.async is misaligned");
    if (bytes < 0 || bytes > kCopyBytes) fail(fmt::format("a cp.async reads {} of its 16 bytes", bytes));
    const auto holds = [place = static_cast<std::byte*>(to)](const SharedVariable& variable) {
      return variable.bytes.data() <= place &&
             place + kCopyBytes <= variable.bytes.data() + variable.bytes.size();
    };
    if (std::ranges::none_of(shared_, holds)) fail("a cp.async writes outside shared memory");
    if (bytes > 0 && !DeviceMemory::instance().contains(from)) fail("a cp.async reads outside global memory");
    std::memset(to, 0xff, kCopyBytes);
    threads_[running_].copies.push_back({to, from, bytes});
  }

  void land_copies() {
    for (const auto [to, from, bytes] : threads_[running_].copies) {
      std::memset(to, 0, kCopyBytes);
      if (bytes > 0) std::memcpy(to, from, bytes);
    }
    threads_[running_].copies.clear();
  }

 private:
  static constexpr int kCopyBytes = 16;

  void require_ampere(const char* instruction) {
    if (card.architecture < 80) fail(fmt::format("sm_{} has no {}", card.architecture, instruction));
  }

  /// Performs an mma. Each lane's `sent` holds the address of its MmaOperands.
  void multiply_in_warp(const Thread* lanes, unsigned group, Collective kind) {
    require_ampere("such mma");
    if (group != ~0U) fail("an mma needs all 32 lanes of a warp");
    std::array<MmaOperands*, warpSize> operands{};
    for (unsigned lane = 0; lane < warpSize; ++lane)
      operands[lane] = std::bit_cast<MmaOperands*>(lanes[lane].sent);
    multiply(kind, operands);
  }

  unsigned lane() const { return running_ % warpSize; }
  static bool has(unsigned lanes, unsigned lane) { return (lanes >> lane & 1U) != 0; }
  static uint3 unflatten(unsigned id, dim3 size) {
    return {id % size.x, id / size.x % size.y, id / size.x / size.y};
  }

  std::vector<unsigned> in_order(unsigned count) {
    std::vector<unsigned> ids(count);
    std::iota(ids.begin(), ids.end(), 0);
    if (order_ == Order::kReverse) std::ranges::reverse(ids);
    if (order_ == Order::kRandom) std::ranges::shuffle(ids, random_);
    return ids;
  }

  void run_block() {
    warps_ = {};
    barrier_ = {};
    named_ = {};
    ready_count_ = 0;
    for (unsigned id = 0; id < turns_.size(); ++id) {
      threads_[id].fiber = nullptr;
      threads_[id].copies.clear();
      threads_[id].barrier = kNoBarrier;
      warps_[id / warpSize].present |= 1U << id % warpSize;
    }
    for (const SharedVariable& variable : shared_) variable.bytes.fill_with_nan();
    wake_block();
    host_.switch_to(next_fiber());

    if (fault_.empty()) fault_ = fault_at_block_end();
    if (fault_.empty()) return;
    idle_.clear();
    fibers_.clear();  // some are in the middle of the kernel
    throw Fault(cudaErrorLaunchFailure, fmt::format("block ({}, {}, {}): {}", blockIdx.x, blockIdx.y,
                                                    blockIdx.z, std::exchange(fault_, {})));
  }

  std::string fault_at_block_end() const {
    if (std::ranges::any_of(warps_, [](Warp warp) { return warp.waiting != 0; })) {
      return "divergent warp: lanes wait at a shuffle, vote, mma or __syncwarp for others of its mask";
    }
    if (barrier_.arrived > 0) {
      return fmt::format("divergent barrier at {}:{}: only {} of {} threads reach it", barrier_.file,
                         barrier_.line, barrier_.arrived, turns_.size());
    }
    for (int id = 0; id < kNamedBarriers; ++id) {
      if (named_[id].expected > 0)
        return fmt::format("divergent barrier {}: fewer than {} threads reach it", id, named_[id].expected);
    }
    const bool intact =
        std::ranges::all_of(shared_, [](const auto& variable) { return variable.bytes.intact(); });
    return intact ? "" : "a write overran shared memory";
  }

  void shuffle_turns() {
    if (order_ != Order::kRandom) return;
    std::ranges::shuffle(turns_, random_);
    std::ranges::shuffle(lane_turns_, random_);
  }

  void wake_block() {
    shuffle_turns();
    std::ranges::reverse_copy(turns_, ready_.begin());
    ready_count_ = turns_.size();
  }

  /// Returns whether every lane in `waiter`'s mask has arrived. A GPU does not wait for lanes that have
  /// exited, but the emulator does and reports a fault, which catches a shuffle that some lanes skip.
  bool is_complete(const Thread& waiter) const {
    const Warp& warp = warps_[running_ / warpSize];
    return (waiter.mask & warp.present & ~warp.waiting) == 0;
  }

  /// Completes the collective and wakes its lanes, unless some wait at a different one. Reading from a lane
  /// outside the mask is undefined, so it yields NaN.
  void wake_warp(const Thread& waiter) {
    Warp& warp = warps_[running_ / warpSize];
    const unsigned group = waiter.mask & warp.present;
    const unsigned first = running_ - lane();
    Thread* lanes = &threads_[first];
    unsigned ballot = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane) {
      if (!has(group, lane)) continue;
      if (lanes[lane].mask != waiter.mask || lanes[lane].kind != waiter.kind) return;
      ballot |= static_cast<unsigned>(lanes[lane].sent != 0) << lane;
    }
    if (waiter.kind == Collective::kMmaTf32 || waiter.kind == Collective::kMmaBf16)
      multiply_in_warp(lanes, group, waiter.kind);
    warp.waiting &= ~group;
    for (int turn = warpSize - 1; turn >= 0; --turn) {
      const unsigned lane = lane_turns_[turn];
      if (!has(group, lane)) continue;
      Thread& thread = lanes[lane];
      if (waiter.kind == Collective::kShuffle) {
        thread.received = has(group, thread.source) ? lanes[thread.source].sent : ~std::uint64_t{0};
      } else {
        thread.received = waiter.kind == Collective::kMatch ? matching(lanes, group, thread.sent) : ballot;
      }
      ready_[ready_count_++] = first + lane;
    }
    if (order_ == Order::kRandom && random_() % 4 == 0) {
      const auto end = ready_.begin() + ready_count_;
      std::rotate(ready_.begin(), end - std::popcount(group), end);
    }
  }

  static unsigned matching(const Thread* lanes, unsigned group, std::uint64_t value) {
    unsigned equal = 0;
    for (unsigned lane = 0; lane < warpSize; ++lane)
      equal |= static_cast<unsigned>(lanes[lane].sent == value) << lane;
    return equal & group;
  }

  Handover hand_over() {
    Fiber* from = threads_[running_].fiber;
    return {from, &next_fiber()};
  }

  /// Selects the next ready thread and returns its fiber, or the host's fiber if no thread is ready.
  Fiber& next_fiber() {
    if (ready_count_ == 0) return host_;
    running_ = ready_[--ready_count_];
    Thread& next = threads_[running_];
    threadIdx = next.index;
    running.lane = static_cast<int>(lane());
    running.received = next.received;
    if (next.fiber == nullptr) next.fiber = take_idle_fiber();
    return *next.fiber;
  }

  [[gnu::noinline]] Fiber* take_idle_fiber() {
    if (idle_.empty()) return &fibers_.emplace_back(work);
    Fiber* fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }

  /// A finished thread's fiber is reused first, so threads that never wait run without a context switch.
  void run_thread() {
    (*body_)();
    if (!threads_[running_].copies.empty()) fail("a thread ends with a cp.async that it never awaited");
    idle_.push_back(threads_[running_].fiber);
    hand_over()();
  }

  void fail(std::string message) {
    fault_ = std::move(message);
    threads_[running_].fiber->switch_to(host_);
  }

  static void work();

  Order order_ = Order::kForward;
  std::minstd_rand random_;
  const std::function<void()>* body_ = nullptr;
  std::vector<unsigned> turns_, lane_turns_;
  std::deque<SharedVariable> shared_;  // dynamic shared memory is the first entry

  std::array<Thread, kMostThreads> threads_{};
  std::array<Warp, kMostThreads / warpSize> warps_{};
  std::array<unsigned, kMostThreads> ready_{};  // a stack of runnable thread ids
  std::size_t ready_count_ = 0;
  unsigned running_ = 0;
  Barrier barrier_;
  std::array<NamedBarrier, kNamedBarriers> named_{};
  std::string fault_;

  Fiber host_;
  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
};

Scheduler scheduler;

void Scheduler::work() {
  for (;;) scheduler.run_thread();
}

}  // namespace

void set_order(Order order) { scheduler.set_order(order); }

void run_grid(const cudaLaunchConfig_t& config, const std::function<void()>& thread) {
  const kernels::cpu::FlushDenormals flush;  // matches nvcc's -ftz; new fibers inherit the mode
  scheduler.run(config, thread);
}

Handover arrive_in_block(bool vote, const char* file, int line) {
  return scheduler.arrive_in_block(vote, file, line);
}

Handover arrive_in_warp(Collective kind, unsigned mask, std::uint64_t value, int source) {
  return scheduler.arrive_in_warp(kind, mask, value, source);
}

Handover arrive_at_named(int id, int threads) { return scheduler.arrive_at_named(id, threads); }

void queue_copy(void* shared, const void* global, int bytes) { scheduler.queue_copy(shared, global, bytes); }
void cp_async_wait_all() { scheduler.land_copies(); }

void* shared_memory(const void* site, std::size_t bytes) { return scheduler.shared_memory(site, bytes); }

}  // namespace acerlab::emulator
