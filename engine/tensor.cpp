#include "engine/tensor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/check.h"
#include "engine/error.h"
#include "engine/memory.h"
#include "engine/recording.h"
#include "kernels/cuda/runtime.h"

namespace acerlab {
namespace {

constexpr int kFloatsInCacheLine = 16;

void copy_out(Device device, void* to, const void* from, std::size_t bytes) {
  if (device.is_cuda()) return kernels::cuda::download(device.stream(), to, from, bytes);
  std::memcpy(to, from, bytes);
}

void copy_in(Device device, void* to, const void* from, std::size_t bytes) {
  if (device.is_cuda()) return kernels::cuda::upload(device.stream(), to, from, bytes);
  std::memcpy(to, from, bytes);
}

/// Calls `visit` with each element's byte offset in `Tensor::bytes()`, and in a row-major copy of the tensor.
template <class Visit>
void for_each_element(const Region& region, Visit visit) {
  const auto size = static_cast<std::int64_t>(region.type.size);
  std::int64_t packed = 0;
  const auto walk = [&](const auto& self, int axis, std::int64_t at) -> void {
    for (int i = 0; i < region.shape[kAxes[axis]]; ++i, at += region.strides[axis] * size)
      axis == kCols ? visit(at, size * packed++) : self(self, axis + 1, at);
  };
  walk(walk, kChannels, region.offset - region.extent().begin);
}

void check_type(const char* op, const Tensor& tensor, DType wanted) {
  if (!tensor) throw TensorError(fmt::format("{}: the tensor is absent", op));
  if (tensor.type() != wanted)
    throw TensorError(fmt::format("{}: the tensor holds {}, not {}", op, tensor.type().name, wanted.name));
}

void check_count(const char* op, const Shape& shape, std::size_t values) {
  if (static_cast<std::int64_t>(values) != shape.elements())
    throw TensorError(
        fmt::format("{}: shape {} takes {} values, not {}", op, shape.text(), shape.elements(), values));
}

}  // namespace

Tensor::Tensor(Device device, const Shape& shape, DType type, Memory data, Storage::Source source)
    : region_{std::make_shared<Buffer>(
                  Buffer{shape, shape.elements() * type.size, source == Storage::Source::kHost}),
              0, type, shape, shape.packed_strides()},
      device_(device) {
  Recording* const recording = Recording::current();
  storage_ = std::make_shared<Storage>(source, region_.buffer,
                                       recording != nullptr ? recording->last_replay() : nullptr);
  storage_->own(std::move(data));
  if (!storage_->memory) recording->note_temporary(storage_, device);
}

Tensor Tensor::empty(Device device, const Shape& shape, DType type) {
  return {device, shape, type,
          Recording::current() != nullptr ? nullptr : allocate(device, shape.elements() * type.size),
          Storage::Source::kOp};
}

Tensor Tensor::aligned(Device device, const Shape& shape) {
  const Tensor padded = empty(device, shape.with(kCols, kernels::round_up(shape[kCols], kFloatsInCacheLine)));
  return padded.strided(shape, padded.strides());
}

Tensor Tensor::from_bytes(Device device, const Shape& shape, DType type, std::span<const std::byte> bytes) {
  check_count("from_host", shape, bytes.size() / type.size);
  Tensor tensor(device, shape, type, allocate(device, bytes.size()), Storage::Source::kHost);
  copy_in(device, tensor.region_.address(), bytes.data(), bytes.size());
  return tensor;
}

void Tensor::read(DType type, std::span<std::byte> bytes) const {
  Recording::refuse("to_host");
  check_type("to_host", *this, type);
  storage_->require_values();
  const std::span<std::byte> own = this->bytes();
  if (is_contiguous()) return copy_out(device_, bytes.data(), own.data(), bytes.size());
  std::vector<std::byte> image(own.size());
  copy_out(device_, image.data(), own.data(), image.size());
  for_each_element(region_,
                   [&](auto at, auto packed) { std::memcpy(&bytes[packed], &image[at], type.size); });
}

void Tensor::write(DType type, std::span<const std::byte> bytes) const {
  Recording::refuse("assign");
  check_type("assign", *this, type);
  check_count("assign", shape(), bytes.size() / type.size);
  prepare_write("assign");
  const std::span<std::byte> own = this->bytes();
  if (is_contiguous()) return copy_in(device_, own.data(), bytes.data(), bytes.size());
  std::vector<std::byte> image(own.size());
  copy_out(device_, image.data(), own.data(), image.size());
  for_each_element(region_,
                   [&](auto at, auto packed) { std::memcpy(&image[at], &bytes[packed], type.size); });
  copy_in(device_, own.data(), image.data(), image.size());
}

Tensor Tensor::copied_to(Device device) const {
  if (!*this) return {};
  if (!device.is_cuda() || device.index() != device_.index())
    throw TensorError(
        fmt::format("copied_to: it copies within a GPU, not from {} to {}", device_.name(), device.name()));
  device_.synchronize();
  const std::span<std::byte> own = bytes();
  Tensor copy(device, shape(), type(), allocate(device, own.size()), Storage::Source::kOp);
  kernels::cuda::copy_within(device.stream(), copy.region_.address(), own.data(), own.size());
  copy.region_.offset = region_.address() - own.data();
  return copy.strided(shape(), strides()).with_live(live().copied_to(device).counting(ragged_axis()));
}

Tensor Tensor::with_live(const Tensor& counts) const {
  Tensor result = strided(shape(), strides());
  if (!counts) return result;
  check_type("with_live", counts, DType::of<int>());
  if (const Shape wanted{learners(), 1, 1}; counts.shape() != wanted || !counts.is_contiguous())
    throw TensorError(fmt::format("with_live: the counts have shape {}, but must be a contiguous {}",
                                  counts.shape().text(), wanted.text()));
  if (counts.device_ != device_)
    throw TensorError(fmt::format("with_live: the counts are on {}, but the tensor is on {}",
                                  counts.device_.name(), device_.name()));
  result.live_ = std::make_shared<const Tensor>(counts);
  return result;
}

Tensor Tensor::counting(Axis axis) const {
  Tensor counts = *this;
  counts.counted_ = axis;
  return counts;
}

Tensor Tensor::reducing_only(const Tensor& flags) const {
  Tensor counts = *this;
  counts.reduced_ = flags ? std::make_shared<const Tensor>(flags.with_live(counting(kRows))) : nullptr;
  return counts;
}

Tensor Tensor::strided(const Shape& shape, const Strides& strides, std::int64_t offset) const {
  Tensor result;
  result.region_ = {region_.buffer, region_.offset + offset * static_cast<std::int64_t>(type().size), type(),
                    shape, strides};
  result.storage_ = storage_;
  result.device_ = device_;
  return result;
}

Tensor Tensor::field(DType whole, DType part, std::ptrdiff_t offset) const {
  check_type("field", *this, whole);
  Tensor result = *this;
  result.region_.offset += offset;
  result.region_.type = part;
  for (std::int64_t& stride : result.region_.strides)
    stride *= static_cast<std::int64_t>(whole.size / part.size);
  return result;
}

Tensor Tensor::with_origin(Origin origin) const {
  Tensor result = *this;
  result.origin_ = std::move(origin);
  return result;
}

std::span<std::byte> Tensor::bytes() const {
  if (!storage_->memory) storage_->require_values();
  const auto [begin, end] = region_.extent();
  return {storage_->memory.get() + begin, static_cast<std::size_t>(end - begin)};
}

void Tensor::prepare_write(const char* op) const {
  if (std::ranges::any_of(kAxes, [this](Axis axis) { return shape()[axis] > 1 && strides()[axis] == 0; }))
    throw TensorError(fmt::format("{}: the destination, of shape {}, repeats its elements; write to a copy",
                                  op, shape().text()));
  if (Recording* const recording = Recording::current()) {
    const bool is_first = storage_->recording == recording->last_replay() && storage_->written == 0;
    if (is_first && storage_->source == Storage::Source::kOtherLibrary)
      throw TensorError(
          fmt::format("{}: the destination was shared with another library in this recorded step, and a "
                      "replay cannot make "
                      "that array again; share it before the step, or copy it",
                      op));
    if (is_first && storage_->source == Storage::Source::kHost)
      recording->restore_in_each_replay(storage_->memory, region_.buffer->bytes);
    recording->note_write(storage_);
  }
  storage_->written = next_moment();
}

void Tensor::notice_outside_writes() const {
  const bool is_open = storage_->source == Storage::Source::kOtherLibrary || !storage_->exported.empty();
  if (is_open && !device_.is_cuda() && Recording::current() == nullptr)
    storage_->notice_outside_writes(bytes());
}

const Region& Tensor::use() const {
  Recording* const recording = Recording::current();
  // A tensor with no memory is a temporary of this recording, or is left over from one that failed.
  if (recording == nullptr || (!storage_->memory && storage_->recording != recording->last_replay()))
    storage_->require_values();
  if (recording != nullptr) recording->keep(storage_);
  if (DerivativeScope::is_open()) notice_outside_writes();
  if (DerivativeScope::was_overwritten(*storage_))
    Check("backward", device_)
        .fail(fmt::format("the gradient needs a tensor of shape {} that was overwritten after the forward "
                          "pass; take the gradient before the write, or compute the loss again",
                          shape().text()));
  return region_;
}

void Tensor::lend(DType type, bool is_written) const {
  check_type("view", *this, type);
  if (shape().with_rank(3).rank() > 3 || ragged_axis() != kRows)
    Check("view", device_)
        .fail(fmt::format("a hand-written op takes learners, rows and columns, of which only the rows may be "
                          "ragged, not {}",
                          shape().text()));
  use();
  if (Recording* const recording = Recording::current()) recording->lend(*this, is_written);
}

}  // namespace acerlab
