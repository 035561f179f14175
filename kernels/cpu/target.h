// The processor, and the instruction set that Highway picked for it.
#pragma once

#include <string>

namespace acerlab::kernels::cpu {

/// Such as "AMD EPYC, AVX-512".
std::string hardware();

}  // namespace acerlab::kernels::cpu
