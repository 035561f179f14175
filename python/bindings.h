// The parts of acerlab._core that have files of their own.
#pragma once

#include <nanobind/nanobind.h>

namespace acerlab::python {

/// Tensor, and its exchange with other libraries.
void bind_tensor(nanobind::module_& module);
/// The general ops, autodiff, the network, Retrace, Adam and recordings.
void bind_engine(nanobind::module_& module);
/// Learners whose loss is a Python function.
void bind_learners(nanobind::module_& module);

}  // namespace acerlab::python
