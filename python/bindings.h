// The parts of acerlab._core that have files of their own.
#pragma once

#include <nanobind/nanobind.h>

#include "engine/tensor.h"

namespace acerlab::python {

namespace nb = nanobind;

/// A GPU, or for -1 the CPU.
inline Device device_numbered(int index) { return index < 0 ? Device::cpu() : Device::cuda(index); }

/// The axes that Python sees.
inline constexpr std::array kShownAxes{kLearners, kRows, kCols};

void bind_tensor(nb::module_& module);
/// A tensor's exchange with other libraries.
void bind_exchange(nb::module_& module, nb::class_<Tensor>& tensor);
/// The general ops, autodiff, the network, Retrace, Adam and recordings.
void bind_engine(nb::module_& module);
/// Learners whose loss is a Python function.
void bind_learners(nb::module_& module);

}  // namespace acerlab::python
