// Defines the hooks that g++ calls under -fsanitize=thread. The race-checking (`checked`) programs link these
// instead of the ThreadSanitizer library, and so see every load and store of their kernels.
#include "tests/emulator/hooks.h"

#include <cstdint>

#include "tests/emulator/memory.h"
#include "tests/emulator/races.h"

namespace acerlab::emulator {
namespace {

std::uintptr_t device_base = 0;

// Host threads also call this, but only the holder of the emulator's lock can touch device memory.
inline void note_access(const void* address, std::size_t bytes, bool writes) {
  if (reinterpret_cast<std::uintptr_t>(address) - device_base >= DeviceMemory::kCapacity) return;
  RaceDetector::instance().note(address, bytes, writes);
  if (on_access) on_access(address, bytes, writes);
}

}  // namespace

// The compiler dictates these names and signatures.
// NOLINTBEGIN(*-reserved-identifier,*-identifier-naming,*-macro-parentheses,*-non-const-parameter)
#define ACERLAB_ACCESS_HOOKS(size)                                             \
  void __tsan_read##size(void* address) { note_access(address, size, false); } \
  void __tsan_write##size(void* address) { note_access(address, size, true); }
#define ACERLAB_ATOMIC_HOOKS(bits)                                                                       \
  std::int##bits##_t __tsan_atomic##bits##_load(const std::int##bits##_t* place, int /*order*/) {        \
    return __atomic_load_n(place, __ATOMIC_SEQ_CST);                                                     \
  }                                                                                                      \
  std::int##bits##_t __tsan_atomic##bits##_fetch_add(std::int##bits##_t* place, std::int##bits##_t more, \
                                                     int /*order*/) {                                    \
    return __atomic_fetch_add(place, more, __ATOMIC_SEQ_CST);                                            \
  }
extern "C" {
ACERLAB_ACCESS_HOOKS(1)
ACERLAB_ACCESS_HOOKS(2)
ACERLAB_ACCESS_HOOKS(4)
ACERLAB_ACCESS_HOOKS(8)
ACERLAB_ACCESS_HOOKS(16)
ACERLAB_ATOMIC_HOOKS(8)
ACERLAB_ATOMIC_HOOKS(32)
ACERLAB_ATOMIC_HOOKS(64)
void __tsan_read_range(void* address, std::size_t bytes) { note_access(address, bytes, false); }
void __tsan_write_range(void* address, std::size_t bytes) { note_access(address, bytes, true); }
void __tsan_vptr_update(void* /*place*/, void* /*table*/) {}

/// Each instrumented file calls this at start-up, before any other hook.
void __tsan_init() {
  if (device_base != 0) return;
  device_base = reinterpret_cast<std::uintptr_t>(DeviceMemory::instance().base());
  RaceDetector::instance().enable();
}
}
// NOLINTEND(*-reserved-identifier,*-identifier-naming,*-macro-parentheses,*-non-const-parameter)

}  // namespace acerlab::emulator
