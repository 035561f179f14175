// Binds the classes of acerlab.tensor other than Tensor itself, and autodiff.
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <filesystem>

#include "engine/adam.h"
#include "engine/autodiff.h"
#include "engine/graph/print.h"
#include "engine/network.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "python/bindings.h"
#include "python/retrace.h"
#include "python/writes.h"

namespace acerlab::python {
namespace {

/// Returns the innermost line of Python that is outside this package, such as "model.py:12".
std::string users_line() {
  if (Py_IsInitialized() == 0 || PyGILState_Check() == 0) return {};
  for (nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
       frame && !frame.is_none(); frame = frame.attr("f_back")) {
    const nb::str module(frame.attr("f_globals").attr("get")("__name__"));
    if (std::string_view(module.c_str()).starts_with("acerlab.")) continue;
    // A file's name need not be valid UTF-8.
    const auto path =
        nb::cast<nb::bytes>(frame.attr("f_code").attr("co_filename").attr("encode")("utf-8", "replace"));
    return fmt::format("{}:{}", std::filesystem::path(path.c_str()).filename().string(),
                       nb::cast<int>(frame.attr("f_lineno")));
  }
  return {};
}

void bind_network(nb::module_& module) {
  nb::class_<Network>(module, "Network")
      .def("__init__",
           [](Network* self, int inputs, const std::vector<int>& hidden,
              const std::vector<std::pair<std::string, int>>& widths) {
             std::vector<Network::Head> heads;
             for (const auto& [name, width] : widths) heads.push_back({name, width});
             new (self) Network(inputs, hidden, heads);
           })
      .def("initial",
           [](const Network& self, const std::vector<std::uint64_t>& seeds, float deviation, int gpu) {
             return self.parameters().initial(device_numbered(gpu), seeds, deviation);
           })
      .def("layers",
           [](const Network& self, const Tensor& weights) {
             std::vector<std::pair<Tensor, Tensor>> layers;
             for (const auto& [weight, bias] : self.parameters().unpack(weights))
               layers.emplace_back(weight, bias);
             return layers;
           })
      .def("__call__", [](const Network& self, const Tensor& weights, const Tensor& x) {
        return self.on_dense(contiguous(weights), x);
      });
}

void bind_adam(nb::module_& module) {
  nb::class_<Adam>(module, "Adam")
      .def("__init__",
           [](Adam* self, const Tensor& weights, const std::vector<float>& rates) {
             std::vector<kernels::AdamScalars> scalars;
             for (const float rate : rates) scalars.push_back({.learning_rate = rate});
             new (self) Adam(stop_gradient(weights), scalars);
           })
      .def("step",
           [](const Adam& self, const Tensor& gradient) {
             require_writable(self.weights());
             self.step({contiguous(gradient)});
           })
      .def("set_learning_rates",
           [](const Adam& self, const std::vector<float>& rates) {
             require_writable(self.weights());
             self.set_learning_rates(rates);
           })
      .def("diverged", &Adam::diverged);
}

}  // namespace

void bind_engine(nb::module_& module) {
  CallSite::find_lines_with(users_line);
  bind_ops(module);
  module
      .def(
          "variable", [](const Tensor& x) { return variable(view_of(x)); },
          "Returns a view of the same memory, with respect to which gradients can be taken.")
      .def(
          "stop_gradient", [](const Tensor& x) { return stop_gradient(view_of(x)); },
          "Returns a view of the same memory, through which no gradient flows.")
      .def("gradients",
           [](const Tensor& loss, const std::vector<Tensor>& targets, bool creates_graph) {
             return gradients({loss}, targets,
                              creates_graph ? Gradient::kDifferentiable : Gradient::kConstant);
           })
      .def("retrace", retrace_rollouts);
  bind_network(module);
  bind_adam(module);
  struct Named {
    std::optional<Scope> scope;
  };
  nb::class_<Named>(module, "Scope")
      .def("__init__",
           [](Named* self, const std::string& name) { new (self) Named{std::make_optional<Scope>(name)}; })
      .def("close", [](Named& self) { self.scope.reset(); });
  nb::class_<Recording>(module, "Recording")
      .def("__init__",
           [](Recording* self, int gpu, const std::function<void()>& step, bool fuses) {
             new (self) Recording(device_numbered(gpu), step, fuses ? Fusion::kOn : Fusion::kOff);
           })
      .def_prop_ro("launches", &Recording::launches)
      .def("as_text", [](const Recording& self) { return graph::as_text(self.graph()); })
      .def("as_dot", [](const Recording& self) { return graph::as_dot(self.graph()); })
      .def_prop_ro("has_dropped_an_input", &Recording::has_dropped_an_input)
      .def("has_input", [](const Recording& self, const Tensor& x) { return self.has_input(x.storage()); })
      .def("replay", &Recording::replay, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace acerlab::python
