# Sets up the languages and compiler flags. ACERLAB_NVCC then says whether nvcc compiles the CUDA code.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

set(ACERLAB_NVCC OFF)
if(ACERLAB_CUDA)
  set(ENV{PATH} "$ENV{PATH}:/usr/local/cuda/bin")  # where the toolkit's installer leaves nvcc
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    set(CMAKE_CUDA_ARCHITECTURES "" CACHE STRING "GPU architectures; by default the usual ones and this machine's")
    if(CMAKE_CUDA_ARCHITECTURES STREQUAL "")
      execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/local-architectures ${CMAKE_CUDA_COMPILER}
        OUTPUT_VARIABLE local OUTPUT_STRIP_TRAILING_WHITESPACE)
      # A number without -real embeds both machine code and PTX, which the driver can compile for any later GPU.
      set(CMAKE_CUDA_ARCHITECTURES 75-real 80-real 90 ${local})
      list(REMOVE_ITEM CMAKE_CUDA_ARCHITECTURES 90-real)
      list(REMOVE_DUPLICATES CMAKE_CUDA_ARCHITECTURES)
    endif()
    enable_language(CUDA)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12)
      set(ACERLAB_NVCC ON)
    endif()
  else()
    unset(CMAKE_CUDA_COMPILER CACHE)  # so that a toolkit installed later is found
  endif()
endif()

if(ACERLAB_NVCC)
  find_package(CUDAToolkit REQUIRED)
  # CMake before 3.25.2 does not know nvcc's flag for C++20.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA_STANDARD 20)
  # -ftz flushes denormals to zero, as the CPU kernels do.
  string(APPEND CMAKE_CUDA_FLAGS " --expt-relaxed-constexpr -ftz=true -Xcompiler=-Wall,-Wextra")
  string(APPEND CMAKE_CUDA_FLAGS " -Xcompiler=-Wno-missing-field-initializers")
  if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
    string(APPEND CMAKE_CUDA_FLAGS " -lineinfo")  # ptxas 12.0 crashes on it for sm_90
  endif()
  # fmt 9 disables constexpr under nvcc, and then fails as C++20. nvcc 12.0 cannot compile fmt's literal operators.
  string(APPEND CMAKE_CUDA_FLAGS " -DFMT_USE_CONSTEXPR=1 -DFMT_USE_NONTYPE_TEMPLATE_ARGS=0")
  set(CMAKE_BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR})  # where dlopen finds cuBLAS
  set(CMAKE_INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
else()
  if(ACERLAB_CUDA)
    message(NOTICE "Building for the CPU only: the GPU code needs nvcc 12 or later on the PATH")
  endif()
  add_compile_definitions(ACERLAB_NO_NVCC)
endif()

string(APPEND CMAKE_CXX_FLAGS " -Wall -Wextra -Wno-missing-field-initializers")
if(ACERLAB_WERROR)
  string(APPEND CMAKE_CXX_FLAGS " -Werror")
  string(APPEND CMAKE_CUDA_FLAGS " -Werror=all-warnings -Xcompiler=-Werror")
endif()
if(ACERLAB_SANITIZE)
  set(ACERLAB_SANITIZED ON)  # for generator expressions, which a comma would split
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=${ACERLAB_SANITIZE} -fno-sanitize-recover=all -DACERLAB_CHECKED")
  # clang warns of libstdc++ 12's own stable_sort, and of each loop that a sanitizer keeps it from unrolling.
  string(APPEND CMAKE_CXX_FLAGS " -Wno-deprecated-declarations -Wno-pass-failed")
endif()

# Options for compiling .cu files as C++ for the CUDA emulator (tests/emulator). A misaligned load faults on a GPU, so
# alignment is checked in every build. Strict aliasing is off because vector loads pun types, as nvcc allows.
set(ACERLAB_EMULATED_OPTIONS $<$<CONFIG:Release>:$<IF:$<BOOL:${ACERLAB_SANITIZED}>,-O1,-O2>>
  -fsanitize=alignment -fno-sanitize-recover=alignment -fno-strict-aliasing -ffp-contract=off
  -Wno-unknown-pragmas -DACERLAB_EMULATED)
# The race-checking (`checked`) programs link ThreadSanitizer's instrumentation to tests/emulator/hooks.cpp. Loops must
# not become memcpy calls, which bypass those hooks. These programs also fuse multiply-adds, as nvcc may.
set(ACERLAB_CHECKED_OPTIONS -w -fno-sanitize=alignment -fsanitize=thread --param=tsan-instrument-func-entry-exit=0
  -fno-tree-loop-distribute-patterns)
set(ACERLAB_FUSING_OPTIONS -ffp-contract=fast $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-mfma>)
