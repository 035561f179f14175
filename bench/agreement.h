// Whether two results of a workload are the same answer. bench/peers/reference.py has the same measure.
#pragma once

#include <string>
#include <vector>

#include "bench/workload.h"

namespace acerlab::bench {

/// How far one group of a result's arrays is off: |actual − expected| over |expected|, or for weights over
/// the distance that they moved. Infinite if an array is missing or misshapen.
struct Error {
  std::string group;
  double error, tolerance;

  bool allowed() const { return error <= tolerance; }
};

std::vector<Error> errors(const Workload& workload, const ArrayFile& expected, const ArrayFile& actual);

/// The workload's result from the implementation that shares the least with the one on `device`: the CPU's
/// for a GPU, and on the CPU the composed update for the fused one and the reverse.
struct SecondOpinion {
  SecondOpinion(Device device, const Workload& workload);

  /// The error of the gradient. Throws std::runtime_error if any group is off by more than is allowed.
  double confirm(const Workload& workload, const ArrayFile& actual) const;

  std::string source;  ///< such as "the composed update on the CPU"
  ArrayFile result;
};

}  // namespace acerlab::bench
