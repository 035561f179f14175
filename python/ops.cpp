// Binds the general ops of engine/ops.h that are functions of acerlab.tensor rather than methods of Tensor.
#include "engine/ops.h"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "engine/views.h"
#include "python/bindings.h"
#include "python/operand.h"
#include "python/writes.h"

namespace acerlab::python {
namespace {

/// Numbers the axis in the shape to which the tensors broadcast.
Axis axis_among(const char* op, const std::vector<Tensor>& tensors, int number) {
  if (tensors.empty()) return kCols;
  return inner_axis(
      op, std::ranges::max(tensors, {}, [](const Tensor& x) { return x.shape().rank(); }).shape(), number);
}

}  // namespace

void bind_ops(nb::module_& module) {
  using namespace nb::literals;
  using Unary = Tensor (*)(const Tensor&);
  const std::initializer_list<std::pair<const char*, Unary>> unary{
      {"relu", relu}, {"tanh", tanh}, {"sigmoid", sigmoid}, {"exp", exp},
      {"log", log},   {"sqrt", sqrt}, {"abs", abs},         {"square", square}};
  for (const auto& [name, op] : unary) module.def(name, op);
  for (const auto& [name, op] : {std::pair("log_softmax", &log_softmax), std::pair("softmax", &softmax)}) {
    module.def(
        name,
        [name = name, op = op](const Tensor& logits, const std::optional<Tensor>& mask, int axis) {
          return op(logits, mask.value_or(Tensor()), axis_among(name, {logits, mask.value_or(logits)}, axis));
        },
        "logits"_a, "mask"_a = nb::none(), nb::kw_only(), "axis"_a = -1,
        "Normalises along an axis. An entry whose mask is 0 gets the probability 0, or its logarithm -1e30.");
  }
  module.def("minimum", minimum)
      .def("maximum", maximum)
      .def("where", where, "condition"_a, "yes"_a, "no"_a,
           "Returns `yes` where the condition is not 0, and `no` elsewhere.")
      .def(
          "to_float", [](const Tensor& x) { return x.type() == DType::of<float>() ? copy(x) : to_float(x); },
          "Returns a float32 copy.")
      .def(
          "to_integer", [](const Tensor& x) { return x.holds_integers() ? copy(x) : to_integer(x); },
          "Returns an int32 copy, rounded towards zero.")
      .def(
          "broadcast_to",
          [](const Tensor& x, const std::vector<int>& shape) {
            return view_of(broadcast_to(x, Shape::of(shape)));
          },
          "x"_a, "shape"_a, "Returns a view that repeats the axes of size 1.")
      .def(
          "gather",
          [](const Tensor& x, const Tensor& indices, int axis) {
            return gather(x, indices, axis_among("gather", {x, indices}, axis));
          },
          "x"_a, "indices"_a, "axis"_a = -1,
          "Selects entries along an axis by int32 indices, as take_along_axis does. An index out of range "
          "gives NaN.")
      .def(
          "scatter_add",
          [](const Tensor& values, const Tensor& indices, int size, int axis) {
            return scatter_add(values, indices, size, axis_among("scatter_add", {values, indices}, axis));
          },
          "values"_a, "indices"_a, "size"_a, "axis"_a = -1,
          "Returns `size` sums along an axis. Sum j adds the values whose int32 index is j, in their order.")
      .def("one_hot", one_hot, "indices"_a, "width"_a,
           "Turns a column of int32 indices into rows that are 1 at their index. A row of several indices "
           "counts them.")
      .def(
          "concat",
          [](const std::vector<Tensor>& parts, int axis) {
            return concat(parts, axis_among("concat", parts, axis));
          },
          "parts"_a, "axis"_a = -1, "Concatenates the parts along an axis. Their other axes broadcast.")
      .def(
          "linear_scan",
          [](const Tensor& a, const Tensor& b, int axis) {
            return linear_scan(a, b, axis_among("linear_scan", {a, b}, axis));
          },
          "a"_a, "b"_a, "axis"_a,
          "Returns h, where h[i] = a[i] * h[i - 1] + b[i] along an axis, and h[0] = b[0].")
      .def("unfold", unfold)
      .def("arange", [](int count, const Tensor& beside) { return arange(beside.device(), count); })
      .def("seeds",
           [](const std::vector<std::uint64_t>& seeds, const Tensor& beside) {
             return Tensor::from_host(beside.device(), {static_cast<int>(seeds.size()), 1, 1}, seeds);
           })
      .def("draw",
           [](bool is_normal, const Tensor& like, const Tensor& seeds, const Tensor& counter, int stream) {
             const RandomAddress address{seeds, counter, stream};
             return is_normal ? normal(like, address) : uniform(like, address);
           });
}

}  // namespace acerlab::python
