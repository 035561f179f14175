// Describes which memory a tensor covers, without owning it. The graph of a recorded step is made of these.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "engine/shape.h"
#include "kernels/view.h"

namespace acerlab {

/// One allocation. A recorded step gives its temporaries no address until it has planned its memory.
struct Buffer {
  Shape shape;  ///< that it was allocated with
  std::size_t bytes;
  bool has_initial_values;  ///< whether it was filled from the host, rather than by an op
  std::byte* address = nullptr;
};

/// A strided array within a buffer.
struct Region {
  explicit operator bool() const { return buffer != nullptr; }
  /// Returns the address of the first element.
  std::byte* address() const { return buffer->address + offset; }
  /// Returns the stride with which a kernel reads the axis, which is 0 if the axis broadcasts.
  std::int64_t stride(Axis axis) const { return shape[axis] == 1 ? 0 : strides[axis]; }
  bool is_contiguous() const;

  /// A range of bytes, counted from the start of the buffer.
  struct Extent {
    std::int64_t begin, end;
  };
  /// Returns the bytes from the lowest element to the highest. With a `period`, it ignores the axes that
  /// step by a multiple of that many bytes, so the region lies within that extent and its repetitions.
  Extent extent(std::int64_t period = 0) const;

  /// Returns the view that a hand-written kernel takes. The rank must be at most 3.
  template <class T>
  kernels::View<T> view(const int* live = nullptr) const {
    return {reinterpret_cast<T*>(address()),
            shape[kChannels],
            shape[kLearners],
            shape[kRows],
            shape[kCols],
            stride(kChannels),
            stride(kLearners),
            stride(kRows),
            stride(kCols),
            live};
  }

  /// Returns whether both have the same elements in the same order.
  bool operator==(const Region& other) const;

  std::shared_ptr<Buffer> buffer;
  std::int64_t offset = 0;  ///< of the first element, in bytes
  DType type;
  Shape shape;
  Strides strides{};
};

/// Returns false only if the regions certainly have no byte in common.
bool may_overlap(const Region& a, const Region& b);

}  // namespace acerlab
