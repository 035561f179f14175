// A handle on a strided array in a device's memory. Copies of a handle share the array.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "engine/device.h"
#include "engine/shape.h"
#include "engine/storage.h"
#include "kernels/view.h"

namespace acerlab {

struct Node;

/// The output of a node of the autodiff graph that a tensor is, if any.
struct Origin {
  std::shared_ptr<Node> node;
  int output = 0;
  bool is_stopped = false;  ///< by `stop_gradient`, so that it is a constant whatever is assigned to it
};

class Tensor {
 public:
  using Strides = std::array<std::int64_t, 4>;

  /// An absent tensor, for optional arguments.
  Tensor() = default;

  /// Uninitialised. While a step is being recorded, the memory is the recording's.
  template <class T = float>
  static Tensor empty(Device device, const Shape& shape) {
    return empty(device, shape, DType::of<T>());
  }
  static Tensor empty(Device device, const Shape& shape, DType type);
  /// Uninitialised floats whose rows each start on a cache line.
  static Tensor aligned(Device device, const Shape& shape);

  /// Row-major, in memory that comes from elsewhere.
  static Tensor over(Device device, const Shape& shape, DType type, std::shared_ptr<std::byte> data) {
    return {device, shape, type, std::move(data), Storage::Source::kOtherLibrary};
  }

  /// A copy of row-major host data, made at once. A recorded step that makes one and writes to it starts from
  /// these values in every replay.
  template <class T>
  static Tensor from_host(Device device, const Shape& shape, const std::vector<T>& values) {
    return from_bytes(device, shape, DType::of<T>(), std::as_bytes(std::span(values)));
  }
  template <class T>
  static Tensor filled(Device device, const Shape& shape, const T& value) {
    return from_host(device, shape, std::vector<T>(shape.elements(), value));
  }

  /// Every element, row-major, dead rows too. Waits for the device, so no recorded step may call it.
  template <class T = float>
  std::vector<T> to_host() const {
    std::vector<T> values(shape_.elements());
    read(DType::of<T>(), std::as_writable_bytes(std::span(values)));
    return values;
  }
  /// Overwrites every element from row-major host data. Waits for the device too.
  template <class T>
  void assign(const std::vector<T>& values) const {
    write(DType::of<T>(), std::as_bytes(std::span(values)));
  }
  /// A copy of a tensor on a GPU, with the same strides, for `device`: another stream of that GPU. It waits
  /// for both streams. The copy of an absent tensor is absent.
  Tensor copied_to(Device device) const;

  explicit operator bool() const { return data_ != nullptr; }
  Device device() const { return device_; }
  DType type() const { return type_; }
  const Shape& shape() const { return shape_; }
  const Strides& strides() const { return strides_; }
  int channels() const { return shape_[kChannels]; }
  int learners() const { return shape_[kLearners]; }
  int rows() const { return shape_[kRows]; }
  int cols() const { return shape_[kCols]; }
  bool is_contiguous() const;
  /// Whether both start at the same address.
  bool aliases(const Tensor& other) const { return data_ == other.data_; }

  /// How many rows are live: i32 [learners, 1, 1] on the device, or absent if all are. Ops read the counts
  /// when they run, so one recorded step serves batches of any size up to `rows()`.
  Tensor live() const { return live_ ? *live_ : Tensor(); }
  /// The same array under other counts, outside the autodiff graph.
  Tensor with_live(const Tensor& counts) const;
  /// Live counts, under which a reduction over rows takes only the rows where `flags` is not 0. Other ops
  /// still compute every live row. `flags` is f32 [learners, rows, 1].
  Tensor reducing_only(const Tensor& flags) const;
  /// Those flags of its live counts, or absent if every live row is reduced.
  Tensor reduced_rows() const { return live_ && live_->reduced_ ? *live_->reduced_ : Tensor(); }

  /// Another layout of the same memory, `offset` elements on, outside the autodiff graph and with all rows
  /// live. It is not checked: views.h has the safe, differentiable views.
  Tensor strided(const Shape& shape, const Strides& strides, std::int64_t offset = 0) const;

  /// One member of each struct, as a strided view.
  template <class Struct, class T>
  Tensor field(T Struct::*member) const {
    static_assert(sizeof(Struct) % sizeof(T) == 0);
    const Struct sample{};
    const auto offset =
        reinterpret_cast<const char*>(&(sample.*member)) - reinterpret_cast<const char*>(&sample);
    return field(DType::of<Struct>(), DType::of<T>(), offset);
  }

  /// The view that a kernel takes; empty for an absent tensor. A step being recorded keeps the memory alive.
  template <class T = float>
  kernels::In<T> in() const {
    return view<const T>(DType::of<T>());
  }
  template <class T = float>
  kernels::Out<T> out() const {
    return view<T>(DType::of<T>());
  }
  /// The same for a kernel that takes any element type. The strides still count elements.
  kernels::Out<std::byte> untyped() const { return view<std::byte>(type_); }

  const Origin& origin() const { return origin_; }
  Tensor with_origin(Origin origin) const;

  Storage& storage() const { return *storage_; }
  bool shares_storage(const Tensor& other) const { return storage_ && storage_ == other.storage_; }
  /// Whether no other handle refers to its memory.
  bool is_sole_owner() const { return storage_.use_count() == 1; }
  /// The memory from its first element to its last.
  std::span<std::byte> bytes() const;
  /// An op calls this before it overwrites a tensor that it was given, so that autodiff and recordings know.
  /// Throws TensorError if several of its elements share one address.
  void prepare_write(const char* op) const;
  /// Raises the version of its storage if another library has written to it. Only the CPU's can be checked.
  void notice_outside_writes() const;

 private:
  Tensor(Device device, const Shape& shape, DType type, std::shared_ptr<std::byte> data,
         Storage::Source source);
  static Tensor from_bytes(Device device, const Shape& shape, DType type, std::span<const std::byte> bytes);
  void read(DType type, std::span<std::byte> bytes) const;
  void write(DType type, std::span<const std::byte> bytes) const;
  Tensor field(DType whole, DType part, std::ptrdiff_t offset) const;
  std::byte* lend(DType type) const;

  template <class T>
  kernels::View<T> view(DType type) const {
    if (!*this) return {};
    const auto stride = [this](Axis axis) { return shape_[axis] == 1 ? 0 : strides_[axis]; };
    return {reinterpret_cast<T*>(lend(type)),
            channels(),
            learners(),
            rows(),
            cols(),
            stride(kChannels),
            stride(kLearners),
            stride(kRows),
            stride(kCols),
            live_ ? reinterpret_cast<const int*>(live_->lend(DType::of<int>())) : nullptr};
  }

  std::shared_ptr<std::byte> data_;  // points at the first element, and owns the whole allocation
  std::shared_ptr<Storage> storage_;
  Device device_;
  DType type_;
  Shape shape_;
  Strides strides_{};
  std::shared_ptr<const Tensor> live_, reduced_;
  Origin origin_;
};

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// A matrix that stores only its cells that are not zero. A row's cells have rising indices.
struct SparseRows {
  Tensor cells;   ///< Cell [learners, rows, most cells in a row]; its live rows are the matrix's
  Tensor counts;  ///< i32 [learners, rows, 1]
  int cols = 0;
};

}  // namespace acerlab
