// Array access for the dialogue rules: bounds-checked in the sanitizer build, and a raw pointer otherwise.
#pragma once

#include <cstdint>
#include <span>

#ifdef ACERLAB_CHECKED
#include <cstdio>
#include <cstdlib>
#endif

#include "kernels/view.h"

namespace acerlab::sim {

#ifdef ACERLAB_CHECKED

inline void check_index(std::int64_t index, std::int64_t size) {
  if (index >= 0 && index < size) return;
  std::fprintf(stderr, "the rules asked for entry %ld of %ld\n", index, size);
  std::abort();
}

template <class T>
class Array {
 public:
  Array() = default;
  explicit Array(std::span<const T> entries) : entries_(entries) {}

  const T& operator[](std::int64_t index) const {
    check_index(index, std::ssize(entries_));
    return entries_[index];
  }

 private:
  std::span<const T> entries_;
};

template <class T>
Array<T> array_of(std::span<const T> entries) {
  return Array<T>(entries);
}

#else

ACERLAB_HD inline void check_index(std::int64_t /*index*/, std::int64_t /*size*/) {}

template <class T>
using Array = const T*;

template <class T>
Array<T> array_of(std::span<const T> entries) {
  return entries.data();
}

#endif

}  // namespace acerlab::sim
