#include "tests/sim/streams.h"

#include "kernels/cuda/launch.cuh"

namespace acerlab::test {

int priority_of(Device device) {
  int priority = 0;
  kernels::cuda::check(cudaStreamGetPriority(kernels::cuda::native(device.stream()), &priority),
                       "asking for a priority");
  return priority;
}

}  // namespace acerlab::test
