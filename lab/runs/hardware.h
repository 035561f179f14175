// The device and the threads that work runs on, and what to say when a GPU fails.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "engine/device.h"
#include "kernels/cuda/runtime.h"
#include "lab/runs/callbacks.h"

namespace acerlab::lab {

struct Config;

/// "tuned" or "plain".
std::string name_of(Kernels kernels);

/// The cores that the process may run on, which a job scheduler or mpirun can narrow.
std::vector<int> own_cores();

/// The seconds that a job is expected to take. The defaults favour a GPU.
struct ExpectedTime {
  /// A thread takes a part whole.
  double on_cpu(int threads) const { return kernels::ceil_div(parts, threads) * part_on_one_core; }

  int parts = 1;
  double part_on_one_core = HUGE_VAL;
  double on_gpu = 0;
};

struct Hardware {
  /// By the config's `device`, `kernels` and `threads`. A GPU that is asked for and cannot be used is an
  /// InputError. Unless one is named, the first that can be used is taken, counting from `first_gpu`. With
  /// `auto` the CPU is taken where it is expected to be faster.
  static Hardware choose(const Config& config, int first_gpu = 0, const ExpectedTime& expected = {});

  /// Says so if the GPU's driver is about to compile the kernels, which takes minutes.
  void warn_of_driver_compile(const Callbacks& callbacks) const;

  /// Such as "AMD EPYC, AVX-512, 2 threads".
  std::string model() const;
  static bool is_gpu_model(const std::string& model) { return model.ends_with(" kernels"); }
  /// The device and why it was chosen, on one line.
  std::string text() const;

  Device device;
  int threads = 1;
  std::string reason;  ///< why this device was taken
};

/// Throws std::runtime_error with the fault, the step that it arose in, such as "the evaluation", and what to
/// try.
[[noreturn]] void explain(const kernels::cuda::Fault& fault, const std::string& step, Device device);

/// Returns what `work` does, and explains a fault of CUDA in it.
template <class Work>
auto during(const std::string& step, Device device, const Work& work) {
  try {
    return work();
  } catch (const kernels::cuda::Fault& fault) {
    explain(fault, step, device);
  }
}

}  // namespace acerlab::lab
