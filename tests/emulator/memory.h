// The emulated GPU's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

namespace acerlab::emulator {

/// A buffer that starts as NaN, between two guard regions. Reading a guard gives NaN, `intact` detects a
/// write to one, and AddressSanitizer reports either access immediately.
class Guarded {
 public:
  static constexpr std::size_t kGuardBytes = 256;

  /// The kGuardBytes before and after the buffer must also be valid memory.
  Guarded(std::byte* data, std::size_t bytes);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  void fill_with_nan() const;
  /// Returns whether the guards are unmodified, and repairs them if not.
  bool intact() const;

 private:
  std::byte* data_;
  std::size_t size_;
};

/// The GPU's global memory: one address range, which segfaults on any use unless an Access object exists.
class DeviceMemory {
 public:
  static constexpr std::size_t kCapacity = std::size_t{16} << 30;

  static DeviceMemory& instance();

  class Access {
   public:
    Access();
    Access(const Access&) = delete;
    Access& operator=(const Access&) = delete;
    ~Access();
  };

  void* allocate(std::size_t bytes);
  /// Frees an allocation and returns its size.
  std::size_t release(void* memory);
  const std::byte* base() const { return base_; }
  std::size_t used() const { return used_; }
  std::size_t live_bytes() const { return live_bytes_; }

  bool contains(const void* address) const;
  /// Returns the allocation that contains these bytes. Throws Fault if there is none.
  const Guarded& find(const void* address, std::size_t bytes) const;
  /// Throws Fault if any of the words points to host memory.
  void refuse_host_pointers(std::span<const std::uintptr_t> words) const;

 private:
  DeviceMemory();
  void protect(int protection) const;

  std::byte* base_;
  std::size_t used_ = 0;  // allocations lie below this offset
  std::size_t live_bytes_ = 0;
  int accesses_ = 0;
  std::map<const std::byte*, Guarded> allocations_;
  std::multimap<std::size_t, std::byte*> free_;  // freed blocks, keyed by their size including guards
};

}  // namespace acerlab::emulator
