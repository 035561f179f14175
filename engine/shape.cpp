#include "engine/shape.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "engine/error.h"

namespace acerlab {

namespace {

void check_sizes(const auto& sizes, std::size_t fewest, std::size_t most) {
  if (sizes.size() < fewest || sizes.size() > most ||
      std::ranges::any_of(sizes, [](int size) { return size < 1; }))
    throw TensorError(fmt::format("shape: [{}] must have {} to {} sizes, each at least 1",
                                  fmt::join(sizes, ", "), fewest, most));
}

}  // namespace

Shape::Shape(std::initializer_list<int> sizes) {
  constexpr std::array kNamed{kChannels, kLearners, kRows, kCols};
  check_sizes(sizes, 0, kNamed.size());
  for (std::size_t i = kNamed.size() - sizes.size(); const int size : sizes) sizes_[kNamed[i++]] = size;
}

Shape Shape::of(const std::vector<int>& sizes) {
  check_sizes(sizes, 1, kMostAxes);
  Shape shape;
  shape.rank_ = static_cast<int>(sizes.size());
  for (int i = 0; i < shape.rank_; ++i) shape.sizes_[shape.axis(i)] = sizes[i];
  return shape;
}

Axis Shape::axis(int number) const {
  if (number < -rank_ || number >= rank_)
    throw TensorError(fmt::format("there is no axis {} in the shape [{}]", number, fmt::join(sizes(), ", ")));
  const int from_left = number < 0 ? number + rank_ : number;
  return from_left == 0 ? kLearners : static_cast<Axis>(kCols + 1 - rank_ + from_left);
}

std::vector<int> Shape::sizes() const {
  std::vector<int> all(rank_);
  for (int i = 0; i < rank_; ++i) all[i] = sizes_[axis(i)];
  return all;
}

std::int64_t Shape::elements() const {
  std::int64_t product = 1;
  for (const int size : sizes_) product *= size;
  return product;
}

Strides Shape::packed_strides() const {
  Strides strides{};
  strides[kCols] = 1;
  for (int axis = kCols; axis > 0; --axis) strides[axis - 1] = strides[axis] * sizes_[axis];
  return strides;
}

Shape Shape::with(Axis axis, int size) const {
  if (size < 1) throw TensorError(fmt::format("shape: an axis of {} cannot have the size {}", text(), size));
  Shape shape = *this;
  shape.sizes_[axis] = size;
  return shape.with_rank(rank_);
}

Shape Shape::with_rank(int rank) const {
  const auto* first =
      std::find_if(&sizes_[kInnerAxes.front()], sizes_.end(), [](int size) { return size > 1; });
  Shape shape = *this;
  shape.rank_ = std::max(rank, 1 + static_cast<int>(sizes_.end() - first));
  return shape;
}

std::string Shape::text() const {
  std::vector<int> shown = sizes();
  if (sizes_[kChannels] > 1) {
    shown.insert(shown.begin(), sizes_[kChannels]);
  } else if (rank_ == 3 && sizes_[kLearners] == 1) {
    shown.erase(shown.begin());
  }
  return fmt::format("[{}]", fmt::join(shown, ", "));
}

}  // namespace acerlab
