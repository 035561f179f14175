#include "kernels/cuda/launch.cuh"
#include "worlds/compiler.h"

namespace acerlab::worlds {

#ifdef __CUDACC__
Compiler Compiler::for_gpu(int device) {
  cudaDeviceProp card{};
  kernels::cuda::check(cudaGetDeviceProperties(&card, device), "asking what the GPU is");
  return nvcc(10 * card.major + card.minor);
}
#else
Compiler Compiler::for_gpu(int /*device*/) {
  Compiler compiler = for_cpu();
  compiler.flags.insert(
      compiler.flags.end(),
      {"-O1", "-fno-strict-aliasing", "-DACERLAB_EMULATED", "-isystem",
       std::string(ACERLAB_SOURCE_DIR) + "/tests/emulator/include", "-idirafter", ACERLAB_SOURCE_DIR});
#ifdef __SANITIZE_ADDRESS__  // the emulator's fibers tell the sanitizer of each switch, in inline code
  compiler.program = {ACERLAB_CXX};  // another compiler would bring a second copy of the sanitizer
  compiler.flags.emplace_back("-fsanitize=address");
#endif
  return compiler;
}
#endif

}  // namespace acerlab::worlds
