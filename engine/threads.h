// Sharing independent jobs among threads.
#pragma once

#include "kernels/cpu/threads.h"

namespace acerlab {

using kernels::cpu::parallel_for;

}  // namespace acerlab
