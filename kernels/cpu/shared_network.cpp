#include "kernels/shared_network.h"

#include "kernels/cpu/product.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/shared_network.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/lanes-inl.h"
#include "kernels/rows/shared_network-inl.h"

ACERLAB_LANES_BEGIN

struct OneThread {
  HWY_INLINE static void multiply(const Product& product) { cpu::multiply(product); }
  template <class Body>
  HWY_INLINE static void for_each(int count, Body body) {
    for (int i = 0; i < count; ++i) body(i);
  }
  HWY_INLINE static void sync() {}
};

void shared_forward(const SharedForward& op) {
  for (int learner = 0; learner < op.cells.learners; ++learner) {
    for (int channel = 0; channel < op.channels(); ++channel) {
      const SharedTile<OneThread> pass(op.net, op.plan.workspace, op.scratch.data,
                                       (channel == 0 ? op.weights : op.average).row(learner, 0));
      for_each_tile(op.plan, 0, {learner, channel, 0, op.cells.live_rows(learner)}, [&](const RowTile& tile) {
        pass.forward(tile, op.cells, op.counts);
        pass.write(tile, op.heads);
      });
    }
  }
}

void shared_backward(const SharedBackward& op) {
  for (int learner = 0; learner < op.cells.learners; ++learner) {
    const SharedTile<OneThread> pass(op.net, op.plan.workspace, op.scratch.data, op.weights.row(learner, 0));
    pass.begin_backward();
    for (int channel = 0; channel < op.gradient.channels; ++channel) {
      float* const gradient = op.gradient.row(learner, 0, channel);
      std::fill_n(gradient, op.gradient.cols, 0.0F);
      for_each_tile(op.plan, 0, {learner, channel, 0, op.cells.live_rows(learner)}, [&](const RowTile& tile) {
        pass.forward(tile, op.cells, op.counts);
        pass.backward(tile, op, gradient);
      });
    }
  }
}

ACERLAB_LANES_END

ACERLAB_ON_CPU(SharedForward, shared_forward)
ACERLAB_ON_CPU(SharedBackward, shared_backward)

#if HWY_ONCE
namespace acerlab::kernels {

SharedPlan SharedPlan::for_cpu(const SharedTopology& net, int rows, bool backward) {
  constexpr int kTileRows = 24;  // a multiple of every register tile's rows
  return {{net, std::min(rows, kTileRows), backward, 0}, 1};
}

}  // namespace acerlab::kernels
#endif
