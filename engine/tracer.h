// Lets a model's tracer (engine/nn/trace.h) take the place of the general ops.
#pragma once

#include <vector>

#include "engine/ops.h"

namespace acerlab {

class Tracer {
 public:
  /// Returns this thread's tracer, or null if ops are to run as usual.
  static Tracer*& current() {
    thread_local Tracer* tracer = nullptr;
    return tracer;
  }

  virtual ~Tracer() = default;

  /// Notes a call of one of the ops in engine/nn/step.cpp, and returns a placeholder for its result.
  virtual Tensor call(const char* op, const std::vector<Operand>& inputs,
                      const std::vector<int>& sizes = {}) = 0;
};

/// Numbers an axis from the end, as NumPy does, so that the columns are −1.
inline int from_the_end(Axis axis) { return axis - kCols - 1; }

}  // namespace acerlab

/// Begins an op that a model may use. Its arguments are those of Tracer::call.
#define ACERLAB_TRACE(...) \
  if (Tracer* const tracer = Tracer::current()) return tracer->call(__VA_ARGS__)
