// Binds what acerlab.nn is made of: the layers of engine/nn/modules.h, and models.
#include "engine/nn/modules.h"

#include "lab/settings/config.h"
#include "python/bindings.h"
#include "python/callbacks.h"

namespace acerlab::python {
namespace {

using Sizes = std::vector<int>;
using Name = const std::string&;

/// Returns a module that calls `function(observation, names of its cells)`. Any thread may call or destroy
/// it.
rl::NetworkModule module_of(nb::callable function) {
  const std::shared_ptr<PyObject> held(function.release().ptr(), [](PyObject* object) {
    with_gil_quietly("releasing a module", [&] { nb::steal(object).reset(); });
  });
  return [held](const Tensor& observation, const rl::Spaces& spaces) {
    return with_gil([&] { return nb::cast<nn::Outputs>(nb::handle(held.get())(observation, spaces.cells)); });
  };
}

}  // namespace

void bind_modules(nb::module_& module) {
  using nb::arg;
  module
      .def("parameter",
           [](Name name, const Sizes& sizes, double mean, double deviation) {
             return nn::parameter(name, sizes, {mean, deviation});
           })
      .def("state", nn::state)
      .def("keep", nn::keep)
      .def(
          "linear",
          [](Name name, int outputs, std::optional<double> deviation, const Tensor& x) {
            return nn::Linear{name, outputs, deviation}(x);
          },
          arg(), arg(), arg().none(), arg())
      .def("embedding",
           [](Name name, int count, int size, const Tensor& x) {
             return nn::Embedding{name, count, size}(x);
           })
      .def("layer_norm",
           [](Name name, double epsilon, const Tensor& x) {
             return nn::LayerNorm{name, epsilon}(x);
           })
      .def("convolution",
           [](Name name, int outputs, const Sizes& window, const Sizes& steps, const Sizes& padding,
              const Tensor& x) {
             return nn::Convolution{name, outputs, window, steps, padding}(x);
           })
      .def(
          "attention",
          [](Name name, int heads, const Tensor& x, const std::optional<Tensor>& mask) {
            return nn::Attention{name, heads}(x, mask.value_or(Tensor()));
          },
          arg(), arg(), arg(), arg().none())
      .def("gru",
           [](Name name, int size, double longest, const Tensor& x) {
             return nn::Gru{name, size, longest}(x);
           })
      .def("min_gru",
           [](Name name, int size, double longest, const Tensor& x) {
             return nn::MinGru{name, size, longest}(x);
           })
      .def("network", [](nb::callable function) {
        return lab::network(module_of(std::move(function))).from("network");
      });

  nb::class_<nn::Model>(module, "Model")
      .def("__init__", [](nn::Model* self, int inputs,
                          const nn::Module& function) { new (self) nn::Model(nn::trace(inputs, function)); })
      .def("initial", [](const nn::Model& self, const std::vector<std::uint64_t>& seeds,
                         int gpu) { return self.initial(device_numbered(gpu), seeds, 0); })
      .def_prop_ro("state_size", &nn::Model::state_size)
      .def_prop_ro("text", &nn::Model::text)
      .def_prop_ro("results",
                   [](const nn::Model& self) {
                     std::vector<std::pair<Sizes, bool>> all;
                     for (const auto& [sizes, holds_integers] : self.results())
                       all.emplace_back(sizes, holds_integers);
                     return all;
                   })
      .def("layers",
           [](const nn::Model& self, const Tensor& weights) {
             std::vector<std::tuple<std::string, std::optional<Tensor>, Tensor>> layers;
             for (const auto& [weight, bias] : self.parameters().unpack(weights))
               layers.emplace_back(self.parameters().names()[layers.size()],
                                   weight ? std::optional(weight) : std::nullopt, bias);
             return layers;
           })
      .def(
          "__call__",
          [](const nn::Model& self, const Tensor& weights, const Tensor& x,
             const std::optional<Tensor>& state) {
            return self(contiguous(weights), x, state.value_or(Tensor()));
          },
          arg(), arg(), arg().none());
}

}  // namespace acerlab::python
