add_library(acerlab_emulator STATIC block.cpp cublas.cpp fiber.cpp memory.cpp mma.cpp nvtx.cpp races.cpp runtime.cpp)
target_compile_options(acerlab_emulator PRIVATE -O2)
# Its own arrays need no checking, and every product on the tensor cores passes through it.
set_source_files_properties(mma.cpp PROPERTIES COMPILE_OPTIONS "-O3;-fno-sanitize=all")
# Its headers take the names of CUDA's own.
target_include_directories(acerlab_emulator PUBLIC include)
target_link_libraries(acerlab_emulator PUBLIC acerlab_headers Boost::context)
target_link_options(acerlab_emulator INTERFACE -fsanitize=alignment)

# dlsym finds the emulated cuBLAS in the program itself.
target_link_options(acerlab_emulator INTERFACE LINKER:--undefined=cublasCreate_v2,--export-dynamic-symbol=cublas*)

# The `checked` programs link this too.
add_library(acerlab_emulator_hooks OBJECT hooks.cpp)
target_compile_options(acerlab_emulator_hooks PRIVATE -O2)
target_link_libraries(acerlab_emulator_hooks PUBLIC acerlab_emulator)
