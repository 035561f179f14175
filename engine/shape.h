#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <type_traits>

namespace acerlab {

/// Every tensor has these four axes. Channels stack the gradients of several losses in one backward pass, and
/// learners are independent models that train side by side.
enum Axis : int { kChannels, kLearners, kRows, kCols };
inline constexpr std::array kAxes{kChannels, kLearners, kRows, kCols};

class Shape {
 public:
  Shape() = default;
  /// Sizes fill the axes from the right, so {3, 4} is 3 rows of 4, for one learner and one channel.
  Shape(std::initializer_list<int> sizes);

  int operator[](Axis axis) const { return sizes_[axis]; }
  Shape with(Axis axis, int size) const;
  std::int64_t elements() const;
  /// Returns text such as "[3, 4]". Leading channel and learner axes of size 1 are omitted.
  std::string text() const;

  bool operator==(const Shape&) const = default;

 private:
  std::array<int, 4> sizes_{1, 1, 1, 1};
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
