// Tests the CUDA emulator itself: each kernel here has a deliberate bug, which the emulator must catch.
#include <cmath>
#include <functional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "engine/tensor.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/team.cuh"
#include "kernels/cuda/tensor/instructions.cuh"
#include "tests/emulator/fails_with.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

namespace cuda = kernels::cuda;
using cuda::kFullWarp;
using emulator::Order;

constexpr int kThreads = 64;

class PlantedFault : public testing::Test {
 protected:
  template <class... Args>
  void run(const cuda::Grid& grid, void (*kernel)(float*, Args...), Args... args) const {
    cuda::launch(stream, grid, kernel, data, args...);
  }

  /// Returns the thread orders in which the kernel leaves any element different from `expected`.
  template <class... Args>
  std::vector<Order> wrong_in(const cuda::Grid& grid, float expected, void (*kernel)(float*, Args...),
                              Args... args) {
    std::vector<Order> orders;
    for (const Order order : {Order::kRandom, Order::kReverse, Order::kForward}) {
      emulator::set_order(order);
      out.assign(std::vector<float>(kThreads, 0));
      run(grid, kernel, args...);
      if (!near(out, std::vector(kThreads, expected), 0)) orders.push_back(order);
    }
    return orders;
  }

  const kernels::Stream stream = Device::cuda().stream();
  const Tensor out = Tensor::empty(Device::cuda(), {kThreads});
  float* const data = out.out().data;
};
using PlantedFaultDeathTest = PlantedFault;

const std::vector kAllButForward{Order::kRandom, Order::kReverse};

__global__ void broadcast(float* out, bool barrier) {
  ACERLAB_SHARED(float, value);
  if (threadIdx.x == 0) value = 7;
  if (barrier) __syncthreads();
  out[threadIdx.x] = value;
}

TEST_F(PlantedFault, MissingBarrier) {
  EXPECT_TRUE(wrong_in({1, kThreads}, 7, broadcast, true).empty());
  EXPECT_EQ(wrong_in({1, kThreads}, 7, broadcast, false), kAllButForward);
}

/// The second barrier keeps the next round's write from overtaking this round's reads.
__global__ void two_rounds(float* out, bool second_barrier) {
  ACERLAB_SHARED(float, value);
  for (int round = 1; round <= 2; ++round) {
    if (threadIdx.x == 0) value = static_cast<float>(round);
    __syncthreads();
    __syncwarp();
    out[threadIdx.x] += value;
    if (second_barrier) __syncthreads();
  }
}

TEST_F(PlantedFault, MissingBarrierBeforeReuse) {
  EXPECT_TRUE(wrong_in({1, kThreads}, 3, two_rounds, true).empty());
  EXPECT_FALSE(wrong_in({1, kThreads}, 3, two_rounds, false).empty());
}

/// Each warp keeps a number in shared memory from one __syncwarp to the next.
__global__ void keep_own_number(float* out, bool own_place) {
  using Places = float[2];
  ACERLAB_SHARED(Places, places);
  const unsigned warp = threadIdx.x / cuda::kWarp;
  float& place = places[own_place ? warp : 0];
  for (int round = 0; round < 32; ++round) {
    __syncwarp();
    if (threadIdx.x % cuda::kWarp == 0) place = static_cast<float>(warp);
    __syncwarp();
    out[threadIdx.x] += std::abs(place - static_cast<float>(warp));
  }
}

TEST_F(PlantedFault, WarpsThatShareAWorkspace) {
  EXPECT_TRUE(wrong_in({1, kThreads}, 0, keep_own_number, true).empty());
  EXPECT_EQ(wrong_in({1, kThreads}, 0, keep_own_number, false), std::vector{Order::kRandom});
}

__global__ void follow_block_zero(float* out) { out[blockIdx.x] = blockIdx.x == 0 ? 7 : out[0]; }

TEST_F(PlantedFault, RelianceOnBlockOrder) {
  EXPECT_EQ(wrong_in({kThreads, 1}, 7, follow_block_zero), kAllButForward);
}

__global__ void read_stale_shared(float* out) {
  ACERLAB_DYNAMIC_SHARED(float, value);
  if (blockIdx.x == 0) *value = 7;
  out[blockIdx.x] = *value;
}

__global__ void read_absent_lane(float* out) {
  out[threadIdx.x] = threadIdx.x % cuda::kWarp < 16 ? __shfl_down_sync(0xffff, 7.0F, 16) : 7;
}

TEST_F(PlantedFault, UndefinedValuesAreNan) {
  EXPECT_EQ(wrong_in({kThreads, 1, sizeof(float)}, 7, read_stale_shared).size(), 3U);
  EXPECT_EQ(wrong_in({1, kThreads}, 7, read_absent_lane).size(), 3U);
}

enum Divergence { kEarlyExit, kTwoBarriers, kShuffleAndBarrier, kWrongMask };

__global__ void diverge(float* /*out*/, Divergence how) {
  if (threadIdx.x > 0) return __syncthreads();
  if (how == kTwoBarriers) __syncthreads();
  if (how == kShuffleAndBarrier) __shfl_sync(kFullWarp, 1, 0);
  if (how == kWrongMask) __syncwarp(2);
}

__global__ void skip_a_shuffle(float* out) {
  const bool odd_and_first = threadIdx.x % 2 == 1 && __shfl_sync(kFullWarp, 1, 0) == 1;
  out[threadIdx.x] = __shfl_xor_sync(kFullWarp, odd_and_first ? 1.0F : 0.0F, 1);
}

TEST_F(PlantedFault, Divergence) {
  EXPECT_TRUE(fails_with("divergent warp", [&] { run({1, kThreads}, skip_a_shuffle); }));
  EXPECT_TRUE(fails_with("only 63 of 64", [&] { run({1, kThreads}, diverge, kEarlyExit); }));
  EXPECT_TRUE(fails_with("divergent barriers", [&] { run({1, kThreads}, diverge, kTwoBarriers); }));
  EXPECT_TRUE(fails_with("divergent warp", [&] { run({1, kThreads}, diverge, kShuffleAndBarrier); }));
  EXPECT_TRUE(fails_with("own mask", [&] { run({1, kThreads}, diverge, kWrongMask); }));
  EXPECT_TRUE(wrong_in({1, kThreads}, 7, broadcast, true).empty()) << "the emulator did not recover";
}

enum Meeting { kBoth, kTeamAlone, kNever };

/// One extra thread passes a number to two full warps, through the named barriers of cuda::Team.
__global__ void hand_to_team(float* out, Meeting meeting) {
  using Team = cuda::Team<kThreads>;
  ACERLAB_SHARED(float, value);
  const bool gives = threadIdx.x == kThreads;
  if (gives) value = 7;
  if (meeting == kBoth || (meeting == kTeamAlone && !gives)) Team::meet_world();
  if (gives) return;
  Team::sync();
  out[threadIdx.x] = value;
}

TEST_F(PlantedFault, NamedBarriers) {
  EXPECT_TRUE(wrong_in({1, kThreads + 1}, 7, hand_to_team, kBoth).empty());
  EXPECT_FALSE(wrong_in({1, kThreads + 1}, 7, hand_to_team, kNever).empty());
  EXPECT_TRUE(fails_with("fewer than 96 threads", [&] { run({1, kThreads + 1}, hand_to_team, kTeamAlone); }));
}

/// Each quarter of a warp sums its own lanes, and the odd ones do so twice.
__global__ void sum_by_quarters(float* out, bool own_mask) {
  const unsigned quarter = threadIdx.x % cuda::kWarp / 8;
  float total = 1;
  for (unsigned round = 0; round <= quarter % 2; ++round) {
    total = 1;
    for (int by = 4; by > 0; by /= 2)
      total += __shfl_xor_sync(own_mask ? 0xffU << 8 * quarter : kFullWarp, total, by);
  }
  out[threadIdx.x] = total;
}

TEST_F(PlantedFault, AMaskThatNamesAnotherRowsLanes) {
  EXPECT_TRUE(wrong_in({1, kThreads}, 8, sum_by_quarters, true).empty());
  EXPECT_TRUE(fails_with("divergent warp", [&] { run({1, kThreads}, sum_by_quarters, false); }));
}

enum CopyFault { kSound, kReadEarly, kNoBarrier, kNeverAwaited, kMisaligned, kOutside };

/// Each thread copies four floats, and reads one of its neighbour's.
__global__ void copy_for_neighbour(float* out, const float* in, CopyFault fault) {
  ACERLAB_SHARED(float[4 * kThreads], staged);
  const int own = 4 * static_cast<int>(threadIdx.x);
  cuda::tensor::AsyncCopy{staged, in}.whole(own + (fault == kOutside ? 4 : 0), fault == kMisaligned ? 1 : 0,
                                            true);
  if (fault != kReadEarly && fault != kNeverAwaited) cuda::tensor::await_copies();
  if (fault != kNoBarrier) __syncthreads();
  out[threadIdx.x] = staged[(own + 4) % (4 * kThreads)];
  __syncthreads();
  if (fault == kReadEarly) cuda::tensor::await_copies();
}

TEST_F(PlantedFault, AsynchronousCopies) {
  const Tensor sevens = Tensor::filled(Device::cuda(), {8}, 7.0F);
  const float* in = sevens.in().data;
  EXPECT_TRUE(wrong_in({1, kThreads}, 7, copy_for_neighbour, in, kSound).empty());
  EXPECT_EQ(wrong_in({1, kThreads}, 7, copy_for_neighbour, in, kReadEarly).size(), 3U);
  EXPECT_EQ(wrong_in({1, kThreads}, 7, copy_for_neighbour, in, kNoBarrier).size(), 3U);
  const auto copying = [&](CopyFault fault) {
    return [=, this] { run({1, kThreads}, copy_for_neighbour, in, fault); };
  };
  EXPECT_TRUE(fails_with("never awaited", copying(kNeverAwaited)));
  EXPECT_TRUE(fails_with("misaligned", copying(kMisaligned)));
  EXPECT_TRUE(fails_with("outside shared memory", copying(kOutside)));
  emulator::set_card({.architecture = 75});
  EXPECT_TRUE(fails_with("sm_75 has no cp.async", copying(kSound)));
  emulator::set_card({});
}

/// Adds to 1 a product that is worth three quarters of an ulp, so that rounding toward zero leaves 1.
__global__ void add_a_little(float* out, unsigned lanes) {
  float sums[4] = {1, 1, 1, 1};
  const unsigned little = __float_as_uint(0x1.8p-27F);
  const unsigned one = __float_as_uint(1);
  if (threadIdx.x % cuda::kWarp < lanes)
    cuda::tensor::mma_tf32(sums, {little, little, little, little}, {one, one});
  out[threadIdx.x] = sums[0];
}

TEST_F(PlantedFault, AnMmaRoundsTowardZeroAndNeedsAWholeWarp) {
  EXPECT_TRUE(wrong_in({1, kThreads}, 1, add_a_little, 32U).empty());
  EXPECT_TRUE(fails_with("divergent warp", [&] { run({1, kThreads}, add_a_little, 31U); }));
  EXPECT_TRUE(fails_with("all 32 lanes", [&] { run({1, 31}, add_a_little, 32U); }));
}

__global__ void write_global(float* out, int index) { out[index] = 1; }

__global__ void write_shared(float* /*out*/, int index) {
  ACERLAB_DYNAMIC_SHARED(float, tile);
  tile[index] = 1;
}

TEST_F(PlantedFaultDeathTest, Overrun) {
  for (const auto kernel : {write_global, write_shared}) {
    const auto write = [&](int index) { run({1, 1, kThreads * sizeof(float)}, kernel, index); };
    write(kThreads - 1);
    for (const int index : {-1, kThreads}) {
#ifdef __SANITIZE_ADDRESS__
      EXPECT_DEATH(write(index), "AddressSanitizer");
#else
      EXPECT_TRUE(fails_with("overran", [&] { write(index); }));
#endif
    }
  }
}

__global__ void load_vector(float* out, int offset) { out[0] = reinterpret_cast<float4*>(out + offset)->w; }

TEST_F(PlantedFaultDeathTest, MisalignedVectorLoad) {
  run({1, 1}, load_vector, 4);
  EXPECT_DEATH(run({1, 1}, load_vector, 2), "misaligned");
}

TEST_F(PlantedFaultDeathTest, HostDereference) {
  EXPECT_DEATH(*static_cast<volatile float*>(data) = 1, "the host touched device memory");
}

__global__ void take_view(float* /*out*/, kernels::In<float> /*view*/) {}

TEST_F(PlantedFault, HostPointerAsArgument) {
  if (!emulator::kScansArguments) GTEST_SKIP() << "only a build with g++ scans arguments";
  const float on_stack = 0;
  EXPECT_TRUE(fails_with("host pointer", [&] { run({1, 1}, take_view, kernels::In<float>{&on_stack}); }));
  EXPECT_TRUE(fails_with("host pointer", [&] {
    run({1, 1}, take_view, Tensor::empty(Device::cpu(), {1}).in());
  }));
}

TEST_F(PlantedFault, GraphThatOutlivesItsMemory) {
  if (!emulator::kScansArguments) GTEST_SKIP() << "only a build with g++ scans arguments";
  Tensor input = Tensor::empty(Device::cuda(), {1});
  const auto graph = cuda::capture(stream, [&] { run({1, 1}, take_view, input.in()); });
  graph();
  input = {};
  EXPECT_TRUE(fails_with("no live device allocation", graph));
}

__global__ void too_much_static_shared(float* out) {
  ACERLAB_SHARED(float[(48 << 10) / sizeof(float) + 1], tile);
  out[0] = tile[0];
}

TEST_F(PlantedFault, HardwareLimits) {
  const auto launching = [&](const cuda::Grid& grid) { return [this, grid] { run(grid, write_global, 0); }; };
  launching({{1, 65535}, 1})();
  launching({1, {32, 32}, 227 << 10})();
  EXPECT_TRUE(fails_with("1024 threads", launching({1, {32, 33}})));
  EXPECT_TRUE(fails_with("65535", launching({{1, 65536}, 1})));
  EXPECT_TRUE(fails_with("65535", launching({{1, 1, 65536}, 1})));
  EXPECT_TRUE(fails_with("empty", launching({0, 1})));
  EXPECT_TRUE(fails_with("227 KB", launching({1, 1, 228 << 10})));
  EXPECT_TRUE(fails_with("static", [&] { run({1, 1}, too_much_static_shared); }));
  EXPECT_TRUE(fails_with("default stream", [&] { cuda::launch({}, {1, 1}, write_global, data, 0); }));

  emulator::set_card({.shared_bytes = 64 << 10});
  EXPECT_TRUE(fails_with("64 KB", launching({1, 1, 65 << 10})));
  emulator::set_card({});

  const cudaLaunchConfig_t no_opt_in{1, 1, 49 << 10, cuda::native(stream)};
  EXPECT_EQ(cudaLaunchKernelEx(&no_opt_in, write_shared, data, 0), cudaErrorInvalidValue);
}

TEST_F(PlantedFault, HostWorkDuringCapture) {
  const auto capturing = [&](const std::function<void()>& work) {
    return [this, work] { cuda::capture(stream, work); };
  };
  Tensor doomed = Tensor::empty(Device::cuda(), {1});
  EXPECT_TRUE(fails_with("an allocation", capturing([] { Tensor::empty(Device::cuda(), {1}); })));
  EXPECT_TRUE(fails_with("a wait", capturing([&] { cuda::synchronize(stream); })));
  EXPECT_TRUE(fails_with("a copy", capturing([&] { out.to_host(); })));
  EXPECT_TRUE(fails_with("allocates", capturing([&] { cuda::load_blas(stream); })));
  EXPECT_TRUE(fails_with("failed during the capture", capturing([&] { doomed = {}; })));
}

TEST_F(PlantedFault, WorkOnTheWrongStreamDuringCapture) {
  const OwnStream other(Device::cuda());
  const auto on_other = [&] { cuda::launch(other.device().stream(), {1, 1}, write_global, data, 0); };
  EXPECT_TRUE(fails_with("another stream", [&] { cuda::capture(stream, on_other); }));
  cuda::capture(stream, [&] {
    std::jthread([&] {
      on_other();
      EXPECT_TRUE(fails_with("another thread's capture", [&] { run({1, 1}, write_global, 0); }));
    }).join();
  });
}

TEST_F(PlantedFault, CountersSeeEachKindOfCall) {
  const auto graph = cuda::capture(stream, [&] { run({1, 1}, write_global, 0); });
  const emulator::Counters before = emulator::counters();
  const Tensor extra = Tensor::empty(Device::cuda(), {1});
  for (int i = 0; i < 2; ++i) out.to_host();
  for (int i = 0; i < 3; ++i) run({1, 1}, write_global, 0);
  for (int i = 0; i < 4; ++i) graph();
  const emulator::Counters after = emulator::counters();
  EXPECT_EQ(after.allocations - before.allocations, 1);
  EXPECT_EQ(after.host_waits - before.host_waits, 2);
  EXPECT_EQ(after.kernel_launches - before.kernel_launches, 3);
  EXPECT_EQ(after.graph_launches - before.graph_launches, 4);
}

}  // namespace
}  // namespace acerlab::test
