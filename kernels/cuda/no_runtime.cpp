// Stubs of runtime.h for a build without nvcc. It has no GPU, so only `probe` and `Range` are ever called.
#include <stdexcept>

#include "kernels/cuda/runtime.h"

namespace acerlab::kernels::cuda {
namespace {

[[noreturn]] void absent() { throw std::runtime_error(probe().reason); }

}  // namespace

Availability probe() {
  return {0, "this build has no CUDA code; `make build` adds it, where nvcc is installed"};
}

std::string unsupported_reason(int /*device*/) { absent(); }
bool is_compiled_by_driver(int /*device*/) { absent(); }
std::string uuid(int /*device*/) { absent(); }
std::unique_lock<std::recursive_mutex> lock_stream(Stream /*stream*/) { absent(); }
std::string device_name(int /*device*/) { absent(); }
std::size_t l2_bytes(int /*device*/) { absent(); }
std::size_t free_bytes(int /*device*/) { absent(); }
Stream use(int /*device*/) { absent(); }
std::shared_ptr<void> lease_stream(int /*device*/, Priority /*priority*/) { absent(); }
void* allocate(Stream /*stream*/, std::size_t /*bytes*/) { absent(); }
void release(Stream /*stream*/, void* /*memory*/) noexcept {}
void fill(Stream /*stream*/, void* /*memory*/, std::byte /*value*/, std::size_t /*bytes*/) { absent(); }
void upload(Stream /*stream*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { absent(); }
void download(Stream /*stream*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { absent(); }
void copy_within(Stream /*stream*/, void* /*to*/, const void* /*from*/, std::size_t /*bytes*/) { absent(); }
void synchronize(Stream /*stream*/) { absent(); }
void load_blas(Stream /*stream*/) { absent(); }
std::function<void()> capture(Stream /*stream*/, const std::function<void()>& /*enqueue*/) { absent(); }
Event record_event(Stream /*stream*/) { absent(); }
double seconds_between(const Event& /*first*/, const Event& /*second*/) { absent(); }
Range::Range(const char* /*name*/) {}
Range::~Range() = default;

}  // namespace acerlab::kernels::cuda
