// CUDA's documented behaviour, asked of the emulator and of a real GPU alike, so that the two cannot drift.
#include <cstdint>
#include <vector>

#include "engine/tensor.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"
#include "kernels/cuda/tensor/instructions.cuh"
#include "tests/support/backend.h"

namespace acerlab::test {
namespace {

namespace cuda = kernels::cuda;
using cuda::kFullWarp;
using cuda::kWarp;

constexpr int kThreads = 2 * kWarp + 8;  // the last warp is partial

/// What one thread saw.
struct Seen {
  static constexpr const char* kTypeName = "seen";
  int indexed, up, down, flipped, wide, in_half, ballot, any, all, match, counted, neighbour, ticket;
  bool operator==(const Seen&) const = default;
};

__global__ void observe(Seen* out) {
  ACERLAB_SHARED(int[kThreads], ids);
  ACERLAB_SHARED(int, tickets);
  const int id = static_cast<int>(threadIdx.y * blockDim.x + threadIdx.x);
  const int lane = id % kWarp;
  const unsigned mask = id < 2 * kWarp ? kFullWarp : 0xffU;
  Seen seen{};
  seen.indexed = __shfl_sync(mask, id, 11, 8);
  seen.up = __shfl_up_sync(mask, id, 3, 8);
  seen.down = static_cast<int>(__shfl_down_sync(mask, static_cast<float>(id), 3, 8));
  seen.flipped = static_cast<int>(__shfl_xor_sync(mask, static_cast<double>(id), 5));
  seen.wide = static_cast<int>(__shfl_xor_sync(mask, static_cast<std::uint64_t>(id) << 40U, 1) >> 40U);
  seen.in_half = lane < 16 ? __shfl_sync(mask & 0xffffU, id, 0) : __shfl_sync(0xffff0000U, id, 31);
  seen.ballot = __popc(__ballot_sync(mask, static_cast<int>(lane % 4 == 1)));
  seen.any = static_cast<int>(__any_sync(mask, static_cast<int>(id == 40)) != 0);
  seen.all = static_cast<int>(__all_sync(mask, static_cast<int>(id != 40)) != 0);
  seen.match = __ffs(static_cast<int>(__match_any_sync(mask, lane % 3)));
  ids[id] = id;
  if (id == 0) tickets = 0;
  seen.counted = __syncthreads_count(static_cast<int>(id % 2 == 0));
  seen.neighbour = ids[(id + kWarp) % kThreads];
  atomicAdd(&tickets, 2);
  __syncthreads();
  seen.ticket = tickets;
  out[blockIdx.y * kThreads + id] = seen;
}

Seen expected(int id) {
  const int lane = id % kWarp;
  const int warp = id / kWarp;
  return {.indexed = id / 8 * 8 + 3,
          .up = id % 8 >= 3 ? id - 3 : id,
          .down = id % 8 < 5 ? id + 3 : id,
          .flipped = id ^ 5,
          .wide = id ^ 1,
          .in_half = warp * kWarp + (lane < 16 ? 0 : 31),
          .ballot = warp < 2 ? 8 : 2,
          .any = static_cast<int>(warp == 1),
          .all = static_cast<int>(warp != 1),
          .match = lane % 3 + 1,
          .counted = kThreads / 2,
          .neighbour = (id + kWarp) % kThreads,
          .ticket = 2 * kThreads};
}

/// Uses the last element of its dynamic shared memory.
__global__ void add(int* total, int amount, int last) {
  ACERLAB_DYNAMIC_SHARED(int, staged);
  if (threadIdx.x == 1) staged[last] = amount;
  __syncwarp();
  if (threadIdx.x == 0) *total += staged[last];
}

// Small whole numbers, which both formats hold exactly.
ACERLAB_HD float left_entry(int row, int depth) { return static_cast<float>((row * 7 + depth * 3) % 11 - 5); }
ACERLAB_HD float right_entry(int depth, int col) {
  return static_cast<float>((depth * 5 + col * 2) % 13 - 6);
}

/// Two products of 16 × 8, from registers that are filled as the PTX manual says. The sums start at 1.
__global__ void multiply_by_the_manual(float* out) {
  const int g = static_cast<int>(threadIdx.x) / 4;
  const int t = static_cast<int>(threadIdx.x) % 4;
  // The bits that TF32 has no room for are set, and must not count.
  const auto a = [](int row, int depth) { return __float_as_uint(left_entry(row, depth)) | 0x1fffU; };
  const auto b = [&](int depth) { return __float_as_uint(right_entry(depth, g)); };
  const auto a_pair = [](int row, int depth) {
    return cuda::tensor::pack_bf16(left_entry(row, depth), left_entry(row, depth + 1));
  };
  const auto b_pair = [&](int depth) {
    return cuda::tensor::pack_bf16(right_entry(depth, g), right_entry(depth + 1, g));
  };
  float sums[2][4] = {{1, 1, 1, 1}, {1, 1, 1, 1}};
  cuda::tensor::mma_tf32(sums[0], {a(g, t), a(g + 8, t), a(g, t + 4), a(g + 8, t + 4)}, {b(t), b(t + 4)});
  cuda::tensor::mma_bf16(
      sums[1], {a_pair(g, 2 * t), a_pair(g + 8, 2 * t), a_pair(g, 2 * t + 8), a_pair(g + 8, 2 * t + 8)},
      {b_pair(2 * t), b_pair(2 * t + 8)});
  for (int i = 0; i < 8; ++i) out[i / 4 * 128 + (g + i / 2 % 2 * 8) * 8 + 2 * t + i % 2] = sums[i / 4][i % 4];
}

/// Thread i copies 4i of 16 bytes, and the next two all and none.
__global__ void copy_and_pad(float* out, const float* in) {
  ACERLAB_SHARED(float[4 * 7], staged);
  const int i = static_cast<int>(threadIdx.x);
  const cuda::tensor::AsyncCopy copy{staged, in};
  i <= 4 ? copy.part(4 * i, 0, 4 * i) : copy.whole(4 * i, 0, i == 5);
  cuda::tensor::await_copies();
  for (int j = 4 * i; j < 4 * i + 4; ++j) out[j] = staged[j];
}

ACERLAB_BACKEND_SUITE(Intrinsics)

TEST_P(Intrinsics, WarpAndBlockCollectives) {
  if (!device().is_cuda()) GTEST_SKIP() << "only for CUDA";
  const Tensor out = Tensor::empty<Seen>(device(), {2, kThreads});
  cuda::launch(device().stream(), {{1, 2}, {8, kThreads / 8}}, observe, out.out<Seen>().data);
  const std::vector<Seen> seen = out.to_host<Seen>();
  for (int i = 0; i < 2 * kThreads; ++i) EXPECT_EQ(seen[i], expected(i % kThreads)) << "thread " << i;
}

TEST_P(Intrinsics, TensorCoresAndAsynchronousCopies) {
  if (!device().is_cuda()) GTEST_SKIP() << "only for CUDA";
  const kernels::Stream stream = device().stream();
  if (cuda::compiled_for(reinterpret_cast<const void*>(copy_and_pad)) < 80)
    GTEST_SKIP() << "only for sm_80 and later";
  const Tensor products = Tensor::empty(device(), {2, 16, 8});
  cuda::launch(stream, {1, kWarp}, multiply_by_the_manual, products.out().data);
  std::vector<float> right(2 * 128, 1);
  for (int i = 0; i < 2 * 128; ++i) {
    for (int depth = 0; depth < (i < 128 ? 8 : 16); ++depth)
      right[i] += left_entry(i % 128 / 8, depth) * right_entry(depth, i % 8);
  }
  EXPECT_EQ(products.to_host(), right);

  const Tensor in = Tensor::from_host<float>(device(), {4}, {1, 2, 3, 4});
  const Tensor copies = Tensor::empty(device(), {7, 4});
  cuda::launch(stream, {1, 7}, copy_and_pad, copies.out().data, in.in().data);
  EXPECT_EQ(copies.to_host(), (std::vector<float>{0, 0, 0, 0, 1, 0, 0, 0, 1, 2, 0, 0, 1, 2,
                                                  3, 0, 1, 2, 3, 4, 1, 2, 3, 4, 0, 0, 0, 0}));
}

TEST_P(Intrinsics, AGraphFreezesItsArgumentsAndItsSharedMemory) {
  if (!device().is_cuda()) GTEST_SKIP() << "only for CUDA";
  const Tensor total = Tensor::filled(device(), {1}, 0);
  int amount = 1;
  const auto launch = [&](int kilobytes) {
    const cuda::Grid grid{1, kWarp, kilobytes * std::size_t{1024}};
    cuda::launch(device().stream(), grid, add, total.out<int>().data, amount, kilobytes * 256 - 1);
  };
  const auto graph = cuda::capture(device().stream(), [&] { launch(60); });
  EXPECT_EQ(total.to_host<int>()[0], 0);
  amount = 100;
  launch(50);
  graph();
  graph();
  EXPECT_EQ(total.to_host<int>()[0], 102);
}

}  // namespace
}  // namespace acerlab::test
