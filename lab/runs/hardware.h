// Chooses the device and the number of threads for a job, and reports GPU faults.
#pragma once

#include <cmath>
#include <string>
#include <vector>

#include "engine/device.h"
#include "kernels/cuda/runtime.h"
#include "lab/runs/callbacks.h"

namespace acerlab::lab {

struct Config;

std::string name_of(Kernels kernels);

/// Returns the cores that the process may run on, which a job scheduler or mpirun can restrict.
std::vector<int> own_cores();

/// A job's expected duration in seconds. With the default values, a GPU always looks faster.
struct ExpectedTime {
  /// The job consists of `parts` equal parts, each of which runs on a single thread.
  double on_cpu(int threads) const { return kernels::ceil_div(parts, threads) * part_on_one_core; }

  int parts = 1;
  double part_on_one_core = HUGE_VAL;
  double on_gpu = 0;
};

struct Hardware {
  /// Applies the config's `device`, `kernels` and `threads`. Unless a GPU is named, it takes the first usable
  /// one, counting from `first_gpu`. With `auto` it takes the CPU if that is expected to be faster. Throws
  /// InputError if a requested GPU cannot be used.
  static Hardware choose(const Config& config, int first_gpu = 0, const ExpectedTime& expected = {});

  /// Logs a note if the GPU driver is about to JIT-compile the kernels, which takes minutes.
  void warn_of_driver_compile(const Callbacks& callbacks) const;

  /// Returns a description such as "AMD EPYC, AVX-512, 2 threads".
  std::string model() const;
  static bool is_gpu_model(const std::string& model) { return model.ends_with(" kernels"); }
  /// Returns one line that names the device and says why it was chosen.
  std::string text() const;

  Device device;
  int threads = 1;
  std::string reason;  ///< why this device was chosen
};

/// Rethrows a CUDA fault as std::runtime_error, adding the `step` (such as "the evaluation") and advice.
[[noreturn]] void explain(const kernels::cuda::Fault& fault, const std::string& step, Device device);

/// Returns `work()`. A CUDA fault inside it is rethrown through `explain`.
template <class Work>
auto with_fault_context(const std::string& step, Device device, const Work& work) {
  try {
    return work();
  } catch (const kernels::cuda::Fault& fault) {
    explain(fault, step, device);
  }
}

}  // namespace acerlab::lab
