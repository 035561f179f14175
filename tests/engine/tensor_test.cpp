// Tensors, recorded steps, and the arena behind them.
#include "engine/tensor.h"

#include "engine/autodiff.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "tests/engine/errors.h"
#include "tests/support/backend.h"
#include "tests/support/compare.h"

namespace acerlab::test {
namespace {

ACERLAB_BACKEND_SUITE(Tensors)
ACERLAB_BACKEND_SUITE(Recordings)

TEST_P(Tensors, AssignThroughAViewLeavesTheRest) {
  const Tensor x = Tensor::from_host<float>(device(), {2, 3}, {1, 2, 3, 4, 5, 6});
  const Tensor corner = slice(transpose(x), kRows, 1, 3);
  EXPECT_FALSE(corner.is_contiguous());
  EXPECT_TRUE(near(corner, {2, 5, 3, 6}, 0));
  corner.assign<float>({-2, -5, -3, -6});
  EXPECT_TRUE(near(x, {1, -2, -3, 4, -5, -6}, 0));
}

TEST_P(Tensors, AlignedRowsStartOnCacheLines) {
  const kernels::In<float> view = Tensor::aligned(device(), {2, 3, 17}).in();
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(view.row(1, 2)) % 64, 0);
  EXPECT_EQ(view.row_stride, 32);
}

TEST_P(Tensors, ErrorsNameBothValues) {
  const Tensor x = zeros(device(), {2, 3, 4});
  EXPECT_TRUE(refuses([] { Shape{2, 0}; }, {"shape", "[2, 0]"}));
  EXPECT_TRUE(refuses(
      [] {
        Tensor::from_host<float>(device(), {2, 2}, {1});
      },
      {"from_host", "4 values", "not 1"}));
  EXPECT_TRUE(refuses([&] { x.to_host<int>(); }, {"to_host", "f32", "i32"}));
  EXPECT_TRUE(refuses([&] { x.assign<float>({1, 2}); }, {"assign", "24 values", "not 2"}));
  EXPECT_TRUE(refuses(
      [&] {
        x.with_live(Tensor::filled(device(), {3, 1, 1}, 0));
      },
      {"[3, 1, 1]", "[2, 1, 1]"}));
}

TEST_P(Recordings, AReplaySeesNewCountsAndValuesAndNeedsNothingOfTheHost) {
  const Tensor counts = Tensor::from_host<int>(device(), {2, 1, 1}, {1, 3});
  const Tensor x = Tensor::from_host<float>(device(), {2, 3, 1}, {1, 2, 3, 4, 5, 6}).with_live(counts);
  const Tensor weight = Tensor::filled(device(), {2, 1, 1}, 1.0F);
  const Recording step(device(), [&] {
    const Tensor leaf = variable(weight);
    copy_into(weight, weight + gradients({sum(matmul(x, leaf))}, {leaf})[0]);
  });
  EXPECT_TRUE(near(weight, {1, 1}, 0)) << "recording runs nothing";

  const auto before = emulator_counters();
  step.replay();
  if (const auto after = emulator_counters()) {
    EXPECT_EQ(after->allocations, before->allocations);
    EXPECT_EQ(after->host_waits, before->host_waits);
    EXPECT_EQ(after->kernel_launches, before->kernel_launches);
    EXPECT_EQ(after->graph_launches, before->graph_launches + 1);
  }
  EXPECT_TRUE(near(weight, {2, 16}, 0));

  counts.assign<int>({2, 0});
  step.replay();
  EXPECT_TRUE(near(weight, {5, 16}, 0));
}

TEST_P(Recordings, KeepTheirInputsAndConstantsAlive) {
  const Tensor total = zeros(device(), {1, 1});
  const Recording step(device(), [&, input = Tensor::filled(device(), {1, 1}, 2.0F)] {
    copy_into(total, total + input * Tensor::filled(device(), {1, 1}, 3.0F));
  });
  const Tensor newcomer = Tensor::filled(device(), {1, 1}, -1.0F);  // would take memory that was let go
  step.replay();
  step.replay();
  EXPECT_TRUE(near(total, 12, 0));
}

TEST_P(Recordings, RefuseWhatNeedsTheHost) {
  const Tensor x = zeros(device(), {1, 1});
  const auto record = [](const std::function<void()>& step) { return [step] { Recording(device(), step); }; };
  EXPECT_TRUE(refuses(record([&] { x.to_host(); }), {"to_host", "recorded"}));
  EXPECT_TRUE(refuses(record([&] { x.assign<float>({1}); }), {"assign", "recorded"}));
  EXPECT_TRUE(refuses(record([] { device().synchronize(); }), {"synchronize", "recorded"}));
  EXPECT_TRUE(refuses(record(record([] {})), {"record", "recorded"}));
  if (device().is_cuda()) {
    EXPECT_TRUE(refuses(record([] { zeros(Device::cpu(), {1, 1}); }), {"cpu", "cuda:0"}));
  }
  EXPECT_TRUE(near(x + 1, 1, 0)) << "after a failed recording, ops run at once again";
}

TEST(Arena, LendsABlockAgainOnlyOnceItIsBack) {
  auto arena = std::make_shared<Arena>(Device::cpu());
  const auto borrow = [&] { return arena->borrow(64, next_moment()); };
  Memory first = borrow();
  const std::byte* address = first.get();
  const Memory second = borrow();
  EXPECT_NE(second.get(), address);
  const Moment while_in_use = next_moment();
  first.reset();
  const Memory needed_earlier = arena->borrow(64, while_in_use);
  EXPECT_NE(needed_earlier.get(), address);
  EXPECT_EQ(borrow().get(), address);

  const Memory foreign = allocate(Device::cpu(), 64);
  arena->keep(foreign);
  EXPECT_EQ(foreign.use_count(), 2);
  arena.reset();
  EXPECT_EQ(foreign.use_count(), 1);
  *second = std::byte{1};  // a loan outlives its arena, or the sanitizer objects
}

}  // namespace
}  // namespace acerlab::test
