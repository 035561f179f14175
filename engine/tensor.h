// A handle on a strided array in a device's memory. Copies of a handle share the array. engine/shape.h
// explains its axes. One of them, by default the rows, may be ragged: each learner's leading rows are "live"
// (in use), and the rest are "dead" spare capacity. A recorded step is a replayable graph of ops
// (engine/recording.h).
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

/// Identifies the autodiff node, if any, that produced a tensor, and which of its outputs the tensor is.
struct Origin {
  std::shared_ptr<Node> node;
  int output = 0;
  bool is_stopped = false;  ///< set by `stop_gradient`: the tensor is a constant, whatever is assigned to it
};

class Tensor {
 public:
  /// Creates an absent tensor, for optional arguments.
  Tensor() = default;

  /// Allocates uninitialised memory. In a step that is being recorded, that waits until an address is needed.
  template <class T = float>
  static Tensor empty(Device device, const Shape& shape) {
    return empty(device, shape, DType::of<T>());
  }
  static Tensor empty(Device device, const Shape& shape, DType type);
  /// Allocates uninitialised floats, with each row aligned to a cache line.
  static Tensor aligned(Device device, const Shape& shape);

  /// Wraps row-major memory that another library allocated.
  static Tensor over(Device device, const Shape& shape, DType type, std::shared_ptr<std::byte> data) {
    return {device, shape, type, std::move(data), Storage::Source::kOtherLibrary};
  }

  /// Copies row-major host data immediately. If a recorded step creates such a tensor and writes to it, every
  /// replay starts from these values.
  template <class T>
  static Tensor from_host(Device device, const Shape& shape, const std::vector<T>& values) {
    return from_bytes(device, shape, DType::of<T>(), std::as_bytes(std::span(values)));
  }
  template <class T>
  static Tensor filled(Device device, const Shape& shape, const T& value) {
    return from_host(device, shape, std::vector<T>(shape.elements(), value));
  }

  /// Returns all elements, row-major, including dead rows. Waits for the device, so it cannot be recorded.
  template <class T = float>
  std::vector<T> to_host() const {
    std::vector<T> values(shape().elements());
    read(DType::of<T>(), std::as_writable_bytes(std::span(values)));
    return values;
  }
  /// Does what `to_host` does, for any element type.
  std::vector<std::byte> to_bytes() const {
    std::vector<std::byte> bytes(shape().elements() * type().size);
    read(type(), bytes);
    return bytes;
  }
  /// Overwrites every element from row-major host data. Waits for the device, so it cannot be recorded.
  template <class T>
  void assign(const std::vector<T>& values) const {
    write(DType::of<T>(), std::as_bytes(std::span(values)));
  }
  /// Copies a GPU tensor, keeping its strides, to `device`, which must be another stream of the same GPU.
  /// Waits for both streams. The copy of an absent tensor is absent.
  Tensor copied_to(Device device) const;

  explicit operator bool() const { return storage_ != nullptr; }
  Device device() const { return device_; }
  const Region& region() const { return region_; }
  DType type() const { return region_.type; }
  bool holds_integers() const { return type() == DType::of<int>(); }
  const Shape& shape() const { return region_.shape; }
  const Strides& strides() const { return region_.strides; }
  int channels() const { return shape()[kChannels]; }
  int learners() const { return shape()[kLearners]; }
  int rows() const { return shape()[kRows]; }
  int cols() const { return shape()[kCols]; }
  bool is_contiguous() const { return region_.is_contiguous(); }
  /// Returns whether both tensors start at the same element of the same storage, or are both absent.
  bool aliases(const Tensor& other) const {
    return storage_ == other.storage_ && region_.offset == other.region_.offset;
  }

  /// Returns the live row counts, i32 [learners, 1, 1], or an absent tensor if all rows are live. Ops read
  /// the counts on the device when they run, so one recorded step serves any batch size up to `rows()`.
  Tensor live() const { return live_ ? *live_ : Tensor(); }
  /// Returns a non-differentiable view with different live row counts.
  Tensor with_live(const Tensor& counts) const;
  /// Returns the axis that the live counts apply to. It means nothing if there are none.
  Axis ragged_axis() const { return live_ ? live_->counted_ : kRows; }
  /// Call these two on a tensor of live counts. They return and set the axis that it counts.
  Axis counted_axis() const { return counted_; }
  Tensor counting(Axis axis) const;
  /// Call this on a tensor of live counts. It returns counts under which reductions over rows skip the rows
  /// where `flags`, f32 [learners, rows, 1], is 0. Other ops still compute every live row.
  Tensor reducing_only(const Tensor& flags) const;
  /// Returns the `reducing_only` flags of this tensor's live counts, or an absent tensor if there are none.
  Tensor reduced_rows() const { return live_ && live_->reduced_ ? *live_->reduced_ : Tensor(); }

  /// Returns a non-differentiable view that starts `offset` elements in, with all rows live. Bounds are not
  /// checked; engine/views.h has the safe, differentiable views.
  Tensor strided(const Shape& shape, const Strides& strides, std::int64_t offset = 0) const;

  /// For a tensor of structs, returns a strided view of one member. An enum reads as i32.
  template <class Struct, class T>
  Tensor field(T Struct::*member) const {
    static_assert(sizeof(Struct) % sizeof(T) == 0);
    const Struct sample{};
    const auto offset =
        reinterpret_cast<const char*>(&(sample.*member)) - reinterpret_cast<const char*>(&sample);
    return field(DType::of<Struct>(), DType::of<std::conditional_t<std::is_enum_v<T>, int, T>>(), offset);
  }

  /// Returns the view that hand-written kernels take, empty for an absent tensor. A recording keeps the
  /// memory alive, and takes the view to be an argument of the next op that is launched.
  template <class T = float>
  kernels::In<T> in() const {
    return view<const T>(DType::of<T>());
  }
  template <class T = float>
  kernels::Out<T> out() const {
    return view<T>(DType::of<T>());
  }
  /// Returns a view for a kernel that accepts any element type. The strides count elements, not bytes.
  kernels::Out<std::byte> untyped() const { return view<std::byte>(type()); }
  /// Returns the region for a node of the graph to use. Throws TensorError if its values are not the right
  /// ones.
  const Region& use() const;

  const Origin& origin() const { return origin_; }
  Tensor with_origin(Origin origin) const;

  Storage& storage() const { return *storage_; }
  bool shares_storage(const Tensor& other) const { return storage_ && storage_ == other.storage_; }
  bool is_sole_owner() const { return storage_.use_count() == 1; }
  /// Returns the memory from the lowest element to the highest, including any gaps.
  std::span<std::byte> bytes() const;
  /// An op must call this before it overwrites an argument, so that autodiff and recordings see the write.
  /// Throws TensorError if several elements share one address, as in a broadcast view.
  void prepare_write(const char* op) const;
  /// Records a write if another library has changed the memory. Only CPU memory is checked.
  void notice_outside_writes() const;

 private:
  Tensor(Device device, const Shape& shape, DType type, std::shared_ptr<std::byte> data,
         Storage::Source source);
  static Tensor from_bytes(Device device, const Shape& shape, DType type, std::span<const std::byte> bytes);
  void read(DType type, std::span<std::byte> bytes) const;
  void write(DType type, std::span<const std::byte> bytes) const;
  Tensor field(DType whole, DType part, std::ptrdiff_t offset) const;
  /// Gives the tensor memory if it has none, for a hand-written op to read or write.
  void lend(DType type, bool is_written) const;

  template <class T>
  kernels::View<T> view(DType type) const {
    if (!*this) return {};
    lend(type, !std::is_const_v<T>);
    return region_.view<T>(live_ ? live_->in<int>().data : nullptr);
  }

  Region region_;
  std::shared_ptr<Storage> storage_;
  Device device_;
  std::shared_ptr<const Tensor> live_, reduced_;
  Axis counted_ = kRows;
  Origin origin_;
};

using NamedTensors = std::vector<std::pair<std::string, Tensor>>;

/// A sparse matrix. Each row lists its nonzero entries as (index, value) Cells, in increasing index order.
struct SparseRows {
  Tensor cells;   ///< Cell [learners, rows, most entries per row]; carries the matrix's live row counts
  Tensor counts;  ///< i32 [learners, rows, 1]: the number of entries in each row
  int cols = 0;
};

}  // namespace acerlab
