// Declares the parts of the extension module acerlab._core that are bound in their own source files.
#pragma once

#include <fmt/format.h>
#include <nanobind/nanobind.h>

#include "engine/check.h"
#include "engine/tensor.h"

namespace acerlab::python {

namespace nb = nanobind;

/// Returns the GPU with this index, or the CPU for -1.
inline Device device_numbered(int index) { return index < 0 ? Device::cpu() : Device::cuda(index); }

/// Returns the place of an axis that is numbered as in NumPy. It refuses the learners', which no op mixes.
inline Axis inner_axis(const char* op, const Shape& shape, int number) {
  if (number % shape.rank() == 0 || std::abs(number) > shape.rank())
    Check(op, Device::cpu())
        .fail(fmt::format("the axis cannot be {} in the shape ({}), whose axis 0 holds the learners", number,
                          fmt::join(shape.sizes(), ", ")));
  return shape.axis(number);
}

/// Indexes with slices, integers, None and an ellipsis. An integer drops its axis as in NumPy, except that
/// the learners' stays, and a tensor of three axes keeps them all.
Tensor part_of(Tensor x, const nb::object& key);

void bind_tensor(nb::module_& module);
void bind_views(nb::class_<Tensor>& tensor);
/// Binds conversions between tensors and the arrays of other libraries.
void bind_exchange(nb::module_& module, nb::class_<Tensor>& tensor);
/// Binds the general ops that are functions rather than methods.
void bind_ops(nb::module_& module);
/// Binds autodiff, the network, Retrace, Adam, and the recording and replay of steps.
void bind_engine(nb::module_& module);
/// Binds modules, and the models that are made of them.
void bind_modules(nb::module_& module);
/// Binds the support for RL algorithms whose loss is a Python function.
void bind_worlds(nb::module_& module);
void bind_learners(nb::module_& module);

}  // namespace acerlab::python
