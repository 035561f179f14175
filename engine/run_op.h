#pragma once

#include "engine/device.h"
#include "engine/work_meter.h"
#include "kernels/cuda/runtime.h"
#include "kernels/probe.h"

namespace acerlab {

/// Runs an op (see kernels/op.h) on the CPU, or queues it on a GPU. Profilers see it under `name`.
template <class Op>
void run_op(Device device, const Op& op, const char* name) {
  const kernels::Probe probe(name, &op);
  if (device.is_cuda()) {
    const kernels::cuda::Range range(name);
    const kernels::Stream stream = device.stream();
    const auto held = kernels::cuda::lock_stream(stream);
    op.on_cuda(stream);
  } else {
    op.on_cpu();
  }
  report_work(device, op);
}

}  // namespace acerlab
