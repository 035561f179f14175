#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace acerlab {

/// A tensor has up to this many axes, of which the first holds the learners: independent models that train
/// side by side. The channels, which stack the gradients of several losses in one backward pass, are not
/// counted.
inline constexpr int kMostAxes = 6;

/// The place of an axis in a Shape. The axes after the learners' are aligned to the right, as broadcasting
/// aligns them, so the rows and columns are always the last two. Shape::axis gives the others.
enum Axis : int { kChannels, kLearners, kRows = kMostAxes - 1, kCols };
inline constexpr std::array kInnerAxes{Axis{2}, Axis{3}, Axis{4}, kRows, kCols};
inline constexpr std::array kAxes{kChannels, kLearners, Axis{2}, Axis{3}, Axis{4}, kRows, kCols};

/// The distance between neighbouring elements along each Axis, counted in elements.
using Strides = std::array<std::int64_t, kAxes.size()>;

class Shape {
 public:
  Shape() = default;
  /// Makes a shape of rank 3. The sizes fill [channels, learners, rows, columns] from the right, so {3, 4} is
  /// 3 rows of 4, for one learner and one channel.
  Shape(std::initializer_list<int> sizes);
  /// Makes a shape of any rank. The first size is the number of learners.
  static Shape of(const std::vector<int>& sizes);

  int rank() const { return rank_; }
  /// Returns the place of an axis that is numbered as in NumPy: 0 is the learners', and −1 the last.
  Axis axis(int number) const;
  /// Returns the size of each axis, from the learners on.
  std::vector<int> sizes() const;
  int operator[](Axis axis) const { return sizes_[axis]; }
  std::int64_t elements() const;
  Strides packed_strides() const;

  /// Resizes an axis, and raises the rank if that is needed to hold it.
  Shape with(Axis axis, int size) const;
  /// Adds or removes axes of size 1 after the learners'. It removes no larger one.
  Shape with_rank(int rank) const;
  /// Returns text such as "[3, 4]". A single channel is omitted, and at rank 3 so is a single learner.
  std::string text() const;

  bool operator==(const Shape&) const = default;

 private:
  std::array<int, kAxes.size()> sizes_{1, 1, 1, 1, 1, 1, 1};
  int rank_ = 3;
};

/// An element type: a number, or any plain struct with a `kTypeName`.
struct DType {
  std::string_view name;
  std::size_t size = 0;

  template <class T>
  static constexpr DType of() {
    static_assert(std::is_trivially_copyable_v<T>);
    if constexpr (std::is_same_v<T, float>) {
      return {"f32", sizeof(T)};
    } else if constexpr (std::is_same_v<T, int>) {
      return {"i32", sizeof(T)};
    } else if constexpr (std::is_same_v<T, std::uint64_t>) {
      return {"u64", sizeof(T)};
    } else if constexpr (std::is_same_v<T, std::uint8_t>) {
      return {"u8", sizeof(T)};
    } else {
      return {T::kTypeName, sizeof(T)};
    }
  }

  bool operator==(const DType&) const = default;
};

}  // namespace acerlab
