// The parts of acerlab._core that have files of their own.
#pragma once

#include <nanobind/nanobind.h>

#include "engine/device.h"

namespace acerlab::python {

namespace nb = nanobind;

/// A GPU, or for -1 the CPU.
inline Device device_numbered(int index) { return index < 0 ? Device::cpu() : Device::cuda(index); }

/// Tensor, and its exchange with other libraries.
void bind_tensor(nb::module_& module);
/// The general ops, autodiff, the network, Retrace, Adam and recordings.
void bind_engine(nb::module_& module);
/// Learners whose loss is a Python function.
void bind_learners(nb::module_& module);

}  // namespace acerlab::python
