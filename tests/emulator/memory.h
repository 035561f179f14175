// The emulated GPU's memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>

namespace acerlab::emulator {

/// Bytes that start as NaN, between two guards. A read of a guard gives NaN, `intact` tells of a write, and
/// AddressSanitizer reports either as it happens.
class Guarded {
 public:
  static constexpr std::size_t kGuardBytes = 256;

  /// `data` has room for a guard on each side.
  Guarded(std::byte* data, std::size_t bytes);
  Guarded(const Guarded&) = delete;
  Guarded& operator=(const Guarded&) = delete;
  ~Guarded();

  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }
  void fill_with_nan() const;
  /// Whether the guards are as they were made. Mends them if not.
  bool intact() const;

 private:
  std::byte* data_;
  std::size_t size_;
};

/// Global memory: one range of addresses, where the host faults unless it holds an Access.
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
  /// Returns its size.
  std::size_t release(void* memory);
  const std::byte* base() const { return base_; }
  std::size_t used() const { return used_; }
  std::size_t live_bytes() const { return live_bytes_; }

  bool contains(const void* address) const;
  /// The allocation that holds these bytes. Throws Fault if there is none.
  const Guarded& find(const void* address, std::size_t bytes) const;
  /// Throws Fault for a word that points to host memory.
  void refuse_host_pointers(std::span<const std::uintptr_t> words) const;

 private:
  DeviceMemory();
  void protect(int protection) const;

  std::byte* base_;
  std::size_t used_ = 0;  // allocations lie below this offset
  std::size_t live_bytes_ = 0;
  int accesses_ = 0;
  std::map<const std::byte*, Guarded> allocations_;
  std::multimap<std::size_t, std::byte*> free_;  // by footprint
};

}  // namespace acerlab::emulator
