#include "engine/tensor.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "engine/error.h"
#include "engine/memory.h"
#include "engine/recording.h"
#include "kernels/cuda/runtime.h"

namespace acerlab {
namespace {

constexpr int kFloatsInCacheLine = 16;

Tensor::Strides packed_strides(const Shape& shape) {
  const std::int64_t cols = shape[kCols];
  return {cols * shape[kRows] * shape[kLearners], cols * shape[kRows], cols, 1};
}

void copy_out(Device device, void* to, const void* from, std::size_t bytes) {
  if (device.is_cuda()) return kernels::cuda::download(device.stream(), to, from, bytes);
  std::memcpy(to, from, bytes);
}

void copy_in(Device device, void* to, const void* from, std::size_t bytes) {
  if (device.is_cuda()) return kernels::cuda::upload(device.stream(), to, from, bytes);
  std::memcpy(to, from, bytes);
}

/// Calls `visit` with each element's byte offset in the tensor and in a row-major copy of it.
template <class Visit>
void for_each_element(const Tensor& tensor, Visit visit) {
  const auto& [channel_stride, learner_stride, row_stride, col_stride] = tensor.strides();
  const std::size_t size = tensor.type().size;
  std::size_t packed = 0;
  for (int channel = 0; channel < tensor.channels(); ++channel) {
    for (int learner = 0; learner < tensor.learners(); ++learner) {
      for (int row = 0; row < tensor.rows(); ++row) {
        const std::int64_t start = channel * channel_stride + learner * learner_stride + row * row_stride;
        for (int col = 0; col < tensor.cols(); ++col)
          visit((start + col * col_stride) * size, size * packed++);
      }
    }
  }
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
    : data_(std::move(data)), device_(device), type_(type), shape_(shape), strides_(packed_strides(shape)) {
  const Recording* const recording = Recording::current();
  storage_ =
      std::make_shared<Storage>(source, bytes(), recording != nullptr ? recording->last_replay() : nullptr);
}

Tensor Tensor::empty(Device device, const Shape& shape, DType type) {
  const std::size_t bytes = shape.elements() * type.size;
  Recording* recording = Recording::current();
  return {device, shape, type,
          recording != nullptr ? recording->arena().borrow(bytes) : allocate(device, bytes),
          Storage::Source::kOp};
}

Tensor Tensor::aligned(Device device, const Shape& shape) {
  const Tensor padded = empty(device, shape.with(kCols, kernels::round_up(shape[kCols], kFloatsInCacheLine)));
  return padded.strided(shape, padded.strides_);
}

Tensor Tensor::from_bytes(Device device, const Shape& shape, DType type, std::span<const std::byte> bytes) {
  check_count("from_host", shape, bytes.size() / type.size);
  Tensor tensor(device, shape, type, allocate(device, bytes.size()), Storage::Source::kHost);
  copy_in(device, tensor.data_.get(), bytes.data(), bytes.size());
  return tensor;
}

void Tensor::read(DType type, std::span<std::byte> bytes) const {
  Recording::refuse("to_host");
  check_type("to_host", *this, type);
  storage_->require_values();
  if (is_contiguous()) return copy_out(device_, bytes.data(), data_.get(), bytes.size());
  std::vector<std::byte> image(this->bytes().size());
  copy_out(device_, image.data(), data_.get(), image.size());
  for_each_element(*this, [&](auto at, auto packed) { std::memcpy(&bytes[packed], &image[at], type.size); });
}

void Tensor::write(DType type, std::span<const std::byte> bytes) const {
  Recording::refuse("assign");
  check_type("assign", *this, type);
  check_count("assign", shape_, bytes.size() / type.size);
  prepare_write("assign");
  if (is_contiguous()) return copy_in(device_, data_.get(), bytes.data(), bytes.size());
  std::vector<std::byte> image(this->bytes().size());
  copy_out(device_, image.data(), data_.get(), image.size());
  for_each_element(*this, [&](auto at, auto packed) { std::memcpy(&image[at], &bytes[packed], type.size); });
  copy_in(device_, data_.get(), image.data(), image.size());
}

Tensor Tensor::copied_to(Device device) const {
  if (!*this) return {};
  if (!device.is_cuda() || device.index() != device_.index())
    throw TensorError(
        fmt::format("copied_to: it copies within a GPU, not from {} to {}", device_.name(), device.name()));
  device_.synchronize();
  const Tensor copy(device, shape_, type_, allocate(device, bytes().size()), Storage::Source::kOp);
  kernels::cuda::copy_within(device.stream(), copy.data_.get(), data_.get(), bytes().size());
  return copy.strided(shape_, strides_).with_live(live().copied_to(device));
}

bool Tensor::is_contiguous() const {
  const Strides packed = packed_strides(shape_);
  return std::ranges::all_of(kAxes,
                             [&](Axis axis) { return shape_[axis] == 1 || strides_[axis] == packed[axis]; });
}

Tensor Tensor::with_live(const Tensor& counts) const {
  Tensor result = strided(shape_, strides_);
  if (!counts) return result;
  check_type("with_live", counts, DType::of<int>());
  if (const Shape wanted{learners(), 1, 1}; counts.shape_ != wanted || !counts.is_contiguous())
    throw TensorError(fmt::format("with_live: the counts have shape {}, but must be a contiguous {}",
                                  counts.shape_.text(), wanted.text()));
  if (counts.device_ != device_)
    throw TensorError(fmt::format("with_live: the counts are on {}, but the tensor is on {}",
                                  counts.device_.name(), device_.name()));
  result.live_ = std::make_shared<const Tensor>(counts);
  return result;
}

Tensor Tensor::reducing_only(const Tensor& flags) const {
  Tensor counts = *this;
  counts.reduced_ = flags ? std::make_shared<const Tensor>(flags.with_live(*this)) : nullptr;
  return counts;
}

Tensor Tensor::strided(const Shape& shape, const Strides& strides, std::int64_t offset) const {
  Tensor result;
  result.data_ = Memory(data_, data_.get() + offset * type_.size);
  result.storage_ = storage_;
  result.device_ = device_;
  result.type_ = type_;
  result.shape_ = shape;
  result.strides_ = strides;
  return result;
}

Tensor Tensor::field(DType whole, DType part, std::ptrdiff_t offset) const {
  check_type("field", *this, whole);
  Tensor result = *this;
  result.data_ = Memory(data_, data_.get() + offset);
  result.type_ = part;
  for (std::int64_t& stride : result.strides_) stride *= static_cast<std::int64_t>(whole.size / part.size);
  return result;
}

Tensor Tensor::with_origin(Origin origin) const {
  Tensor result = *this;
  result.origin_ = std::move(origin);
  return result;
}

std::span<std::byte> Tensor::bytes() const {
  std::int64_t last = 0;
  for (const Axis axis : kAxes) last += (shape_[axis] - 1) * strides_[axis];
  return {data_.get(), (last + 1) * type_.size};
}

void Tensor::prepare_write(const char* op) const {
  if (std::ranges::any_of(kAxes, [this](Axis axis) { return shape_[axis] > 1 && strides_[axis] == 0; }))
    throw TensorError(fmt::format("{}: the destination, of shape {}, repeats its elements; write to a copy",
                                  op, shape_.text()));
  if (Recording* const recording = Recording::current()) {
    const bool is_first = storage_->recording == recording->last_replay() && storage_->written == 0;
    if (is_first && storage_->source == Storage::Source::kOtherLibrary)
      throw TensorError(
          fmt::format("{}: the destination was shared with another library in this recorded step, and a "
                      "replay cannot make "
                      "that array again; share it before the step, or copy it",
                      op));
    if (is_first && storage_->source == Storage::Source::kHost)
      recording->restore_in_each_replay(Memory(data_, storage_->bytes.data()), storage_->bytes.size());
    recording->note_write(storage_);
  }
  storage_->written = next_moment();
}

void Tensor::notice_outside_writes() const {
  const bool is_open = storage_->source == Storage::Source::kOtherLibrary || !storage_->exported.empty();
  if (is_open && !device_.is_cuda() && Recording::current() == nullptr)
    storage_->notice_outside_writes(bytes());
}

std::byte* Tensor::lend(DType type) const {
  check_type("view", *this, type);
  if (Recording* const recording = Recording::current()) {
    recording->keep(data_, storage_);
  } else {
    storage_->require_values();
  }
  if (DerivativeScope::is_open()) notice_outside_writes();
  if (DerivativeScope::was_overwritten(*storage_))
    throw TensorError(fmt::format(
        "backward: the gradient needs a tensor of shape {} that was overwritten after the forward "
        "pass; take the gradient before the write, or compute the loss again",
        shape_.text()));
  return data_.get();
}

}  // namespace acerlab
