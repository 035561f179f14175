// Moves tensors in and out of Python, by DLPack and by copies to and from NumPy. A tensor with `live()`
// counts is a training batch, in which each learner (independent model) uses only its first rows.
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>

#include <limits>

#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/ops.h"
#include "engine/recording.h"
#include "engine/views.h"
#include "python/bindings.h"

namespace acerlab::python {
namespace {

constexpr const char* kTypes = "a tensor holds float32 or int32; convert the array, or copy it with asarray";

/// A deleter that keeps a borrowed array alive until the GPU's pending kernels have finished with it.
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
  if (array.ndim() > kMostAxes)
    throw InputError("the array has {} axes, and a tensor has at most {}", array.ndim(), kMostAxes);
  if (array.size() == 0 || array.size() > std::numeric_limits<int>::max())
    throw InputError("a tensor cannot have {} elements", array.size());
  const int axes = static_cast<int>(array.ndim());
  std::vector<int> sizes(std::max(3 - axes, 0), 1);
  sizes.insert(sizes.end(), array.shape_ptr(), array.shape_ptr() + axes);
  Region region{.type = is_float ? DType::of<float>() : DType::of<int>(), .shape = Shape::of(sizes)};
  for (int i = 0; i < axes; ++i)
    region.strides.at(region.shape.axis(i - axes)) = array.shape(i) > 1 ? array.stride(i) : 0;

  // The storage runs from the array's lowest element to its highest.
  const auto [begin, end] = region.extent();
  const std::int64_t word = sizeof(float), words = (end - begin) / word;
  if (words > std::numeric_limits<int>::max())
    throw InputError("the array's elements span {} places in memory; copy it with asarray", words);
  const Device device = device_numbered(on_gpu ? array.device_id() : -1);
  auto* const data = static_cast<std::byte*>(const_cast<void*>(array.data()));
  return Tensor::over(device, {static_cast<int>(words)}, region.type,
                      Memory(data + begin, Borrowed{array, device}))
      .strided(region.shape, region.strides, -begin / word);
}

/// Copies a read-only array instead of sharing it, since tensors can be written to.
Tensor borrow_or_copy(const nb::object& array) {
  if (nb::ndarray<> writable; nb::try_cast(array, writable, false))
    return borrow(nb::ndarray<nb::ro>(writable));
  nb::ndarray<nb::ro> fixed;
  if (!nb::try_cast(array, fixed, false)) throw nb::type_error(kTypes);
  return copy(borrow(fixed));
}

/// Copies a row-major host array immediately. `place` is a GPU index (-1 for the CPU) or a tensor's device.
template <class T>
Tensor upload(const nb::ndarray<const T, nb::c_contig, nb::device::cpu>& array,
              const std::variant<int, Tensor>& place) {
  const Tensor* const beside = std::get_if<Tensor>(&place);
  return Tensor::from_host(beside != nullptr ? beside->device() : device_numbered(std::get<int>(place)),
                           borrow(nb::ndarray<nb::ro>(array)).shape(),
                           std::vector(array.data(), array.data() + array.size()));
}

void require_values(const Tensor& x) {
  if (Recording::current() == nullptr) return x.storage().require_values();
  throw InputError(
      "a tensor has no values while a step is recorded; choose with `where`, or to look at a learner's, "
      "train with no_graph=True");
}

/// Copies to the host only the rows that a reduction would include, zero-padding the shorter learners.
template <class T>
Tensor turns_on_host(const Tensor& batch) {
  const Axis ragged = batch.ragged_axis(), outermost = batch.shape().axis(1);
  const Tensor x = swap_axes(stop_gradient(batch), ragged, outermost);
  const std::size_t rows = x.shape()[outermost], width = x.shape().elements() / x.learners() / rows;
  const std::vector<int> counts = x.live().to_host<int>();
  const std::vector<T> values = x.to_host<T>();
  const std::vector<float> flags = x.reduced_rows() ? x.reduced_rows().to_host() : std::vector<float>();
  std::vector<std::vector<T>> own(counts.size());
  for (int learner = 0; learner < x.learners(); ++learner) {
    for (std::size_t row = learner * rows, end = row + counts[learner]; row < end; ++row) {
      if (flags.empty() || flags[row] != 0)
        std::copy_n(&values[row * width], width, std::back_inserter(own[learner]));
    }
  }
  const std::size_t size = std::ranges::max(own, {}, &std::vector<T>::size).size();
  std::vector<T> all;
  for (std::vector<T>& one : own) {
    one.resize(size);
    all.insert(all.end(), one.begin(), one.end());
  }
  const Shape shape = x.shape().with(outermost, static_cast<int>(size / width));
  return swap_axes(Tensor::from_host(Device::cpu(), shape, all), ragged, outermost);
}

/// Returns a row-major copy of x on a device, without a batch's dead and skipped rows.
template <class T>
Tensor copy_on(Device device, const Tensor& x) {
  const Tensor turns = x.live() ? turns_on_host<T>(x) : x;
  return Tensor::from_host(device, turns.shape(), turns.to_host<T>());
}

Tensor copy_on(Device device, const Tensor& x) {
  require_values(x);
  return x.holds_integers() ? copy_on<int>(device, x) : copy_on<float>(device, x);
}

double only_number(const Tensor& x) {
  require_values(x);
  if (x.shape().elements() != 1)
    throw InputError("a tensor of shape {} is not one number; take a part, or use to_numpy",
                     x.shape().text());
  return x.holds_integers() ? x.to_host<int>().front() : double{x.to_host().front()};
}

/// Exports a tensor once the device has finished with it. Batches, and read-only or reversed tensors, are
/// copied.
nb::ndarray<nb::array_api> lend(Tensor x, std::optional<bool> copies) {
  require_values(x);
  x = stop_gradient(x);
  if (x.live() || x.storage().is_read_only) {
    if (copies == false) throw nb::buffer_error("a read-only tensor cannot be shared; allow a copy");
    copies = true;
  }
  // PyTorch ends the process if it is given a negative stride.
  if (std::ranges::any_of(kAxes, [&](Axis axis) { return x.region().stride(axis) < 0; })) {
    if (copies == false) throw nb::buffer_error("a reversed tensor cannot be shared; allow a copy");
    copies = true;
  }
  if (x.live()) {
    x = copy_on(x.device(), x);
  } else if (copies == true) {
    x = copy(x);
  }
  x.device().synchronize();
  x.storage().is_shared = true;
  x.storage().exported = x.bytes();
  x.notice_outside_writes();

  std::vector<std::size_t> shape;
  std::vector<std::int64_t> strides;
  for (int number = 0; number < x.shape().rank(); ++number) {
    shape.push_back(x.shape()[x.shape().axis(number)]);
    strides.push_back(std::abs(x.strides()[x.shape().axis(number)]));
  }
  const nb::capsule owner(new Tensor(x), [](void* held) noexcept { delete static_cast<Tensor*>(held); });
  return {x.region().address(),
          shape.size(),
          shape.data(),
          owner,
          strides.data(),
          x.holds_integers() ? nb::dtype<int>() : nb::dtype<float>(),
          x.device().is_cuda() ? nb::device::cuda::value : nb::device::cpu::value,
          std::max(0, x.device().index())};
}

/// Implements NumPy's `__array__`. It shares the memory only if `copies` is false.
nb::object as_array(const Tensor& x, nb::handle type, std::optional<bool> copies) {
  using namespace nb::literals;
  const bool shares = copies == false;
  if (shares && (x.device().is_cuda() || x.live() || x.storage().is_read_only))
    throw InputError("NumPy cannot share the memory of a read-only tensor, or of one on a GPU; allow a copy");
  const nb::module_ numpy = nb::module_::import_("numpy");
  const nb::object array = numpy.attr("from_dlpack")(shares ? x : copy_on(Device::cpu(), x));
  return shares ? numpy.attr("array")(array, type, "copy"_a = false) : numpy.attr("asarray")(array, type);
}

nb::str text_of(const Tensor& x) {
  const LastReplay& made_in = x.storage().recording;
  const bool has_values = Recording::current() == nullptr && (!made_in || *made_in > 0);
  return nb::str("Tensor({} on {}:\n{})")
      .format(fmt::to_string(fmt::join(x.shape().sizes(), " x ")), x.device().name(),
              has_values ? as_array(x, nb::none(), {}) : nb::str("being recorded"));
}

}  // namespace

void bind_exchange(nb::module_& module, nb::class_<Tensor>& tensor) {
  using namespace nb::literals;
  tensor.def("__array__", as_array, "dtype"_a = nb::none(), "copy"_a = nb::none())
      .def("__float__", only_number)
      .def("__int__", [](const Tensor& x) { return nb::int_(nb::float_(only_number(x))); })
      .def("__bool__", [](const Tensor& x) { return only_number(x) != 0; })
      .def("__repr__", text_of)
      .def(
          "__dlpack__",
          [](const Tensor& x, std::optional<bool> copies, const nb::kwargs& wishes) {
            return nb::cast(lend(x, copies)).attr("__dlpack__")(**wishes);
          },
          nb::kw_only(), "copy"_a = nb::none(), "wishes"_a)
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
