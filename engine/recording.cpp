#include "engine/recording.h"

#include <fmt/core.h>

#include "engine/error.h"
#include "engine/phase.h"

namespace acerlab {
namespace {

thread_local Recording* current_recording = nullptr;

struct RecordingScope {
  explicit RecordingScope(Recording* recording) { current_recording = recording; }
  RecordingScope(const RecordingScope&) = delete;
  RecordingScope& operator=(const RecordingScope&) = delete;
  ~RecordingScope() { current_recording = nullptr; }
};

}  // namespace

Recording::Recording(Device device, const std::function<void()>& step)
    : device_(device), arena_(std::make_shared<Arena>(device)) {
  refuse("record");
  {
    const RecordingScope scope(this);
    step();
  }
  if (device.is_cuda()) {
    const kernels::Observer::Scope unobserved(nullptr);
    graph_ = kernels::cuda::capture(device.stream(), [this] { run_in_phases(); });
  }
}

void Recording::replay() const {
  refuse("replay");
  if (graph_ && kernels::Observer::current() == nullptr) return graph_();
  const kernels::cpu::FlushDenormals flush;
  run_in_phases();
}

void Recording::run_in_phases() const {
  for (auto launch = launches_.begin(); launch != launches_.end();) {
    const char* const name = launch->phase;
    const Phase phase(name);
    for (; launch != launches_.end() && launch->phase == name; ++launch) {
      if (!launch->needless || !launch->needless()) launch->run();
    }
  }
}

Recording* Recording::current() { return current_recording; }

void Recording::refuse(const char* op) {
  if (current_recording != nullptr)
    throw TensorError(fmt::format("{}: it needs the host, so it cannot be part of a recorded step", op));
}

void Recording::add(Device device, const char* op, std::function<void()> launch) {
  if (device != device_)
    throw TensorError(
        fmt::format("{}: it runs on {}, but the step is recorded on {}", op, device.name(), device_.name()));
  launches_.push_back({std::move(launch), Phase::current(), device.is_cuda() ? nullptr : needless_});
}

}  // namespace acerlab
