// Compiles a user's header (world.h) with the machine's compiler, keeps the result in a cache, and loads it.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "engine/error.h"
#include "kernels/op.h"
#include "worlds/program.h"

namespace acerlab::worlds {

/// Unlike that of other input errors, the message has several lines: the compiler's own.
class CompileError : public InputError {
 public:
  using InputError::InputError;
};

struct Compiler {
  static Compiler for_cpu(bool checks_bounds = false);
  /// `architecture` is a compute capability such as 90.
  static Compiler nvcc(int architecture);
  /// Returns nvcc for that GPU or, in a program whose GPU is the emulator, the C++ compiler.
  ACERLAB_CUDA_LINKAGE static Compiler for_gpu(int device);

  bool is_installed() const;

  std::vector<std::string> program;  ///< as the user may have given it in an environment variable
  std::vector<std::string> flags;
  std::string advice;  ///< how to install it
};

struct Compiled {
  Program program;     ///< it stays loaded until the process ends
  std::string digest;  ///< of the header, and of the user's other files that it includes
};

/// Calls `on_compile` first, unless the cache has the result. Throws InputError if the header or the compiler
/// is missing, and CompileError if it does not compile.
Compiled compile(
    const std::filesystem::path& header, const Compiler& compiler,
    const std::function<void()>& on_compile = [] {});

}  // namespace acerlab::worlds
