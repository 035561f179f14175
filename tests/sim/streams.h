// What CUDA says of a device's stream.
#pragma once

#include "engine/device.h"

namespace acerlab::test {

ACERLAB_CUDA_LINKAGE int priority_of(Device device);

}  // namespace acerlab::test
