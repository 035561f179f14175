// The op of "Adding an op" in docs/architecture.md. A test holds that recipe to the files of this folder.
#pragma once

#include "kernels/view.h"

namespace acerlab::kernels {

struct Softplus {
  ACERLAB_OP("softplus")

  In<float> x;
  Out<float> y;

  Work work(auto& meter) const { return {6 * meter.elements(y), meter.bytes(x, y)}; }
};

}  // namespace acerlab::kernels
