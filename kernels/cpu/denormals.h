#pragma once

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace acerlab::kernels::cpu {

/// Flushes denormal floats to zero on this thread for the length of a scope. Adam's moments and the odds of
/// unlikely actions decay into that range, where an x86 operation can take a hundred cycles.
class FlushDenormals {
 public:
  FlushDenormals() { set_mode(saved_ | kFlush); }
  FlushDenormals(const FlushDenormals&) = delete;
  FlushDenormals& operator=(const FlushDenormals&) = delete;
  ~FlushDenormals() { set_mode(saved_); }

 private:
#ifdef __SSE__
  static unsigned mode() { return _mm_getcsr(); }
  static void set_mode(unsigned mode) { _mm_setcsr(mode); }
#else
  static unsigned mode() { return 0; }
  static void set_mode(unsigned /*mode*/) {}
#endif
  static constexpr unsigned kFlush = 0x8040;  // MXCSR's flush-to-zero and denormals-are-zero bits
  unsigned saved_ = mode();
};

}  // namespace acerlab::kernels::cpu
