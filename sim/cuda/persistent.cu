#include "kernels/cuda/persistent.cuh"

#include "sim/cuda/world.cuh"

namespace acerlab::sim {

void TrainOnDialogues::on_cuda(kernels::Stream stream) const {
  kernels::cuda::launch_persistent(stream, training, DialogueWorld{cycle, training.agent.space.summaries()});
}

}  // namespace acerlab::sim
