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

  /// Requires that the tensor is present, is on the op's device, and has element type T.
  template <class T = float>
  const Check& holds(std::string_view name, const Tensor& tensor) const {
    return holds(name, tensor, DType::of<T>());
  }
  const Check& holds(std::string_view name, const Tensor& tensor, DType type) const;
  /// Requires what `holds` does, and also this shape and contiguous columns.
  template <class T = float>
  const Check& is(std::string_view name, const Tensor& tensor, const Shape& shape) const {
    return holds<T>(name, tensor).laid_out(name, tensor, shape);
  }
  const Check& is(std::string_view name, const SparseRows& matrix, const Shape& shape) const;

  [[noreturn]] void fail(std::string_view message) const;

 private:
  const Check& laid_out(std::string_view name, const Tensor& tensor, const Shape& shape) const;

  const char* op_;
  Device device_;
};

}  // namespace acerlab
