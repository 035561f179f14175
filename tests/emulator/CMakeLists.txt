add_library(acerlab_emulator STATIC block.cpp cublas.cpp fiber.cpp memory.cpp mma.cpp nvtx.cpp races.cpp runtime.cpp)
target_compile_options(acerlab_emulator PRIVATE -O2)
if(ACERLAB_SANITIZE MATCHES address)
  # To find a use after return, clang gives each fiber a second stack, which makes emulation up to four times slower.
  target_compile_options(acerlab_emulator PUBLIC $<$<CXX_COMPILER_ID:Clang>:-fsanitize-address-use-after-return=never>)
endif()
# Every emulated tensor-core product runs through mma.cpp, and its local arrays need no sanitizer checks.
set_source_files_properties(mma.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
# The headers in include/ have the same names as CUDA's, and replace them.
target_include_directories(acerlab_emulator PUBLIC include)
target_link_libraries(acerlab_emulator PUBLIC acerlab_headers Boost::context)
target_link_options(acerlab_emulator INTERFACE -fsanitize=alignment)

# The engine loads cuBLAS with dlsym, and a compiled world calls the emulator, so the program must export both.
target_link_options(acerlab_emulator INTERFACE LINKER:--undefined=cublasCreate_v2)
foreach(symbols cublas* *cuda* *acerlab8emulator* threadIdx blockIdx blockDim gridDim)
  target_link_options(acerlab_emulator INTERFACE LINKER:--export-dynamic-symbol=${symbols})
endforeach()

# The race-checking (`checked`) programs also link these load and store hooks.
add_library(acerlab_emulator_hooks OBJECT hooks.cpp)
target_compile_options(acerlab_emulator_hooks PRIVATE -O2)
target_link_libraries(acerlab_emulator_hooks PUBLIC acerlab_emulator)
