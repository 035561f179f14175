#pragma once

#include <string>

namespace acerlab::kernels::cpu {

/// Returns the processor's name and the instruction set that Highway chose, such as "AMD EPYC, AVX-512".
std::string hardware();

}  // namespace acerlab::kernels::cpu
