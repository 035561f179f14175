// Binds Tensor as [learners, rows, columns] with NumPy's operators. Learners are independent models that
// train side by side. A tensor with `live()` counts is a training batch, whose number of rows varies.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <fmt/format.h>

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

/// Indexes with slices of step 1 or with integers. Unlike in NumPy, an integer index keeps its axis.
Tensor part_of(Tensor x, const nb::object& key) {
  nb::list parts(nb::isinstance<nb::tuple>(key) ? key : nb::make_tuple(key));
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (!parts[i].is(nb::ellipsis())) continue;
    nb::del(parts[i]);
    while (parts.size() < kShownAxes.size())
      parts.insert(static_cast<Py_ssize_t>(i), nb::slice(nb::none(), nb::none(), nb::none()));
    break;
  }
  if (parts.size() > kShownAxes.size()) throw nb::index_error("a tensor has three axes");
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Axis axis = kShownAxes.at(i);
    const int size = x.shape()[axis];
    int begin = 0, count = 1;
    if (nb::isinstance<nb::slice>(parts[i])) {
      const auto [start, stop, step, length] = nb::borrow<nb::slice>(parts[i]).compute(size);
      if (step != 1) throw nb::index_error("a slice of a tensor has the step 1");
      begin = static_cast<int>(start), count = static_cast<int>(length);
    } else if (nb::isinstance<nb::bool_>(parts[i]) || !nb::try_cast(parts[i], begin)) {
      throw nb::type_error("a tensor's index is a whole number or a slice; gather takes a tensor of them");
    } else if (begin < -size || begin >= size) {
      throw nb::index_error(fmt::format("there is no entry {} in an axis of {}", begin, size).c_str());
    } else if (begin < 0) {
      begin += size;
    }
    if (count == size) continue;
    if (axis == kRows && x.live())
      throw nb::index_error("a batch's rows vary in number, so they cannot be cut");
    x = slice(x, axis, begin, begin + count);
  }
  return view_of(x);
}

/// Accepts (columns), (rows, columns) or (learners, rows, columns). As in NumPy, one size may be -1.
Tensor reshaped(const Tensor& x, const nb::args& given) {
  if (x.live()) throw InputError("a batch's rows vary in number, so they cannot be reshaped");
  std::vector<int> sizes;
  if (!nb::try_cast(given, sizes) && (given.size() != 1 || !nb::try_cast(given[0], sizes)))
    throw nb::type_error("a shape is whole numbers, as in reshape(-1, 2)");
  const std::string asked = fmt::format("({})", fmt::join(sizes, ", "));
  if (sizes.size() == 1) sizes.insert(sizes.begin(), 1);
  if (sizes.size() == 2) sizes.insert(sizes.begin(), x.learners());
  if (sizes.size() == 3 && std::ranges::count(sizes, -1) == 1 && std::ranges::count(sizes, 0) == 0)
    *std::ranges::find(sizes, -1) = static_cast<int>(x.shape().elements() / -sizes[0] / sizes[1] / sizes[2]);
  if (sizes.size() != 3 || sizes[0] != x.learners() || sizes[1] < 1 ||
      std::int64_t{sizes[1]} * sizes[2] != std::int64_t{x.rows()} * x.cols())
    throw InputError("a learner's {} by {} entries cannot be reshaped to {}", x.rows(), x.cols(), asked);
  return reshape(x, {sizes[0], sizes[1], sizes[2]});
}

/// The transpose of a batch. A tensor cannot have a varying number of columns, so this supports only the ops
/// that reduce over them.
struct TransposedBatch {
  Tensor turns;
};

Axis axis_numbered(int axis) {
  if (axis == 0 || std::abs(axis) > 2)
    throw InputError("the axis cannot be {}; give 1 for the rows, or 2 or -1 for the columns", axis);
  return axis == 1 || axis == -2 ? kRows : kCols;
}

void bind_reduction(nb::class_<Tensor>& tensor, nb::class_<TransposedBatch>& transposed, const char* name,
                    Tensor (*over_both)(const Tensor&), Tensor (*over_one)(const Tensor&, Axis)) {
  using namespace nb::literals;
  const auto reduce = [=](const Tensor& x, std::optional<int> axis) {
    return axis ? over_one(x, axis_numbered(*axis)) : over_both(x);
  };
  const auto reduce_transposed = [=](const TransposedBatch& x, std::optional<int> axis) {
    if (!axis) return nb::cast(over_both(x.turns));
    return nb::object(nb::cast(over_one(x.turns, axis_numbered(*axis) == kRows ? kCols : kRows)).attr("mT"));
  };
  tensor.def(name, reduce, "axis"_a = nb::none());
  transposed.def(name, reduce_transposed, "axis"_a = nb::none());
}

/// Converts an operand, uploading an array or list to the device of `x`. Returns nullopt for other types.
std::optional<Operand> to_operand(const Tensor& x, nb::handle given) {
  const bool is_array = nb::isinstance<nb::list>(given) || nb::isinstance<nb::tuple>(given) ||
                        (nb::hasattr(given, "ndim") && nb::cast<int>(given.attr("ndim")) > 0);
  if (is_array) return nb::cast<Tensor>(nb::module_::import_("acerlab.tensor").attr("asarray")(given, x));
  if (Tensor tensor; nb::try_cast(given, tensor, false)) return tensor;
  if (float number = 0; nb::try_cast(given, number)) return number;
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
  nb::class_<Tensor> tensor(module, "Tensor",
                            "A float32 or int32 array of shape [learners, rows, columns], on one device.");
  bind_operator(tensor, "add", "radd", acerlab::operator+);
  bind_operator(tensor, "sub", "rsub", acerlab::operator-);
  bind_operator(tensor, "mul", "rmul", acerlab::operator*);
  bind_operator(tensor, "truediv", "rtruediv", acerlab::operator/);
  bind_operator(tensor, "pow", "rpow", acerlab::pow);
  bind_operator(tensor, "matmul", "rmatmul", product);
  bind_operator(tensor, "lt", "gt", acerlab::operator<);
  bind_operator(tensor, "le", "ge", acerlab::operator<=);
  bind_operator(tensor, "eq", "", equal);
  bind_operator(tensor, "ne", "", [](const Operand& a, const Operand& b) { return 1 - equal(a, b); });
  tensor.attr("__array_ufunc__") = nb::none();  // makes NumPy defer binary operators to the tensor
  tensor.def("__neg__", [](const Tensor& x) { return -x; })
      .def("__abs__", [](const Tensor& x) { return relu(x) + relu(-x); })
      .def("__getitem__", part_of)
      .def("__setitem__",
           [](const Tensor& x, const nb::object& key, nb::handle values) { write(part_of(x, key), values); })
      .def("assign", write, "values"_a, "Overwrites the tensor in place. A recorded step may do this.")
      .def("reshape", reshaped)
      .def("_make_read_only", [](const Tensor& x) { x.storage().is_read_only = true; })
      .def_prop_ro("shape", [](const Tensor& x) { return std::tuple(x.learners(), x.rows(), x.cols()); })
      .def_prop_ro("device", [](const Tensor& x) { return x.device().name(); })
      .def_prop_ro("is_batch", [](const Tensor& x) { return static_cast<bool>(x.live()); })
      .def_prop_ro("depends_on_variables", [](const Tensor& x) { return !dependences_of(x).empty(); })
      .def_prop_ro("mT", [](const Tensor& x) {
        return x.live() ? nb::cast(TransposedBatch{view_of(x)}) : nb::cast(transpose(x));
      });

  nb::class_<TransposedBatch> transposed(
      module, "TransposedBatch",
      "The transpose of a training batch. It supports only `@`, `sum`, `mean`, `max` and `mT`.");
  transposed.def_prop_ro("mT", [](const TransposedBatch& x) { return Tensor(x.turns); })
      .def(
          "__matmul__",
          [](const TransposedBatch& x, const Tensor& y) {
            return matmul(transpose(widen_rows(x.turns, {})), y);
          },
          nb::is_operator());
  bind_reduction(tensor, transposed, "sum", sum, sum);
  bind_reduction(tensor, transposed, "mean", mean, mean);
  bind_reduction(tensor, transposed, "max", max, max);
  bind_exchange(module, tensor);
}

}  // namespace acerlab::python
