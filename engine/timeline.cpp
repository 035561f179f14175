#include "engine/timeline.h"

#include <chrono>

#include "engine/ops.h"
#include "engine/recording.h"
#include "kernels/cuda/runtime.h"
#include "kernels/peaks.h"

namespace acerlab {
namespace {

/// Collects the spans of a step, and reads their times once it has ended.
class Stopwatch : public kernels::Observer {
 public:
  Stopwatch(Device device, std::vector<Span>& spans) : device_(device), spans_(spans) {}

  void begin(const char* name, const void* op) override {
    spans_.push_back({name, static_cast<int>(open_.size()), op != nullptr});
    open_.push_back({spans_.size() - 1, mark()});
  }

  void end() override {
    // A span with no children may have called a library such as cuBLAS, whose launches are not reported.
    queued_ |= open_.back().span == spans_.size() - 1;
    open_.back().last = mark();
    closed_.push_back(open_.back());
    open_.pop_back();
  }

  void launched(const kernels::KernelUse& use) override {
    spans_[open_.back().span].kernels.push_back(use);
    queued_ = true;
  }

  /// Fills in the spans' times, counted from `start`, resets for the next step, and returns the end time.
  double finish(double start) {
    device_.synchronize();
    std::vector<double> times;
    times.reserve(ticks_.size() + events_.size());
    for (const auto& tick : ticks_) times.push_back(std::chrono::duration<double>(tick - ticks_[0]).count());
    for (const auto& event : events_) times.push_back(kernels::cuda::seconds_between(events_[0], event));
    for (const auto& [span, first, last] : closed_) {
      spans_[span].begin = start + times[first];
      spans_[span].end = start + times[last];
    }
    ticks_.clear();
    events_.clear();
    closed_.clear();
    return start + times.back();
  }

 private:
  struct Marks {
    std::size_t span, first, last;
  };

  /// Takes a timestamp. A CUDA event stalls the stream, so one is reused if nothing was queued since.
  std::size_t mark() {
    if (!device_.is_cuda()) {
      ticks_.push_back(std::chrono::steady_clock::now());
      return ticks_.size() - 1;
    }
    if (std::exchange(queued_, false) || events_.empty())
      events_.push_back(kernels::cuda::record_event(device_.stream()));
    return events_.size() - 1;
  }

  Device device_;
  std::vector<Span>& spans_;
  std::vector<Marks> open_, closed_;
  std::vector<std::chrono::steady_clock::time_point> ticks_;
  std::vector<kernels::cuda::Event> events_;
  bool queued_ = false;
};

}  // namespace

std::vector<Span> timeline(Device device, int steps, const std::function<void()>& step) {
  // The host launches these kernels more slowly than a GPU runs them. A few milliseconds of dummy work go
  // first, so that the whole step is queued before it starts and no span includes a wait for the host.
  constexpr int kHeadStart = 1 << 18;
  const Tensor idle = zeros(device, {1, kernels::PeakArithmetic::kChains});

  std::vector<Span> spans;
  Stopwatch stopwatch(device, spans);
  double now = 0;
  for (int i = 0; i < steps; ++i) {
    if (device.is_cuda()) launch(device, kernels::PeakArithmetic{idle.out(), kHeadStart, 0, 0});
    {
      const kernels::Observer::Scope scope(&stopwatch);
      kernels::probed("step", step);
    }
    now = stopwatch.finish(now);
  }
  return spans;
}

}  // namespace acerlab
