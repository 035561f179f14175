// Finds races on global memory between the blocks of a launch, and between streams. The emulator runs one
// block at a time, so such a race would otherwise give a right answer. It sees a kernel's loads and stores
// only in the `checked` programs, whose kernels call the hooks of hooks.cpp. In the others it does nothing.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace acerlab::emulator {

/// Only the thread that has the emulator's turn may use it.
class RaceDetector {
 public:
  /// Each block, copy and library call has a tick, in the order in which they ran. 0 is before them all.
  using Tick = std::uint32_t;
  /// For each stream, the tick up to which its work is known to be done.
  using Clock = std::map<cudaStream_t, Tick>;

  static RaceDetector& instance();
  void enable();

  /// Runs work of a stream, and then throws Fault if it had a race.
  void watch(cudaStream_t stream, const std::function<void()>& work);
  // The work calls these.
  void begin_launch(const std::string& name);
  void begin_block() { ++now_; }
  /// Addresses outside device memory are ignored.
  void note(const void* address, std::size_t bytes, bool writes);
  /// A launch that writes `to` and reads `from`.
  void copy(void* to, const void* from, std::size_t bytes);

  /// As a write, after which the memory has no history.
  void release(cudaStream_t stream, void* memory, std::size_t bytes);

  // These order the streams' work. A wait of the host counts for all of its threads, since their own
  // synchronisation cannot be seen from here.
  Clock clock_of(cudaStream_t stream) const;
  void order_after(cudaStream_t stream, const Clock& clock);
  void host_has_waited_for(cudaStream_t stream);

 private:
  /// What has last happened to four bytes.
  struct History {
    Tick written;
    Tick read;        ///< by the first block of the latest launch that read them
    Tick read_aside;  ///< by an earlier launch, on a stream that is not ordered before that one
  };
  struct Launch {
    Tick first;
    cudaStream_t stream;
    std::string name;
  };

  const Launch& launch_of(Tick tick) const;
  /// Whether what ran at `tick` could still be running beside the current block.
  bool is_concurrent(Tick tick) const;
  void report(Tick other, const char* own_use, const char* other_use);

  History* histories_ = nullptr;  // one for each four bytes of device memory; null unless enabled
  std::vector<Launch> launches_;
  Tick now_ = 0;
  Tick settled_ = 0;  // all work up to this is ordered before the current launch
  cudaStream_t stream_ = nullptr;
  std::map<cudaStream_t, Clock> clocks_;  // what each stream's next work comes after
  Clock done_;                            // what the host has waited for
  Clock before_;                          // both of those, for the current launch
  std::string race_;
};

}  // namespace acerlab::emulator
