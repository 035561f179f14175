// Binds the functions and classes of acerlab.tensor other than Tensor itself.
#include <nanobind/stl/array.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "engine/adam.h"
#include "engine/autodiff.h"
#include "engine/network.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "python/bindings.h"
#include "python/operand.h"
#include "python/retrace.h"
#include "python/writes.h"

namespace acerlab::python {
namespace {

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
  using namespace nb::literals;
  using Unary = Tensor (*)(const Tensor&);
  const std::initializer_list<std::pair<const char*, Unary>> unary{
      {"relu", relu}, {"tanh", tanh}, {"sigmoid", sigmoid}, {"exp", exp}, {"log", log}, {"square", square}};
  for (const auto& [name, op] : unary) module.def(name, op);
  module
      .def(
          "variable", [](const Tensor& x) { return variable(view_of(x)); },
          "Returns a view of the same memory, with respect to which gradients can be taken.")
      .def(
          "stop_gradient", [](const Tensor& x) { return stop_gradient(view_of(x)); },
          "Returns a view of the same memory, through which no gradient flows.")
      .def("minimum", minimum)
      .def("maximum", maximum)
      .def("where", where, "condition"_a, "yes"_a, "no"_a,
           "Returns `yes` where the condition is not 0, and `no` elsewhere.")
      .def("gather", gather, "x"_a, "indices"_a,
           "Selects columns in each row by int32 indices. An index out of range gives NaN.")
      .def("one_hot", one_hot, "indices"_a, "width"_a,
           "Returns rows that are 1 at their int32 index, and 0 elsewhere.")
      .def("concat", concat, "parts"_a, "Concatenates the parts along their columns.")
      .def(
          "log_softmax",
          [](const Tensor& logits, const std::optional<Tensor>& mask) {
            return log_softmax(logits, mask.value_or(Tensor()));
          },
          "logits"_a, "mask"_a = nb::none())
      .def("gradients",
           [](const Tensor& loss, const std::vector<Tensor>& targets) { return gradients({loss}, targets); })
      .def("retrace", retrace_rollouts);
  bind_network(module);
  bind_adam(module);
  nb::class_<Recording>(module, "Recording")
      .def("__init__",
           [](Recording* self, int gpu, const std::function<void()>& step) {
             new (self) Recording(device_numbered(gpu), step);
           })
      .def_prop_ro("has_dropped_an_input", &Recording::has_dropped_an_input)
      .def("has_input", [](const Recording& self, const Tensor& x) { return self.has_input(x.storage()); })
      .def("replay", &Recording::replay, nb::call_guard<nb::gil_scoped_release>());
}

}  // namespace acerlab::python
