// Binds the ways to take a view of a Tensor: indexing, reshaping and permuting.
#include <fmt/format.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "engine/layout.h"
#include "engine/views.h"
#include "python/bindings.h"
#include "python/writes.h"

namespace acerlab::python {
namespace {

/// Returns the parts of an index, with its ellipsis, or else its end, spelled out as whole slices.
nb::list spelled_out(const nb::object& key, int rank) {
  nb::list parts(nb::isinstance<nb::tuple>(key) ? key : nb::make_tuple(key));
  std::size_t gap = parts.size();
  int used = 0;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i].is(nb::ellipsis()) && gap == parts.size()) {
      gap = i;
    } else if (!parts[i].is_none()) {
      ++used;
    }
  }
  if (used > rank)
    throw nb::index_error(fmt::format("the tensor has {} axes, and the index names {}", rank, used).c_str());
  if (gap < parts.size()) nb::del(parts[gap]);
  for (; used < rank; ++used)
    parts.insert(static_cast<Py_ssize_t>(gap), nb::slice(nb::none(), nb::none(), nb::none()));
  return parts;
}

Tensor part_along(const Tensor& x, Axis axis, nb::handle index) {
  const int size = x.shape()[axis];
  int first = 0, count = 1, step = 1;
  if (nb::isinstance<nb::slice>(index)) {
    const auto [start, stop, stride, length] = nb::borrow<nb::slice>(index).compute(size);
    if (length == 0)
      throw nb::index_error(fmt::format("the slice takes nothing from an axis of {}", size).c_str());
    first = static_cast<int>(start), count = static_cast<int>(length),
    step = count > 1 ? static_cast<int>(stride) : 1;
  } else if (nb::isinstance<nb::bool_>(index) || !nb::try_cast(index, first)) {
    throw nb::type_error("a tensor's index is a whole number or a slice; gather takes a tensor of them");
  } else if (first < -size || first >= size) {
    throw nb::index_error(fmt::format("there is no entry {} in an axis of {}", first, size).c_str());
  } else if (first < 0) {
    first += size;
  }
  if (count == size && step == 1) return x;
  if (Layout::of(x).is_ragged_along(axis))
    throw nb::index_error("a batch's rows vary in number, so they cannot be cut");
  const int last = first + (count - 1) * step;
  return step > 0 ? slice(x, axis, first, last + 1, step)
                  : flip(slice(x, axis, last, first + 1, -step), axis);
}

/// Accepts the sizes, or the order of axes, either as separate arguments or as one sequence.
std::vector<int> whole_numbers(const nb::args& given, const char* example) {
  std::vector<int> numbers;
  if (!nb::try_cast(given, numbers) && (given.size() != 1 || !nb::try_cast(given[0], numbers)))
    throw nb::type_error(fmt::format("give whole numbers, as in {}", example).c_str());
  return numbers;
}

/// One or two sizes describe a learner's matrix, and more include the learners. As in NumPy, one may be -1.
Tensor reshaped(const Tensor& x, const nb::args& given) {
  std::vector<int> sizes = whole_numbers(given, "reshape(-1, 2)");
  const std::string asked = fmt::format("({})", fmt::join(sizes, ", "));
  if (sizes.size() == 1) sizes.insert(sizes.begin(), 1);
  if (sizes.size() == 2) sizes.insert(sizes.begin(), x.learners());
  const auto product = [&] { return std::accumulate(sizes.begin(), sizes.end(), 1.0, std::multiplies()); };
  const auto elements = static_cast<double>(x.shape().elements());
  if (std::ranges::count(sizes, -1) == 1 && product() < 0)
    *std::ranges::find(sizes, -1) = static_cast<int>(elements / -product());
  if (sizes.empty() || sizes[0] != x.learners() || std::ranges::min(sizes) < 1 || product() != elements) {
    const std::vector<int> own = x.shape().sizes();
    Check("reshape", x)
        .fail(fmt::format("a learner's {} entries cannot be reshaped to {}",
                          fmt::join(own.begin() + 1, own.end(), " by "), asked));
  }
  return reshape(x, Shape::of(sizes));
}

}  // namespace

Tensor part_of(Tensor x, const nb::object& key) {
  const Shape whole = x.shape();
  std::vector<int> sizes;
  for (int number = 0; const nb::handle index : spelled_out(key, whole.rank())) {
    if (index.is_none()) {
      if (number == 0) throw nb::index_error("the learners' axis stays first, so None cannot precede it");
      sizes.push_back(1);
      continue;
    }
    const Axis axis = whole.axis(number++);
    x = part_along(x, axis, index);
    if (nb::isinstance<nb::slice>(index) || axis == kLearners || whole.rank() == 3)
      sizes.push_back(x.shape()[axis]);
  }
  return view_of(sizes == x.shape().sizes() ? x : reshape(x, Shape::of(sizes)));
}

void bind_views(nb::class_<Tensor>& tensor) {
  tensor.def("__getitem__", part_of, nb::arg().none())
      .def("reshape", reshaped,
           "Returns the entries in another shape, as a view if their order in memory allows it.")
      .def(
          "permute",
          [](const Tensor& x, const nb::args& order) {
            return permute(x, whole_numbers(order, "permute(0, 2, 1)"));
          },
          "Returns a view with the axes in another order. Axis 0, the learners, stays first.")
      .def_prop_ro("mT", transpose, "A view with the last two axes swapped.");
}

}  // namespace acerlab::python
