// The CUDA runtime as the engine needs it, without CUDA's headers. Failures throw a Fault.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>

#include "kernels/op.h"

namespace acerlab::kernels::cuda {

/// An error that CUDA reported. A kernel's error surfaces at the next call that waits, on any stream.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Availability {
  int devices = 0;
  std::string reason;  ///< why there are no devices, worded for users
};

Availability probe();
/// Returns why the device cannot run this build's kernels, or an empty string if it can.
std::string unsupported_reason(int device);
/// Returns whether this build lacks machine code for the device, so that the driver must JIT-compile it.
bool is_compiled_by_driver(int device);
std::string device_name(int device);
std::string uuid(int device);
std::size_t l2_bytes(int device);
std::size_t free_bytes(int device);

/// Makes `device` current on this thread, and returns its main stream.
Stream use(int device);
/// The blocks of a background stream start only when those of no other stream are waiting.
enum class Priority { kNormal, kBackground };
/// Returns a stream for the caller's exclusive use. Releasing it returns unused pool memory to the driver.
std::shared_ptr<void> lease_stream(int device, Priority priority);

/// Locks the stream, so that no other thread's work lands inside a graph capture or between an op's launches.
/// The functions below take this lock themselves.
std::unique_lock<std::recursive_mutex> lock_stream(Stream stream);

/// Allocates uninitialised memory, aligned to 256 bytes. This and `release` are stream-ordered, not blocking.
void* allocate(Stream stream, std::size_t bytes);
void release(Stream stream, void* memory) noexcept;

/// Queues a memset on the stream.
void fill(Stream stream, void* memory, std::byte value, std::size_t bytes);

/// These four functions return only once the stream's work is done.
void upload(Stream stream, void* to, const void* from, std::size_t bytes);
void download(Stream stream, void* to, const void* from, std::size_t bytes);
void copy_within(Stream stream, void* to, const void* from, std::size_t bytes);
void synchronize(Stream stream);

/// Loads cuBLAS and binds it to the stream, once. That allocates, so it must come before a capture.
void load_blas(Stream stream);

/// Captures what `enqueue` launches on the stream. Calling the result launches it all as one graph.
std::function<void()> capture(Stream stream, const std::function<void()>& enqueue);

/// A CUDA event. It has a timestamp once the stream has reached it.
using Event = std::shared_ptr<void>;
Event record_event(Stream stream);
double seconds_between(const Event& first, const Event& second);

/// An NVTX range for the rest of its scope, which Nsight shows and filters by. It needs no GPU.
struct Range {
  explicit Range(const char* name);
  Range(const Range&) = delete;
  Range& operator=(const Range&) = delete;
  ~Range();  // NOLINT(performance-trivially-destructible): it is trivial only in no_runtime.cpp
};

}  // namespace acerlab::kernels::cuda
