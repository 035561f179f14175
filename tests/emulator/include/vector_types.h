// The CUDA vector types that the kernels use, with the alignment that a GPU requires.
#pragma once

// clang-format off
#define ACERLAB_VECTOR_TYPES(name, T)                                        \
  struct alignas(8) name##2 { T x, y; };                                     \
  struct name##3 { T x, y, z; };                                             \
  struct alignas(16) name##4 { T x, y, z, w; };                              \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                 \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
// clang-format on

ACERLAB_VECTOR_TYPES(int, int)
ACERLAB_VECTOR_TYPES(uint, unsigned)
ACERLAB_VECTOR_TYPES(float, float)
#undef ACERLAB_VECTOR_TYPES

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
