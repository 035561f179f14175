#include "engine/check.h"

#include <fmt/core.h>

#include "engine/call_site.h"
#include "engine/error.h"

namespace acerlab {

Check::Check(const char* op, const Tensor& first) : op_(op), device_(first.device()) {}

const Check& Check::holds(std::string_view name, const Tensor& tensor, DType type) const {
  if (!tensor) fail(fmt::format("{} is absent", name));
  if (tensor.device() != device_) {
    if (tensor.device().index() == device_.index())
      fail(fmt::format("{} is on another stream than the op", name));
    fail(fmt::format("{} is on {}, but the op runs on {}", name, tensor.device().name(), device_.name()));
  }
  if (tensor.type() != type) fail(fmt::format("{} holds {}, not {}", name, tensor.type().name, type.name));
  return *this;
}

const Check& Check::laid_out(std::string_view name, const Tensor& tensor, const Shape& shape) const {
  if (tensor.shape() != shape || shape.rank() > 3)
    fail(fmt::format("{} has shape {}, not {}", name, tensor.shape().text(), shape.text()));
  if (tensor.live() && tensor.ragged_axis() != kRows)
    fail(fmt::format("{} is ragged along another axis than its rows", name));
  if (tensor.cols() > 1 && tensor.strides()[kCols] != 1)
    fail(fmt::format("{} has a column stride of {}, not 1", name, tensor.strides()[kCols]));
  return *this;
}

const Check& Check::is(std::string_view name, const SparseRows& matrix, const Shape& shape) const {
  if (matrix.cols != shape[kCols])
    fail(fmt::format("{} has {} columns, not {}", name, matrix.cols, shape[kCols]));
  return is<kernels::Cell>(name, matrix.cells, shape.with(kCols, matrix.cells.cols()))
      .is<int>(name, matrix.counts, shape.with(kCols, 1));
}

void Check::fail(std::string_view message) const {
  const std::string line = CallSite::current().line;
  throw TensorError(fmt::format("{}: {}{}", op_, message, line.empty() ? "" : " (at " + line + ')'));
}

}  // namespace acerlab
