// The part of a gated recurrent unit (Cho et al. 2014) that must take a segment's turns in order. With h the
// state before a turn, and x that turn's input, already multiplied by its weights:
//
//   s = h·weight + bias,   r = sigmoid(x₀ + s₀),   z = sigmoid(x₁ + s₁),   c = tanh(x₂ + r·s₂),   after = c +
//   z·(h − c)
//
// The subscripts are the thirds of a row. A cotangent is a loss gradient.
#pragma once

#include "kernels/sequences.h"

namespace acerlab::kernels {

/// The values of a turn that the backward pass needs, side by side in one row.
enum GruValue : int { kGruBefore, kGruReset, kGruUpdate, kGruCandidate, kGruRecalled, kGruValues };

struct GruForward {
  ACERLAB_OP("gru_forward")
  Sequences sequences;
  In<float> x, weight, bias;
  In<float> start;  ///< optional: h at the first turn of each segment, [learners, segments, units]
  Out<float> after, saved;

  Work work(auto& meter) const {
    return {meter.elements(x) * (2 * after.cols + 8), meter.bytes(x, weight, bias, start, after, saved)};
  }
};

struct GruBackward {
  ACERLAB_OP("gru_backward")
  Sequences sequences;
  In<float> cotangent, saved;
  In<float> transposed_weight;
  Out<float> by_x, by_s;  ///< their cotangents, with the channels of `cotangent`
  Out<float> by_after;    ///< a workspace for its cotangent through later turns too

  Work work(auto& meter) const {
    return {meter.elements(by_x) * (2 * cotangent.cols + 5),
            meter.bytes(cotangent, saved, transposed_weight, by_x, by_s)};
  }
};

}  // namespace acerlab::kernels
