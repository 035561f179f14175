#include "engine/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/error.h"

namespace acerlab {

Shape::Shape(std::initializer_list<int> sizes) {
  if (sizes.size() > sizes_.size() || std::ranges::any_of(sizes, [](int size) { return size < 1; }))
    throw TensorError(
        fmt::format("shape: [{}] must have at most 4 sizes, each at least 1", fmt::join(sizes, ", ")));
  std::ranges::copy_backward(sizes, sizes_.end());
}

Shape Shape::with(Axis axis, int size) const {
  auto sizes = sizes_;
  sizes[axis] = size;
  return {sizes[0], sizes[1], sizes[2], sizes[3]};
}

std::int64_t Shape::elements() const {
  std::int64_t product = 1;
  for (const int size : sizes_) product *= size;
  return product;
}

std::string Shape::text() const {
  const auto* first = std::find_if(sizes_.begin(), &sizes_[kRows], [](int size) { return size > 1; });
  return fmt::format("[{}]", fmt::join(first, sizes_.end(), ", "));
}

}  // namespace acerlab
