// Compares two results of a workload (bench/workload.h). bench/peers/reference.py uses the same metric.
#pragma once

#include <string>
#include <vector>

#include "bench/workload.h"

namespace acerlab::bench {

/// The relative error of a group of arrays, such as "gradient": |actual − expected| / |expected|. Weights are
/// divided by the distance that they moved instead. A missing or misshapen array gives infinity.
struct Error {
  std::string group;
  double error, tolerance;

  bool allowed() const { return error <= tolerance; }
};

std::vector<Error> errors(const Workload& workload, const ArrayFile& expected, const ArrayFile& actual);

/// A reference result from the implementation that shares the least code with the one under test. A GPU is
/// checked against the CPU. On the CPU, the fused update and the one composed of basic ops check each other.
struct ReferenceResult {
  ReferenceResult(Device device, const Workload& workload);

  /// Returns the gradient's error. Throws std::runtime_error if any group exceeds its tolerance.
  double confirm(const Workload& workload, const ArrayFile& actual) const;

  std::string source;  ///< such as "the composed update on the CPU"
  ArrayFile result;
};

}  // namespace acerlab::bench
