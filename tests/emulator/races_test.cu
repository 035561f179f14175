// Tests the emulator's race detector: each test plants a race that running blocks one at a time would hide.
#include <stdexcept>

#include "engine/tensor.h"
#include "kernels/cuda/launch.cuh"
#include "kernels/cuda/runtime.h"
#include "tests/emulator/fails_with.h"
#include "tests/support/backend.h"

namespace acerlab::test {
namespace {

namespace cuda = kernels::cuda;

/// Block b adds numbers[1 + b·from] to numbers[b·to].
__global__ void add(float* numbers, int from, int to) {
  numbers[blockIdx.x * to] += numbers[1 + blockIdx.x * from];
}
__global__ void set(float* place) { *place = 7; }
__global__ void copy(float* to, const float* from) { *to = *from; }

class PlantedRace : public testing::Test {
 protected:
  const OwnStream first{Device::cuda()}, second{Device::cuda()};
  const kernels::Stream one = first.device().stream(), other = second.device().stream();
  Tensor tensor = Tensor::filled(first.device(), {8}, 0.0F);
  float* const numbers = tensor.out().data;
};

TEST_F(PlantedRace, BetweenBlocks) {
  for (const emulator::Order order : {emulator::Order::kReverse, emulator::Order::kForward}) {
    emulator::set_order(order);
    // Blocks may read the same number, and may write different numbers in the same 32-byte sector.
    cuda::launch(one, {2, 1}, add, numbers, 0, 2);
    EXPECT_TRUE(fails_with("a race between blocks", [&] { cuda::launch(one, {2, 1}, add, numbers, 2, 0); }));
    // The second block writes what the first reads, whichever runs first.
    EXPECT_TRUE(fails_with("a race between blocks", [&] { cuda::launch(one, {2, 1}, add, numbers, 2, 1); }));
  }
}

TEST_F(PlantedRace, BetweenStreams) {
  const auto write = [&] { cuda::launch(one, {1, 1}, set, numbers); };
  const auto read = [&] { cuda::launch(other, {1, 1}, copy, numbers + 1, numbers); };
  write();
  EXPECT_TRUE(fails_with("a race between streams: a kernel reads what a kernel writes", read));
  EXPECT_TRUE(fails_with("a race between streams: a kernel writes what a kernel reads", write));

  cuda::synchronize(one);
  read();
  const cuda::Event has_read = cuda::record_event(other);
  ASSERT_EQ(cudaStreamWaitEvent(cuda::native(one), static_cast<cudaEvent_t>(has_read.get())), cudaSuccess);
  write();
  float found = 0;
  EXPECT_TRUE(fails_with("a copy reads", [&] { cuda::download(other, &found, numbers, sizeof found); }));
  cuda::synchronize(other);
}

TEST_F(PlantedRace, AWriteAfterTwoStreamsHaveRead) {
  cuda::launch(one, {1, 1}, copy, numbers + 1, numbers);
  cuda::launch(other, {1, 1}, copy, numbers + 2, numbers);
  EXPECT_TRUE(fails_with("a race between streams", [&] { cuda::launch(other, {1, 1}, set, numbers); }));
  cuda::synchronize(other);
}

TEST_F(PlantedRace, FreeingWhatAnotherStreamUses) {
  void* const memory = cuda::allocate(one, sizeof(float));
  cuda::launch(other, {1, 1}, set, static_cast<float*>(memory));
  EXPECT_EQ(cudaFreeAsync(memory, cuda::native(one)), cudaErrorLaunchFailure);
}

/// With a = 1 + 2⁻¹², a·a is 1 + 2⁻¹¹ + 2⁻²⁴, and only a fused multiply-add keeps the last term.
__global__ void multiply_and_add(float* numbers) { numbers[2] = numbers[0] * numbers[0] + numbers[1]; }

TEST_F(PlantedRace, MultiplyAddsAreFused) {
  tensor.assign(std::vector<float>{1 + 0x1p-12F, -1 - 0x1p-11F, 0, 0, 0, 0, 0, 0});
  cuda::launch(one, {1, 1}, multiply_and_add, numbers);
  EXPECT_EQ(tensor.to_host()[2], 0x1p-24F);
}

}  // namespace
}  // namespace acerlab::test
