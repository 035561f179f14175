// Binds Tensor with NumPy's operators and reductions. Its first axis holds the learners: independent models
// that train side by side. A tensor with `live()` counts is a training batch, whose number of rows varies.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/in_place.h"
#include "engine/views.h"
#include "python/bindings.h"
#include "python/operand.h"
#include "python/writes.h"

namespace acerlab::python {
namespace {

using Binary = Tensor (*)(const Operand&, const Operand&);

/// Removes the axes that a reduction has left with size 1.
Tensor without(const Tensor& x, const std::vector<Axis>& axes) {
  std::vector<int> sizes;
  for (int number = 0; number < x.shape().rank(); ++number) {
    if (const Axis axis = x.shape().axis(number); std::ranges::count(axes, axis) == 0)
      sizes.push_back(x.shape()[axis]);
  }
  return reshape(x, Shape::of(sizes));
}

void bind_reduction(nb::class_<Tensor>& tensor, const char* name, Tensor (*over_all)(const Tensor&),
                    Tensor (*over_some)(const Tensor&, const Axes&)) {
  using namespace nb::literals;
  const auto reduce = [=](const Tensor& x, const std::optional<std::variant<int, std::vector<int>>>& given,
                          bool keeps_axes) {
    if (!given) return keeps_axes ? over_all(x) : without(over_all(x), {kRows, kCols});
    const int* const one = std::get_if<int>(&*given);
    std::vector<Axis> axes;
    for (const int number : one != nullptr ? std::vector{*one} : std::get<1>(*given))
      axes.push_back(inner_axis(name, x.shape(), number));
    return keeps_axes ? over_some(x, axes) : without(over_some(x, axes), axes);
  };
  tensor.def(
      name, reduce, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = true,
      "Reduces over one axis, several, or all but the learners'. Unlike in NumPy, they are kept by default.");
}

/// Converts an operand, uploading an array or list to the device of `x`. Returns nullopt for other types.
std::optional<Operand> to_operand(const Tensor& x, nb::handle given) {
  const bool is_array =
      nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given) ||
      (!nb::isinstance<Tensor>(given) && nb::hasattr(given, "ndim") && nb::cast<int>(given.attr("ndim")) > 0);
  if (is_array) return nb::cast<Tensor>(nb::module_::import_("acerlab.tensor").attr("_operand")(given, x));
  if (nb::detail::type_caster<Operand> caster; caster.from_python(given, 0, nullptr)) return caster.value;
  return std::nullopt;
}

void bind_operator(nb::class_<Tensor>& tensor, const std::string& name, const std::string& reflected,
                   Binary op) {
  const auto bind = [&](const std::string& method, auto apply) {
    tensor.def(("__" + method + "__").c_str(),
               [apply](nb::pointer_and_handle<Tensor> self, nb::handle given) {
                 const std::optional<Operand> other = to_operand(*self.p, given);
                 return other ? apply(self, *other) : nb::not_implemented();
               },
               nb::arg().none());
  };
  bind(name, [op](auto self, const Operand& other) { return nb::cast(op(*self.p, other)); });
  if (reflected.empty()) return;
  bind(reflected, [op](auto self, const Operand& other) { return nb::cast(op(other, *self.p)); });
  if (reflected != 'r' + name) return;
  // As with Python's immutable types, `x += y` on a read-only tensor rebinds the name to a new tensor.
  bind('i' + name, [op](auto self, const Operand& other) {
    if (self.p->storage().is_read_only) return nb::cast(op(*self.p, other));
    require_writable(*self.p);
    *self.p = update(*self.p, op, other);
    return nb::borrow(self.h);
  });
}

Tensor product(const Operand& a, const Operand& b) {
  if (a.is_number || b.is_number) throw nb::type_error("@ takes two matrices; multiply by a number with *");
  return matmul(a.tensor, b.tensor);
}

void write(const Tensor& to, nb::handle given) {
  const std::optional<Operand> values = to_operand(to, given);
  if (!values) throw nb::type_error("a tensor is assigned a tensor, an array or a number");
  require_writable(to);
  assign(to, *values);
}

}  // namespace

void bind_tensor(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Tensor> tensor(
      module, "Tensor",
      "A float32 or int32 array of up to 6 axes, on one device. The first holds the learners.");
  bind_operator(tensor, "add", "radd", acerlab::operator+);
  bind_operator(tensor, "sub", "rsub", acerlab::operator-);
  bind_operator(tensor, "mul", "rmul", acerlab::operator*);
  bind_operator(tensor, "truediv", "rtruediv", acerlab::operator/);
  bind_operator(tensor, "floordiv", "rfloordiv", floor_divide);
  bind_operator(tensor, "mod", "rmod", acerlab::remainder);
  bind_operator(tensor, "pow", "rpow", acerlab::pow);
  bind_operator(tensor, "matmul", "rmatmul", product);
  bind_operator(tensor, "lt", "gt", acerlab::operator<);
  bind_operator(tensor, "le", "ge", acerlab::operator<=);
  bind_operator(tensor, "eq", "", equal);
  bind_operator(tensor, "ne", "", [](const Operand& a, const Operand& b) { return 1 - equal(a, b); });
  tensor.attr("__array_ufunc__") = nb::none();  // makes NumPy defer binary operators to the tensor
  tensor.def("__neg__", [](const Tensor& x) { return -x; })
      .def("__abs__", [](const Tensor& x) { return abs(x); })
      .def("__setitem__",
           [](const Tensor& x, const nb::object& key, nb::handle values) { write(part_of(x, key), values); })
      .def("assign", write, "values"_a, "Overwrites the tensor in place. A recorded step may do this.")
      .def(
          "argmax",
          [](const Tensor& x, int number, bool keeps_axis) {
            const Axis axis = inner_axis("argmax", x.shape(), number);
            return keeps_axis ? argmax(x, axis) : without(argmax(x, axis), {axis});
          },
          "axis"_a = -1, nb::kw_only(), "keepdims"_a = true,
          "Returns the int32 index of the first largest entry along an axis.")
      .def("_with_rank", [](const Tensor& x, int rank) { return reshape(x, x.shape().with_rank(rank)); })
      .def("_make_read_only", [](const Tensor& x) { x.storage().is_read_only = true; })
      .def_prop_ro("shape", [](const Tensor& x) { return nb::tuple(nb::cast(x.shape().sizes())); })
      .def_prop_ro("ndim", [](const Tensor& x) { return x.shape().rank(); })
      .def_prop_ro(
          "dtype",
          [](const Tensor& x) {
            return nb::module_::import_("numpy").attr("dtype")(x.holds_integers() ? "int32" : "float32");
          })
      .def_prop_ro("device", [](const Tensor& x) { return x.device().name(); })
      .def_prop_ro("is_batch", [](const Tensor& x) { return static_cast<bool>(x.live()); })
      .def_prop_ro("depends_on_variables", [](const Tensor& x) { return !dependences_of(x).empty(); });
  bind_reduction(tensor, "sum", sum, sum);
  bind_reduction(tensor, "mean", mean, mean);
  bind_reduction(tensor, "max", max, max);
  bind_reduction(tensor, "min", min, min);
  bind_reduction(tensor, "logsumexp", logsumexp, logsumexp);
  bind_views(tensor);
  bind_exchange(module, tensor);
}

}  // namespace acerlab::python
