// Detects races on global memory between the blocks of a launch, and between streams. The emulator runs one
// block at a time, so such a race would otherwise go unnoticed. The detector is enabled only in the
// `*-checked` programs, whose kernels report their loads and stores through hooks.cpp.
#pragma once

#include <cuda_runtime.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

namespace acerlab::emulator {

/// Only the host thread that holds the emulator's lock may use the detector.
class RaceDetector {
 public:
  /// A logical time. Each block, copy and library call gets the next tick, and 0 precedes them all.
  using Tick = std::uint32_t;
  /// A vector clock: for each stream, the tick up to which its work is known to be done.
  using Clock = std::map<cudaStream_t, Tick>;

  static RaceDetector& instance();
  void enable();

  /// Runs `work` as part of `stream`, and then throws Fault if it raced with other work.
  void watch(cudaStream_t stream, const std::function<void()>& work);
  // The `work` passed to `watch` calls the next four methods.
  void begin_launch(const std::string& name);
  void begin_block() { ++now_; }
  /// Records a load or a store. Addresses outside device memory are ignored.
  void note(const void* address, std::size_t bytes, bool writes);
  /// Records a launch that writes `to` and reads `from`.
  void copy(void* to, const void* from, std::size_t bytes);

  /// Treats freeing as a write, and then clears the memory's history.
  void release(cudaStream_t stream, void* memory, std::size_t bytes);

  // These record ordering between streams. A wait by one host thread counts for all of them, since the
  // detector cannot see how host threads synchronise with each other.
  Clock clock_of(cudaStream_t stream) const;
  void order_after(cudaStream_t stream, const Clock& clock);
  void host_has_waited_for(cudaStream_t stream);

 private:
  /// The latest accesses to one four-byte word.
  struct History {
    Tick written;
    Tick read;        ///< the first block to read the word, in the latest launch that did
    Tick read_aside;  ///< an earlier reader, on a stream that is not ordered before `read`
  };
  struct Launch {
    Tick first;
    cudaStream_t stream;
    std::string name;
  };

  const Launch& launch_of(Tick tick) const;
  /// Returns whether the work at `tick` could run concurrently with the current block on a real GPU.
  bool is_concurrent(Tick tick) const;
  void report(Tick other, const char* own_use, const char* other_use);

  History* histories_ = nullptr;  // one for each four bytes of device memory; null unless enabled
  std::vector<Launch> launches_;
  Tick now_ = 0;
  Tick settled_ = 0;  // all work up to this tick is ordered before the current launch
  cudaStream_t stream_ = nullptr;
  std::map<cudaStream_t, Clock> clocks_;  // the work that precedes each stream's next launch
  Clock done_;                            // the work that the host has waited for
  Clock before_;                          // the work that precedes the current launch
  std::string race_;
};

}  // namespace acerlab::emulator
