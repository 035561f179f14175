#include "engine/recording.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "engine/error.h"
#include "engine/graph/hash.h"
#include "engine/graph/lower.h"
#include "engine/graph/passes.h"
#include "engine/graph/print.h"
#include "engine/phase.h"
#include "engine/tracer.h"
#include "kernels/copy.h"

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

kernels::Copy copy_of_bytes(const Memory& from, const Memory& to, std::size_t bytes) {
  const auto row = [bytes](const Memory& block) {
    return kernels::Out<std::byte>{block.get(), 1, 1, 1, static_cast<int>(bytes), 0, 0, 0, 1};
  };
  return {row(from), row(to), 1};
}

}  // namespace

Recording::Recording(Device device, const std::function<void()>& step, Fusion fusion) : Recording(device) {
  trace(step);
  for (const auto& [temporary, place] : std::exchange(temporaries_, {})) {
    if (const auto storage = temporary.lock(); storage && !storage->memory) {
      storage->own(allocate(place, storage->buffer->bytes));
      arena_->keep(storage->memory);
    }
  }
  std::erase_if(written_, [](const auto& storage) { return storage.expired(); });

  std::vector<graph::Node> nodes = std::exchange(nodes_, {});
  graph::remove_dead_code(nodes);
  if (fusion == Fusion::kOn) {
    graph::remove_common_subexpressions(nodes);
    graph::match_patterns(nodes, device);
    graph::remove_dead_code(nodes);
  }
  for (graph::Node& node : nodes) launches_.push_back(graph::Launch::of(std::move(node)));
  if (fusion == Fusion::kOn) graph::fuse(launches_, device);
  const graph::Workspace workspace = graph::plan_memory(launches_, device);
  arena_->keep(workspace.memory);
  for (const graph::Launch& launch : launches_)
    runs_.push_back(graph::lower(launch, device, graph::title_of(launch), workspace.scratch));

  if (device.is_cuda()) {
    const kernels::Observer::Scope unobserved(nullptr);
    cuda_graph_ = kernels::cuda::capture(device.stream(), [this] { run_in_phases(); });
  }
}

void Recording::trace(const std::function<void()>& step) {
  refuse("record");
  {
    const RecordingScope scope(this);
    step();
  }
  for (const std::function<void()>& action : std::exchange(endings_, {})) action();
}

void Recording::rehearse(const std::function<void()>& step) { Recording(Device::cpu()).trace(step); }

std::uint64_t Recording::hash_of(Device device, const std::function<Tensor()>& step) {
  Recording recording(device);
  Tensor result;
  recording.trace([&] { result = step(); });
  return graph::hash(recording.nodes_, result.region(), [device](const Region& region) {
    const Memory unowned(Memory(), region.address());
    return Tensor::over(device, region.shape, region.type, unowned)
        .strided(region.shape, region.strides)
        .to_bytes();
  });
}

void Recording::replay() const {
  refuse("replay");
  const Moment now = *last_replay_ = next_moment();
  for (const std::weak_ptr<Storage>& written : written_) {
    if (const auto storage = written.lock()) storage->written = now;
  }
  if (cuda_graph_ && kernels::Observer::current() == nullptr) return cuda_graph_();
  const kernels::cpu::FlushDenormals flush;
  run_in_phases();
}

void Recording::run_in_phases() const {
  for (std::size_t i = 0; i < launches_.size();) {
    const char* const name = launches_[i].first().phase;
    const Phase phase(name);
    for (; i < launches_.size() && launches_[i].first().phase == name; ++i) {
      if (const graph::Condition& needless = launches_[i].first().needless; !needless || !(*needless)())
        runs_[i]();
    }
  }
}

std::function<void()> Recording::save_state() const {
  std::vector<kernels::Copy> restores;
  std::vector<Memory> held;
  for (const auto& [memory, bytes] : state_) {
    const Memory copy = allocate(device_, bytes);
    launch(device_, copy_of_bytes(memory, copy, bytes));
    restores.push_back(copy_of_bytes(copy, memory, bytes));
    held.insert(held.end(), {copy, memory});
  }
  return [device = device_, restores, held] {
    for (const kernels::Copy& restore : restores) launch(device, restore);
  };
}

Recording* Recording::current() { return current_recording; }

void Recording::refuse(const char* op) {
  if (current_recording == nullptr) return;
  throw TensorError(fmt::format("{}: it needs the host, so it cannot be part of a {}", op,
                                Tracer::current() != nullptr ? "module" : "recorded step"));
}

void Recording::skip_when(std::function<bool()> needless) {
  needless_ =
      needless && !device_.is_cuda() ? std::make_shared<std::function<bool()>>(std::move(needless)) : nullptr;
}

void Recording::add(Device device, graph::Node node) {
  if (Tracer::current() != nullptr)
    throw TensorError(fmt::format(
        "{}: a module may use only the general ops, and may neither write in place nor draw random numbers",
        graph::name_of(node)));
  if (device != device_)
    throw TensorError(fmt::format("{}: it runs on {}, but the step is recorded on {}", graph::name_of(node),
                                  device.name(), device_.name()));
  if (node.kind == graph::Kind::kKernel) {
    node.inputs = std::exchange(next_kernel_.inputs, {});
    node.outputs = std::exchange(next_kernel_.outputs, {});
  }
  node.site = CallSite::current();
  node.phase = Phase::current();
  node.needless = needless_;
  nodes_.push_back(std::move(node));
}

bool Recording::has_dropped_an_input() const {
  return std::ranges::any_of(inputs_, [](const auto& storage) { return storage.expired(); });
}

bool Recording::has_input(const Storage& storage) const {
  return std::ranges::any_of(inputs_, [&](const auto& input) { return input.lock().get() == &storage; });
}

void Recording::note_temporary(const std::shared_ptr<Storage>& storage, Device device) {
  temporaries_.emplace_back(storage, device);
}

void Recording::keep(const std::shared_ptr<Storage>& storage) {
  if (storage->memory) arena_->keep(storage->memory);
  if (storage->recording == last_replay_) return;
  storage->is_shared = true;
  inputs_.insert(storage);
}

void Recording::lend(const Tensor& tensor, bool is_written) {
  Storage& storage = tensor.storage();
  // Nodes that were recorded earlier may write it, so its block must have been free since it was made.
  if (!storage.memory) storage.own(arena_->borrow(storage.buffer->bytes, storage.made));
  (is_written ? next_kernel_.outputs : next_kernel_.inputs).push_back({tensor.region()});
}

void Recording::note_write(const std::shared_ptr<Storage>& storage) {
  if (written_.insert(storage).second && storage->recording != last_replay_)
    state_.emplace_back(storage->memory, storage->buffer->bytes);
}

void Recording::restore_in_each_replay(const Memory& memory, std::size_t bytes) {
  const Memory saved = allocate(device_, bytes);
  arena_->keep(saved);
  {
    const RecordingScope paused(nullptr);
    launch(device_, copy_of_bytes(memory, saved, bytes));
  }
  const auto restore = [device = device_, op = copy_of_bytes(saved, memory, bytes)](const char* name) {
    run_op(device, op, name);
  };
  nodes_.insert(nodes_.begin(), {.kind = graph::Kind::kKernel, .name = "restore", .kernel = restore});
}

void launch(Device device, graph::Node node) {
  if (Recording* const recording = Recording::current()) return recording->add(device, std::move(node));
  const bool is_observed = kernels::Observer::current() != nullptr;
  if (is_observed) node.site = CallSite::current();
  const graph::Launch alone = graph::Launch::of(std::move(node));
  const kernels::cpu::FlushDenormals flush;
  graph::lower(alone, device, is_observed ? graph::title_of(alone) : graph::name_of(alone.first()),
               nullptr)();
}

void label(const std::string& name, const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs) {
  Recording* const recording = Recording::current();
  if (recording == nullptr) return;
  graph::Node node{.kind = graph::Kind::kLabel, .name = name};
  for (const Tensor& input : inputs)
    node.inputs.push_back({input.region(), 0, input.origin().node != nullptr});
  for (const Tensor& output : outputs) node.outputs.push_back({output.region()});
  recording->add(recording->device(), std::move(node));
}

graph::Operand operand_of(const Tensor& tensor) {
  return tensor ? graph::Operand{tensor.use(), 0, tensor.origin().node != nullptr} : graph::Operand();
}

}  // namespace acerlab
