// Launches the primitives of kernels/program.h. They check nothing and have no derivatives; the ops that are
// built from them add both.
#pragma once

#include <vector>

#include "engine/ops.h"
#include "kernels/program.h"

namespace acerlab {

using kernels::Function;

struct Primitive {
  // NOLINTNEXTLINE(google-explicit-constructor): most primitives are just a function
  Primitive(Function which, Axis along = kCols, int random_stream = 0)
      : function(which), axis(along), stream(random_stream) {}

  Function function;
  Axis axis;  ///< the depth of a reduction, scan, gather or scatter
  int stream;
};

/// Computes `out` from inputs that broadcast. `live` limits the outputs, or else the depth that is reduced or
/// scattered. A whole number is passed as an i32. Only a scatter takes a `workspace`.
void run_primitive(const Primitive& primitive, const std::vector<Operand>& inputs, const Tensor& out,
                   const Tensor& live, const Tensor& workspace = {});

/// Does the same for the live entries of `out`, and returns it.
inline Tensor compute(const Primitive& primitive, const std::vector<Operand>& inputs, const Tensor& out) {
  run_primitive(primitive, inputs, out, out.live());
  return out;
}

}  // namespace acerlab
