// CUDA's vector types, with the alignment that a GPU demands of them.
#pragma once

// clang-format off
#define ACERLAB_VECTOR_TYPES(name, T)                                                 \
  struct name##1 { T x; };                                                            \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                                  \
  struct name##3 { T x, y, z; };                                                      \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; };       \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                          \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }
#define ACERLAB_WIDE_VECTOR_TYPES(name, T)                                            \
  ACERLAB_VECTOR_TYPES(name, T)                                                       \
  struct alignas(16) name##4_16a { T x, y, z, w; };                                   \
  struct alignas(32) name##4_32a { T x, y, z, w; };
// clang-format on

ACERLAB_VECTOR_TYPES(char, signed char)
ACERLAB_VECTOR_TYPES(uchar, unsigned char)
ACERLAB_VECTOR_TYPES(short, short)
ACERLAB_VECTOR_TYPES(ushort, unsigned short)
ACERLAB_VECTOR_TYPES(int, int)
ACERLAB_VECTOR_TYPES(uint, unsigned)
ACERLAB_VECTOR_TYPES(float, float)
ACERLAB_WIDE_VECTOR_TYPES(long, long)
ACERLAB_WIDE_VECTOR_TYPES(ulong, unsigned long)
ACERLAB_WIDE_VECTOR_TYPES(longlong, long long)
ACERLAB_WIDE_VECTOR_TYPES(ulonglong, unsigned long long)
ACERLAB_WIDE_VECTOR_TYPES(double, double)
#undef ACERLAB_VECTOR_TYPES
#undef ACERLAB_WIDE_VECTOR_TYPES

struct dim3 {
  unsigned x, y, z;
  constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
