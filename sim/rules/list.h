// The two containers of a dialogue's state: a fixed-capacity inline list, and a 64-bit set.
#pragma once

#include <cstdint>

#include "sim/rules/checked.h"
#include "sim/rules/rng.h"

namespace acerlab::sim {

/// Holds up to `Capacity` elements. Those past `size()` are never touched, so spare capacity costs no time.
template <class T, int Capacity>
class List {
 public:
  // With `= default`, `List{}` would zero the unused elements.
  ACERLAB_HD List() {}

  ACERLAB_HD int size() const { return size_; }
  ACERLAB_HD bool empty() const { return size_ == 0; }
  ACERLAB_HD bool full() const { return size_ == Capacity; }

  ACERLAB_HD T* begin() { return elements_; }
  ACERLAB_HD T* end() { return elements_ + size_; }
  ACERLAB_HD const T* begin() const { return elements_; }
  ACERLAB_HD const T* end() const { return elements_ + size_; }
  ACERLAB_HD T& operator[](int index) {
    check_index(index, size_);
    return elements_[index];
  }
  ACERLAB_HD const T& operator[](int index) const {
    check_index(index, size_);
    return elements_[index];
  }
  ACERLAB_HD T& back() { return (*this)[size_ - 1]; }
  ACERLAB_HD const T& back() const { return (*this)[size_ - 1]; }
  ACERLAB_HD const T& any(Rng& rng) const { return (*this)[rng.below(size_)]; }

  ACERLAB_HD bool contains(const T& wanted) const {
    for (const T& element : *this) {
      if (element == wanted) return true;
    }
    return false;
  }

  /// Does nothing if the list is full.
  ACERLAB_HD void push(const T& element) {
    if (!full()) elements_[size_++] = element;
  }
  /// The list must not be full.
  ACERLAB_HD void insert(int index, const T& element) {
    check_index(size_, Capacity);
    check_index(index, size_ + 1);
    for (int i = size_++; i > index; --i) elements_[i] = elements_[i - 1];
    elements_[index] = element;
  }
  ACERLAB_HD T pop() {
    check_index(0, size_);
    return elements_[--size_];
  }
  ACERLAB_HD void erase(int index) {
    check_index(index, size_);
    --size_;
    for (int i = index; i < size_; ++i) elements_[i] = elements_[i + 1];
  }
  template <class Predicate>
  ACERLAB_HD void erase_if(Predicate unwanted) {
    int kept = 0;
    for (int i = 0; i < size_; ++i) {
      if (unwanted(elements_[i])) continue;
      if (kept != i) elements_[kept] = elements_[i];
      ++kept;
    }
    size_ = kept;
  }
  ACERLAB_HD void clear() { size_ = 0; }

 private:
  int size_ = 0;
  T elements_[Capacity];
};

/// A set of slots (columns of the domain's table), or of 64 consecutive rows.
using Bits = std::uint64_t;
inline constexpr int kBitsInWord = 64;

ACERLAB_HD constexpr Bits bit(int index) { return Bits{1} << static_cast<unsigned>(index); }
ACERLAB_HD constexpr bool has(Bits set, int index) { return (set & bit(index)) != 0; }
ACERLAB_HD constexpr Bits first_bits(int count) { return count >= kBitsInWord ? ~Bits{0} : bit(count) - 1; }

/// Removes and returns the lowest member. The set must not be empty.
ACERLAB_HD inline int pop_lowest(Bits& set) {
#ifdef __CUDA_ARCH__
  const int lowest = __ffsll(static_cast<long long>(set)) - 1;
#else
  const int lowest = __builtin_ctzll(set);
#endif
  set &= set - 1;
  return lowest;
}

/// Counts the members of a sparse set. This loop beats popcount, which is a library call on baseline x86-64.
ACERLAB_HD inline int members(Bits set) {
  int count = 0;
  for (; set != 0; set &= set - 1) ++count;
  return count;
}

/// Counts the members of a set that may be dense, such as a set of rows.
ACERLAB_HD inline int rows_in(Bits set) {
#ifdef __CUDA_ARCH__
  return __popcll(set);
#else
  return __builtin_popcountll(set);
#endif
}

/// Returns a uniformly random member. The set must not be empty.
ACERLAB_NOINLINE inline int any_member(Bits set, Rng& rng) {
  for (int skipped = rng.below(members(set)); skipped > 0; --skipped) set &= set - 1;
  return pop_lowest(set);
}

/// Removes uniformly random members until at most `most` remain.
ACERLAB_HD inline Bits at_most(int most, Bits set, Rng& rng) {
  for (int count = members(set); count > most; --count) set ^= bit(any_member(set, rng));
  return set;
}

}  // namespace acerlab::sim
