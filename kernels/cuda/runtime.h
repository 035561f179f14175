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

/// An error that CUDA reported. That of a kernel comes with the next call that waits, on any stream.
class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Availability {
  int devices = 0;
  std::string reason;  ///< why there is none, in a user's terms
};

Availability probe();
/// Why the device cannot run this build's kernels, or empty.
std::string unsupported_reason(int device);
/// Whether this build has no machine code for the device, so that its driver must compile the kernels.
bool is_compiled_by_driver(int device);
std::string device_name(int device);
std::string uuid(int device);
std::size_t l2_bytes(int device);
std::size_t free_bytes(int device);

/// Makes `device` current on this thread, and gives its main stream.
Stream use(int device);
/// The blocks of a background stream start only when those of no other stream are waiting.
enum class Priority { kNormal, kBackground };
/// The handle of another stream, which is the holder's alone. When it is let go, the memory that is no longer
/// in use goes back to the driver.
std::shared_ptr<void> lease_stream(int device, Priority priority);

/// Keeps other threads off the stream, so that none of their work lands in a capture or amid an op's
/// launches. The functions below take it themselves.
std::unique_lock<std::recursive_mutex> hold(Stream stream);

/// Uninitialised device memory, aligned to 256 bytes. Both calls are ordered with the stream's work, and
/// neither waits for the GPU.
void* allocate(Stream stream, std::size_t bytes);
void release(Stream stream, void* memory) noexcept;

/// Queues a write of `value` to each byte.
void fill(Stream stream, void* memory, std::byte value, std::size_t bytes);

/// These four return once the stream's work is done.
void upload(Stream stream, void* to, const void* from, std::size_t bytes);
void download(Stream stream, void* to, const void* from, std::size_t bytes);
void copy_within(Stream stream, void* to, const void* from, std::size_t bytes);
void synchronize(Stream stream);

/// Loads cuBLAS and binds it to the stream, once. That allocates, so it must come before a capture.
void load_blas(Stream stream);

/// Captures what `enqueue` launches on the stream. Calling the result launches it all as one graph.
std::function<void()> capture(Stream stream, const std::function<void()>& enqueue);

/// A moment in a stream. It has a time once the stream has reached it.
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
