// Declares the parts of the extension module acerlab._core that are bound in their own source files.
#pragma once

#include <nanobind/nanobind.h>

#include "engine/tensor.h"

namespace acerlab::python {

namespace nb = nanobind;

/// Returns the GPU with this index, or the CPU for -1.
inline Device device_numbered(int index) { return index < 0 ? Device::cpu() : Device::cuda(index); }

/// The three tensor axes that Python sees. The first holds independent models that train side by side.
inline constexpr std::array kShownAxes{kLearners, kRows, kCols};

void bind_tensor(nb::module_& module);
/// Binds conversions between tensors and the arrays of other libraries.
void bind_exchange(nb::module_& module, nb::class_<Tensor>& tensor);
/// Binds the tensor ops, autodiff, the network, Retrace, Adam, and the recording and replay of steps.
void bind_engine(nb::module_& module);
/// Binds the support for RL algorithms whose loss is a Python function.
void bind_learners(nb::module_& module);

}  // namespace acerlab::python
