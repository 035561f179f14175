// --device and --threads, which every command takes.
#pragma once

#include <optional>
#include <string>

#include "app/command.h"
#include "engine/device.h"

namespace acerlab::app {

Option device_option();
Option threads_option();
inline constexpr Range kThreads{1, 4096};

/// "auto", "cpu", "cuda" or "cuda:N", whether or not this machine has it. Anything else is an InputError.
std::string read_device(const Value& value);

/// "cpu", for an algorithm that runs on the host. An InputError if `device` names a GPU.
std::string host_device(const std::string& device, const std::string& algorithm);

struct Hardware {
  /// Takes what `read_device` gives, and by default a thread a core. A GPU that is missing is an InputError.
  static Hardware choose(const std::string& device, std::optional<int> threads);
  static Hardware choose(const Arguments& arguments);

  /// Such as "AMD EPYC, AVX-512, 2 threads".
  std::string model() const;
  /// The device and why it was chosen, on one line.
  std::string text() const;

  Device device;
  int threads = 1;
  std::string reason;
};

}  // namespace acerlab::app
