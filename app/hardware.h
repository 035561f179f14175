// --device, --kernels and --threads, which every command takes.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/command.h"
#include "engine/device.h"
#include "kernels/cuda/runtime.h"

namespace acerlab::app {

Option device_option();
Option kernels_option();
Option threads_option();
inline constexpr Range kThreads{1, 4096};

/// "auto", "cpu", "cuda" or "cuda:N", whether or not this machine has it. Anything else is an InputError.
std::string read_device(const Value& value);

Kernels read_kernels(const Value& value);
std::string name_of(Kernels kernels);

/// "cpu", for an algorithm that runs on the host. An InputError if `device` names a GPU.
std::string host_device(const std::string& device, const std::string& algorithm);

/// The cores that the process may run on, which a job scheduler or mpirun can narrow.
std::vector<int> own_cores();

struct Hardware {
  /// Takes what `read_device` gives, and by default a thread a core. A GPU that is asked for and cannot be
  /// used is an InputError. Unless one is named, the first that can be used is taken, counting from
  /// `first_gpu`.
  static Hardware choose(const std::string& device, std::optional<int> threads,
                         Kernels kernels = Kernels::kTuned, int first_gpu = 0);
  static Hardware choose(const Arguments& arguments, int first_gpu = 0);

  /// Such as "AMD EPYC, AVX-512, 2 threads".
  std::string model() const;
  /// The device and why it was chosen, on one line.
  std::string text() const;

  Device device;
  int threads = 1;
  std::string reason;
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

}  // namespace acerlab::app
