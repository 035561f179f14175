// Emulates the CUDA runtime API. Work runs immediately on the calling thread, under one global lock.
#include <cuda_runtime.h>
#include <fmt/core.h>

#include <chrono>
#include <cstdlib>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "tests/emulator/block.h"
#include "tests/emulator/emulator.h"
#include "tests/emulator/fault.h"
#include "tests/emulator/memory.h"
#include "tests/emulator/races.h"
#include "tests/emulator/stream.h"

struct CUstream_st {
  int priority = 0;
  bool capturing = false;
};
struct CUmemPoolHandle_st {};
struct CUevent_st {
  std::chrono::steady_clock::time_point time;
  acerlab::emulator::RaceDetector::Clock clock;
};
struct CUgraph_st {
  std::vector<std::function<void()>> nodes;
  bool invalidated = false;
  cudaStream_t stream = nullptr;  // while it is being captured
};
struct CUgraphExec_st : CUgraph_st {};

namespace acerlab::emulator {
namespace {

constexpr int kResidentThreads = 2048;
constexpr int kBuiltFor = 90;      // the newest architecture, as in the default build
constexpr int kL2Bytes = 1 << 16;  // small, so that the profiler's bandwidth test is quick

std::mutex api_mutex;
Counters totals;
bool context_is_lost = false;
std::deque<CUstream_st> streams;
std::map<const void*, std::size_t> opted_in;  // each kernel's limit on dynamic shared memory
thread_local std::unique_ptr<CUgraph_st> capture;
thread_local std::string last_message;
thread_local cudaError_t last_status = cudaSuccess;

/// Wraps every API call: takes the lock, and converts a Fault to a status code.
template <class Call>
cudaError_t api(const Call& call) {
  const std::scoped_lock lock(api_mutex);
  try {
    if (context_is_lost) throw Fault(cudaErrorIllegalAddress, "an illegal memory access was encountered");
    call();
    return cudaSuccess;
  } catch (const Fault& fault) {
    if (capture) capture->invalidated = true;
    last_message = fault.what();
    return last_status = fault.status;
  }
}

void require(bool condition, cudaError_t status, const char* rule) {
  if (!condition) throw Fault(status, rule);
}

void refuse_in_capture(const char* what) {
  if (capture) throw Fault(cudaErrorStreamCaptureUnsupported, fmt::format("{} during a graph capture", what));
}

void submit(cudaStream_t stream, std::function<void()> work) {
  require(stream != nullptr, cudaErrorInvalidValue, "work on the default stream would escape a capture");
  if (capture) {
    require(stream == capture->stream, cudaErrorInvalidValue,
            "work on another stream would escape a capture");
    return capture->nodes.push_back(std::move(work));
  }
  require(!stream->capturing, cudaErrorInvalidValue, "work would land in another thread's capture");
  const DeviceMemory::Access access;
  RaceDetector::instance().watch(stream, work);
}

/// Lets tests kill the context, as an illegal address does on a GPU, when the op named in this variable runs.
void fail_if_planted() {
  const char* const op =
      std::getenv("ACERLAB_EMULATOR_FATAL_OP");  // NOLINT(concurrency-mt-unsafe): nothing sets it
  if (op != nullptr && innermost_range() == op) context_is_lost = true;
}

std::size_t shared_allowance(const void* kernel) {
  return opted_in.try_emplace(kernel, kDefaultSharedBytes).first->second;
}

void check_limits(const cudaLaunchConfig_t& config, const void* kernel) {
  const dim3 grid = config.gridDim;
  const dim3 block = config.blockDim;
  const double threads = 1.0 * block.x * block.y * block.z;
  require(threads >= 1 && threads <= kMostThreads && block.z <= 64, cudaErrorInvalidConfiguration,
          "a block has 1 to 1024 threads, and at most 64 along z");
  require(grid.x >= 1 && grid.y >= 1 && grid.z >= 1, cudaErrorInvalidConfiguration, "the grid is empty");
  require(grid.x <= INT32_MAX && grid.y <= 65535 && grid.z <= 65535, cudaErrorInvalidConfiguration,
          "a grid has at most 65535 blocks along y and z, and 2^31 - 1 along x");
  require(config.dynamicSmemBytes <= shared_allowance(kernel), cudaErrorInvalidValue,
          "more than 48 KB of shared memory needs an opt-in");
}

/// Checks that the allocations among the arguments are live before the launch, and not overrun after it.
void run_kernel(const cudaLaunchConfig_t& config, const Kernel& kernel) {
  const DeviceMemory& memory = DeviceMemory::instance();
  std::vector<const Guarded*> allocations;
  for (const std::uintptr_t word : kernel.words) {
    const auto* pointer = std::bit_cast<const void*>(word);
    if (memory.contains(pointer)) allocations.push_back(&memory.find(pointer, 0));
  }
  run_grid(config, kernel.thread);
  for (const Guarded* allocation : allocations) {
    if (allocation->intact()) continue;
    throw Fault(cudaErrorIllegalAddress,
                fmt::format("a write overran an allocation of {} bytes", allocation->size()));
  }
}

}  // namespace

void set_card(const Card& chosen) {
  const std::scoped_lock lock(api_mutex);
  card = chosen;
  opted_in.clear();
}

Counters counters() {
  const std::scoped_lock lock(api_mutex);
  return totals;
}

cudaError_t enqueue(cudaStream_t stream, std::function<void()> work) {
  return api([&] {
    ++totals.kernel_launches;
    submit(stream, [work = std::move(work)] {
      RaceDetector::instance().begin_launch("a library call");
      work();
    });
  });
}

cudaError_t allocate_and_wait() {
  return api([] {
    refuse_in_capture("a library call that allocates and waits");
    ++totals.allocations;
    ++totals.host_waits;
  });
}

cudaError_t launch(const cudaLaunchConfig_t& config, Kernel kernel) {
  return api([&] {
    check_limits(config, kernel.address);
    fail_if_planted();
    DeviceMemory::instance().refuse_host_pointers(kernel.words);
    ++totals.kernel_launches;
    totals.latest_shared_bytes = config.dynamicSmemBytes;
    submit(config.stream, [config, kernel = std::move(kernel), op = innermost_range()] {
      RaceDetector::instance().begin_launch(op);
      run_kernel(config, kernel);
    });
  });
}

}  // namespace acerlab::emulator

using namespace acerlab::emulator;

const char* cudaGetErrorString(cudaError_t /*status*/) { return last_message.c_str(); }
cudaError_t cudaGetLastError() { return std::exchange(last_status, cudaSuccess); }

cudaError_t cudaDriverGetVersion(int* version) {
  return api([&] { *version = CUDART_VERSION; });
}

cudaError_t cudaGetDeviceCount(int* count) {
  return api([&] { *count = 1; });
}

cudaError_t cudaSetDevice(int device) {
  return api([&] { require(device == 0, cudaErrorInvalidDevice, "there is one device"); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*device*/) {
  return api([&] {
    *properties = {"CUDA emulator on the CPU", {}, card.architecture / 10, card.architecture % 10};
  });
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  constexpr int kReservedShared = 1 << 10;
  const std::map<cudaDeviceAttr, int> values{
      {cudaDevAttrMultiProcessorCount, card.multiprocessors},
      {cudaDevAttrL2CacheSize, kL2Bytes},
      {cudaDevAttrMaxThreadsPerMultiProcessor, kResidentThreads},
      {cudaDevAttrComputeCapabilityMajor, card.architecture / 10},
      {cudaDevAttrMaxSharedMemoryPerMultiprocessor, card.shared_bytes + kReservedShared},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, card.shared_bytes},
      {cudaDevAttrReservedSharedMemoryPerBlock, kReservedShared},
      {cudaDevAttrMemoryPoolsSupported, 1}};
  return api([&] { *value = values.at(attribute); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* kernel) {
  return api([&] {
    require(card.architecture >= 75, cudaErrorNoKernelImageForDevice, "no kernel image is available");
    *attributes = {static_cast<int>(shared_allowance(kernel)), 0, 0, std::min(card.architecture, kBuiltFor)};
  });
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute /*attribute*/, int value) {
  return api([&] {
    require(static_cast<std::size_t>(value) <= card.shared_bytes, cudaErrorInvalidValue,
            fmt::format("a block has at most {} KB of shared memory", card.shared_bytes >> 10U).c_str());
    opted_in[kernel] = value;
  });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* /*kernel*/, int threads,
                                                          std::size_t /*shared_bytes*/) {
  return api([&] { *blocks = kResidentThreads / std::max(threads, 64); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return api([&] { *event = new CUevent_st; });
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  return api([&] {
    refuse_in_capture("timing an event");
    submit(stream, [event] { event->time = std::chrono::steady_clock::now(); });
    event->clock = RaceDetector::instance().clock_of(stream);
  });
}

cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t first, cudaEvent_t second) {
  return api(
      [&] { *milliseconds = std::chrono::duration<float, std::milli>(second->time - first->time).count(); });
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return api([&] { delete event; });
}

cudaError_t cudaMemGetInfo(std::size_t* free, std::size_t* total) {
  return api([&] {
    *total = card.memory_bytes;
    *free = *total - std::min(*total, DeviceMemory::instance().live_bytes());
  });
}

cudaError_t cudaMemPoolCreate(cudaMemPool_t* pool, const cudaMemPoolProps* /*properties*/) {
  static CUmemPoolHandle_st only;
  return api([&] { *pool = &only; });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t /*pool*/, cudaMemPoolAttr /*attribute*/, void* /*value*/) {
  return api([] {});
}

cudaError_t cudaMemPoolTrimTo(cudaMemPool_t /*pool*/, std::size_t /*keep*/) {
  return api([] {});
}

cudaError_t cudaMallocFromPoolAsync(void** memory, std::size_t bytes, cudaMemPool_t /*pool*/,
                                    cudaStream_t stream) {
  return api([&] {
    refuse_in_capture("an allocation");
    require(!stream->capturing, cudaErrorInvalidValue,
            "an allocation would land in another thread's capture");
    require(DeviceMemory::instance().live_bytes() + bytes <= card.memory_bytes, cudaErrorMemoryAllocation,
            "out of memory");
    ++totals.allocations;
    *memory = DeviceMemory::instance().allocate(bytes);
  });
}

// Memory may be reused as soon as its stream reaches the free, so other streams must treat that as a write.
cudaError_t cudaFreeAsync(void* memory, cudaStream_t stream) {
  return api([&] {
    const std::size_t bytes = DeviceMemory::instance().release(memory);
    refuse_in_capture("freeing memory");
    require(!stream->capturing, cudaErrorInvalidValue, "a free would land in another thread's capture");
    RaceDetector::instance().release(stream, memory, bytes);
  });
}

cudaError_t cudaMemsetAsync(void* memory, int value, std::size_t bytes, cudaStream_t stream) {
  return api([&] {
    submit(stream, [=] {
      DeviceMemory::instance().find(memory, bytes);
      RaceDetector::instance().copy(memory, nullptr, bytes);
      std::memset(memory, value, bytes);
    });
  });
}

cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, cudaMemcpyKind kind,
                            cudaStream_t stream) {
  return api([&] {
    if (kind != cudaMemcpyDeviceToDevice) refuse_in_capture("a copy to or from the host");
    submit(stream, [=] {
      if (kind != cudaMemcpyDeviceToHost) DeviceMemory::instance().find(to, bytes);
      if (kind != cudaMemcpyHostToDevice) DeviceMemory::instance().find(from, bytes);
      RaceDetector::instance().copy(to, from, bytes);
      std::memcpy(to, from, bytes);
    });
  });
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* lowest, int* highest) {
  return api([&] { *lowest = 0, *highest = -5; });
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned /*flags*/, int priority) {
  return api([&] { *stream = &streams.emplace_back(CUstream_st{priority}); });
}

cudaError_t cudaStreamGetPriority(cudaStream_t stream, int* priority) {
  return api([&] { *priority = stream->priority; });
}

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return api([&] {
    refuse_in_capture("a wait for an event");
    RaceDetector::instance().order_after(stream, event->clock);
  });
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) {
  return api([&] {
    refuse_in_capture("a wait");
    ++totals.host_waits;
    RaceDetector::instance().host_has_waited_for(stream);
  });
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  return api([&] {
    refuse_in_capture("a second capture");
    require(!std::exchange(stream->capturing, true), cudaErrorInvalidValue,
            "another thread is capturing the stream");
    capture = std::make_unique<CUgraph_st>();
    capture->stream = stream;
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return api([&] {
    stream->capturing = false;
    auto captured = std::move(capture);
    require(captured && !captured->invalidated, cudaErrorStreamCaptureInvalidated,
            "a call failed during the capture");
    *graph = captured.release();
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph, std::uint64_t /*flags*/) {
  return api([&] { *executable = new CUgraphExec_st{*graph}; });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return api([&] {
    refuse_in_capture("a graph launch");
    ++totals.graph_launches;
    submit(stream, [executable] {
      for (const auto& node : executable->nodes) node();
    });
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return api([&] { delete graph; });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return api([&] { delete executable; });
}
