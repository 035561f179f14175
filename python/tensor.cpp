// A tensor as Python sees it: [learners, rows, columns], with NumPy's operators, and DLPack both ways.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <cmath>
#include <limits>

#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/layout.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "python/bindings.h"
#include "python/operand.h"

namespace acerlab::python {
namespace {

constexpr std::array kShownAxes{kLearners, kRows, kCols};
constexpr const char* kTypes = "a tensor holds float32 or int32; convert the array, or copy it with asarray";

Tensor copy_of(const Tensor& x) {
  const Tensor copy = Layout::of(x).empty(x.type());
  copy_into(copy, x);
  return copy;
}

/// A GPU's kernels run later, so its array is given back only once they are done with it.
struct Borrowed {
  void operator()(std::byte* /*data*/) const noexcept {
    try {
      if (device.is_cuda()) kernels::cuda::synchronize(device.stream());
    } catch (const kernels::cuda::Fault&) {  // NOLINT(bugprone-empty-catch): the next wait reports it again
    }
  }

  nb::ndarray<nb::ro> array;
  Device device;
};

Tensor borrow(const nb::ndarray<nb::ro>& array) {
  const bool is_float = array.dtype() == nb::dtype<float>();
  const bool on_gpu = array.device_type() == nb::device::cuda::value;
  if (!is_float && array.dtype() != nb::dtype<int>()) throw nb::type_error(kTypes);
  if (!on_gpu && array.device_type() != nb::device::cpu::value)
    throw InputError("the array is neither on the CPU nor on a CUDA GPU; move it to one");
  if (array.ndim() > kShownAxes.size())
    throw InputError("the array has {} axes, and a tensor has learners, rows and columns", array.ndim());
  if (array.size() == 0 || array.size() > std::numeric_limits<int>::max())
    throw InputError("a tensor cannot have {} elements", array.size());
  Shape shape;
  Tensor::Strides strides{};
  for (std::size_t i = 0; i < array.ndim(); ++i) {
    const Axis axis = kAxes.at(kAxes.size() - array.ndim() + i);
    shape = shape.with(axis, static_cast<int>(array.shape(i)));
    strides.at(axis) = array.shape(i) > 1 ? array.stride(i) : 0;
    if (strides.at(axis) < 0) throw InputError("the array runs backwards in memory; copy it with asarray");
  }
  const Device device = device_numbered(on_gpu ? array.device_id() : -1);
  auto* const data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  return Tensor::over(device, shape, is_float ? DType::of<float>() : DType::of<int>(),
                      Memory(data, Borrowed{array, device}))
      .strided(shape, strides);
}

/// A tensor can be assigned to, so it must not share what is read-only.
Tensor borrow_or_copy(const nb::object& array) {
  if (nb::ndarray<> writable; nb::try_cast(array, writable, false))
    return borrow(nb::ndarray<nb::ro>(writable));
  nb::ndarray<nb::ro> fixed;
  if (!nb::try_cast(array, fixed, false)) throw nb::type_error(kTypes);
  return copy_of(borrow(fixed));
}

void require_values() {
  if (Recording::current() == nullptr) return;
  throw InputError(
      "a tensor has no values while a step is recorded; choose with `where`, or to look at a learner's, "
      "train with no_graph=True");
}

Tensor with_zeros_in_dead_rows(const Tensor& x) { return x.live() ? widen_rows(x, {}) : x; }

/// The same memory, once the device has finished with it. Dead rows become zeros, in a copy.
nb::ndarray<nb::array_api> lend(const Tensor& tensor) {
  require_values();
  const Tensor x = with_zeros_in_dead_rows(stop_gradient(tensor));
  x.device().synchronize();
  std::array<std::size_t, 3> shape{};
  std::ranges::transform(kShownAxes, shape.begin(), [&](Axis axis) { return x.shape()[axis]; });
  const nb::capsule owner(new Tensor(x), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return {x.untyped().data,
          shape.size(),
          shape.data(),
          owner,
          &x.strides()[kLearners],
          x.type() == DType::of<int>() ? nb::dtype<int>() : nb::dtype<float>(),
          x.device().is_cuda() ? nb::device::cuda::value : nb::device::cpu::value,
          std::max(0, x.device().index())};
}

/// A copy of a row-major array on the host, made at once: on the GPU of a number, or beside a tensor.
template <class T>
Tensor upload(const nb::ndarray<const T, nb::c_contig, nb::device::cpu>& array,
              const std::variant<int, Tensor>& place) {
  const Tensor* const beside = std::get_if<Tensor>(&place);
  return Tensor::from_host(beside != nullptr ? beside->device() : device_numbered(std::get<int>(place)),
                           borrow(nb::ndarray<nb::ro>(array)).shape(),
                           std::vector(array.data(), array.data() + array.size()));
}

Tensor on_host(const Tensor& x) {
  require_values();
  if (x.type() == DType::of<int>()) return Tensor::from_host(Device::cpu(), x.shape(), x.to_host<int>());
  return Tensor::from_host(Device::cpu(), x.shape(), with_zeros_in_dead_rows(x).to_host());
}

float only_number(const Tensor& x) {
  require_values();
  if (x.shape().elements() != 1)
    throw InputError("a tensor of shape {} is not one number; take a part, or use to_numpy",
                     x.shape().text());
  return x.type() == DType::of<int>() ? static_cast<float>(x.to_host<int>().front()) : x.to_host().front();
}

/// Slices of step 1, or single entries, whose axis stays.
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
    } else if (!nb::try_cast(parts[i], begin)) {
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
  return x;
}

auto reduction(Tensor (*over_both)(const Tensor&), Tensor (*over_one)(const Tensor&, Axis)) {
  return [=](const Tensor& x, std::optional<int> axis) {
    if (!axis) return over_both(x);
    if (*axis == 0 || std::abs(*axis) > 2)
      throw InputError("the axis cannot be {}; give 1 for the rows, or 2 or -1 for the columns", *axis);
    return over_one(x, *axis == 1 || *axis == -2 ? kRows : kCols);
  };
}

/// A whole power is a product, which takes a negative x too.
Tensor raised(const Tensor& x, float power) {
  if (!std::isfinite(power) || power != std::floor(power))  // the logarithm of 0 would spoil the gradient
    return where(x, exp(power * log(where(x, x, 1))), std::pow(0.0F, power));
  if (power <= 1) return power == 1 ? x : power == 0 ? where(x, 1, 1) : 1 / raised(x, -power);
  const Tensor even = square(raised(x, std::floor(power / 2)));
  return std::fmod(power, 2) == 0 ? even : even * x;
}

void bind_operators(nb::class_<Tensor>& tensor) {
  using Binary = Tensor (*)(const Operand&, const Operand&);
  const auto both_ways = [&](const char* name, const char* reflected, Binary op) {
    tensor
        .def(
            name, [op](const Tensor& a, const Operand& b) { return op(a, b); }, nb::is_operator())
        .def(
            reflected, [op](const Tensor& b, const Operand& a) { return op(a, b); }, nb::is_operator());
  };
  both_ways("__add__", "__radd__", acerlab::operator+);
  both_ways("__sub__", "__rsub__", acerlab::operator-);
  both_ways("__mul__", "__rmul__", acerlab::operator*);
  both_ways("__truediv__", "__rtruediv__", acerlab::operator/);
  both_ways("__lt__", "__gt__", acerlab::operator<);
  both_ways("__le__", "__ge__", acerlab::operator<=);
  tensor
      .def(
          "__eq__", [](const Tensor& a, const Operand& b) { return equal(a, b); }, nb::is_operator())
      .def(
          "__ne__", [](const Tensor& a, const Operand& b) { return 1 - equal(a, b); }, nb::is_operator())
      .def("__neg__", [](const Tensor& x) { return -x; })
      .def("__abs__", [](const Tensor& x) { return relu(x) + relu(-x); })
      .def("__matmul__", matmul, nb::is_operator())
      .def("__pow__", raised, nb::is_operator())
      .def("__getitem__", part_of);
  tensor.attr("__array_ufunc__") = nb::none();  // so that NumPy's numbers leave an operator to the tensor
}

}  // namespace

void bind_tensor(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<Tensor> tensor(module, "Tensor",
                            "[learners, rows, columns] of float32 or int32, on one device.");
  bind_operators(tensor);
  tensor.def_prop_ro("shape", [](const Tensor& x) { return std::tuple(x.learners(), x.rows(), x.cols()); })
      .def_prop_ro("device", [](const Tensor& x) { return x.device().name(); })
      .def_prop_ro("live", [](const Tensor& x) { return x.live() ? std::optional(x.live()) : std::nullopt; })
      .def_prop_ro("depends_on_variables", [](const Tensor& x) { return x.origin().node != nullptr; })
      .def_prop_ro("mT", [](const Tensor& x) { return transpose(with_zeros_in_dead_rows(x)); })
      .def("reshape",
           [](const Tensor& x, int rows, int cols) {
             if (x.live()) throw InputError("a batch's rows vary in number, so they cannot be reshaped");
             return reshape(x, {x.learners(), rows, cols});
           })
      .def("sum", reduction(sum, sum), "axis"_a = nb::none())
      .def("mean", reduction(mean, mean), "axis"_a = nb::none())
      .def("max", reduction(max, max), "axis"_a = nb::none())
      .def(
          "assign",
          [](const Tensor& to, const Operand& from) {
            // A copy cannot overlap `to`.
            copy_into(to, broadcast_to(from.is_number ? Tensor::filled(to.device(), {1}, from.number)
                                                      : copy_of(from.tensor),
                                       to.shape()));
          },
          "values"_a, "Overwrites it in place, as a step that is recorded may.")
      .def("_on_host", on_host)
      .def("__array__",
           [](const Tensor& x, const nb::args& args, const nb::kwargs& wishes) {
             return nb::module_::import_("acerlab.tensor")
                 .attr("to_numpy")(x)
                 .attr("__array__")(*args, **wishes);
           })
      .def("__float__", only_number)
      .def("__bool__", [](const Tensor& x) { return only_number(x) != 0; })
      .def("__repr__",
           [](const Tensor& x) {
             const nb::object values = Recording::current() != nullptr
                                           ? nb::str("being recorded")
                                           : nb::module_::import_("acerlab.tensor").attr("to_numpy")(x);
             return nb::str("Tensor({} x {} x {} on {}:\n{})")
                 .format(x.learners(), x.rows(), x.cols(), x.device().name(), values);
           })
      .def("__dlpack__",
           [](const Tensor& x, const nb::kwargs& wishes) {
             return nb::cast(lend(x)).attr("__dlpack__")(**wishes);
           })
      .def("__dlpack_device__", [](const Tensor& x) {
        return x.device().is_cuda() ? std::tuple(nb::device::cuda::value, x.device().index())
                                    : std::tuple(nb::device::cpu::value, 0);
      });
  module.def("borrow", borrow_or_copy)
      .def("upload", upload<float>)
      .def("upload", upload<int>)
      .def(
          "synchronize", [](int gpu) { device_numbered(gpu).synchronize(); },
          nb::call_guard<nb::gil_scoped_release>())
      .def("stream",
           [](int gpu) { return reinterpret_cast<std::uintptr_t>(Device::cuda(gpu).stream().handle); });
}

}  // namespace acerlab::python
