#include "engine/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/error.h"
#include "engine/phase.h"
#include "kernels/general.h"

namespace acerlab {
namespace {

thread_local Recording* current_recording = nullptr;

struct RecordingScope {
  explicit RecordingScope(Recording* recording) : outer(std::exchange(current_recording, recording)) {}
  RecordingScope(const RecordingScope&) = delete;
  RecordingScope& operator=(const RecordingScope&) = delete;
  ~RecordingScope() { current_recording = outer; }

  Recording* outer;
};

}  // namespace

Recording::Recording(Device device, const std::function<void()>& step)
    : device_(device), arena_(std::make_shared<Arena>(device)) {
  refuse("record");
  {
    const RecordingScope scope(this);
    step();
  }
  std::erase_if(written_, [](const auto& storage) { return storage.expired(); });
  if (device.is_cuda()) {
    const kernels::Observer::Scope unobserved(nullptr);
    graph_ = kernels::cuda::capture(device.stream(), [this] { run_in_phases(); });
  }
}

void Recording::replay() const {
  refuse("replay");
  const Moment now = *last_replay_ = next_moment();
  for (const std::weak_ptr<Storage>& written : written_) {
    if (const auto storage = written.lock()) storage->written = now;
  }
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

bool Recording::has_dropped_an_input() const {
  return std::ranges::any_of(inputs_, [](const auto& storage) { return storage.expired(); });
}

bool Recording::has_input(const Storage& storage) const {
  return std::ranges::any_of(inputs_, [&](const auto& input) { return input.lock().get() == &storage; });
}

void Recording::keep(const Memory& memory, const std::shared_ptr<Storage>& storage) {
  arena_->keep(memory);
  if (storage->recording == last_replay_) return;
  storage->is_shared = true;
  inputs_.insert(storage);
}

void Recording::note_write(const std::shared_ptr<Storage>& storage) { written_.insert(storage); }

void Recording::restore_in_each_replay(const Memory& memory, std::size_t bytes) {
  const Memory saved = allocate(device_, bytes);
  arena_->keep(saved);
  const auto copy = [bytes](const Memory& from, const Memory& to) {
    const auto row = [bytes](const Memory& block) {
      return kernels::Out<std::byte>{block.get(), 1, 1, 1, static_cast<int>(bytes), 0, 0, 0, 1};
    };
    return kernels::Copy{row(from), row(to), 1};
  };
  {
    const RecordingScope paused(nullptr);
    launch(device_, copy(memory, saved));
  }
  launch(device_, copy(saved, memory));
  launches_.back().needless = nullptr;
  std::ranges::rotate(launches_, launches_.end() - 1);
}

}  // namespace acerlab
