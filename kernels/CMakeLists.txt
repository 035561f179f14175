add_library(acerlab_kernels STATIC
  cpu/target.cpp
)
target_include_directories(acerlab_kernels PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(acerlab_kernels PUBLIC hwy::hwy fmt::fmt-header-only)
# Three x86 builds of each kernel (AVX-512, AVX2, plain), and only targets whose vectors have a fixed size.
target_compile_definitions(acerlab_kernels PUBLIC
  "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
