// The least that an op must do for its live rows, counted from its definition and not from its kernel.
#pragma once

#include <map>
#include <string>
#include <string_view>

#include "engine/device.h"

namespace acerlab::bench {

struct Work {
  double flops = 0;  ///< a multiply-add is two; a comparison, a division, exp, log or a root is one
  double bytes = 0;  ///< each input read once and each output written once, with no padding or workspace

  Work& operator+=(const Work& other) {
    flops += other.flops;
    bytes += other.bytes;
    return *this;
  }
};

struct OpWork {
  Work whole;
  std::map<std::string, Work> parts;  ///< by the names of the op's probes
};

/// The work of the op of this name, which has just been launched. Zero if work.cpp has no count for it.
/// It reads the live counts from the device, and so waits for that.
OpWork work_of(Device device, std::string_view name, const void* op);

}  // namespace acerlab::bench
