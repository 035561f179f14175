#include "engine/storage.h"

#include <algorithm>
#include <string_view>

#include "engine/error.h"

namespace acerlab {
namespace {

thread_local DerivativeScope::State derivative;

}  // namespace

Moment next_moment() {
  static std::atomic<Moment> clock = 0;
  return ++clock;
}

void Storage::own(std::shared_ptr<std::byte> block) {
  memory = std::move(block);
  buffer->address = memory.get();
}

Moment Storage::version() const {
  return std::max<Moment>(written, source == Source::kOp && recording ? recording->load() : 0);
}

void Storage::require_values() const {
  if (source != Source::kOp || !recording || *recording > 0) return;
  throw TensorError("the tensor was made in a recorded step, and has no values until that step is replayed");
}

void Storage::notice_outside_writes(std::span<const std::byte> part) {
  const auto check = [this](std::span<const std::byte> memory) {
    const std::size_t sum =
        std::hash<std::string_view>()({reinterpret_cast<const char*>(memory.data()), memory.size()});
    const auto [entry, is_new] = checksums_.try_emplace({memory.data(), memory.size()}, sum);
    if (std::exchange(entry->second, sum) != sum) written = next_moment();
    return !is_new;
  };
  if (!check(part) && !exported.empty()) check(exported);
}

DerivativeScope::DerivativeScope(State state) : outer_(std::exchange(derivative, state)) {}

DerivativeScope::~DerivativeScope() { derivative = outer_; }

const DerivativeScope::State& DerivativeScope::current() { return derivative; }

bool DerivativeScope::is_open() { return derivative.forward > 0; }

bool DerivativeScope::was_overwritten(const Storage& storage) {
  return storage.made < derivative.forward && storage.version() > derivative.forward;
}

}  // namespace acerlab
