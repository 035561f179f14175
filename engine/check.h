// Validation of an op's arguments.
#pragma once

#include <string_view>

#include "engine/tensor.h"

namespace acerlab {

/// Checks the arguments of one op against each other. A failure throws TensorError.
class Check {
 public:
  /// The op runs on the device of `first`.
  Check(const char* op, const Tensor& first);
  Check(const char* op, Device device) : op_(op), device_(device) {}

  /// The tensor is present, on the op's device, and holds T.
  template <class T = float>
  const Check& holds(std::string_view name, const Tensor& tensor) const {
    return holds(name, tensor, DType::of<T>());
  }
  const Check& holds(std::string_view name, const Tensor& tensor, DType type) const;
  /// Besides, it has this shape, and its columns are contiguous.
  template <class T = float>
  const Check& is(std::string_view name, const Tensor& tensor, const Shape& shape) const {
    return holds<T>(name, tensor).laid_out(name, tensor, shape);
  }
  /// A sparse matrix of this shape.
  const Check& is(std::string_view name, const SparseRows& matrix, const Shape& shape) const;

  [[noreturn]] void fail(std::string_view message) const;

 private:
  const Check& laid_out(std::string_view name, const Tensor& tensor, const Shape& shape) const;

  const char* op_;
  Device device_;
};

}  // namespace acerlab
