#include "tests/emulator/races.h"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>
#include <system_error>
#include <utility>

#include "tests/emulator/fault.h"
#include "tests/emulator/memory.h"

namespace acerlab::emulator {
namespace {

constexpr std::size_t kWordBytes = 4;

void advance(RaceDetector::Clock& clock, const RaceDetector::Clock& to) {
  for (const auto& [stream, tick] : to) clock[stream] = std::max(clock[stream], tick);
}

std::size_t offset_of(const void* address) {
  return reinterpret_cast<std::uintptr_t>(address) -
         reinterpret_cast<std::uintptr_t>(DeviceMemory::instance().base());
}

}  // namespace

RaceDetector& RaceDetector::instance() {
  static auto* detector = new RaceDetector;  // never destroyed, since static tensors may outlive it
  return *detector;
}

void RaceDetector::enable() {
  void* const pages = mmap(nullptr, DeviceMemory::kCapacity / kWordBytes * sizeof(History),
                           PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (pages == MAP_FAILED) throw std::system_error(errno, std::generic_category(), "emulator: mmap");
  histories_ = static_cast<History*>(pages);
}

void RaceDetector::watch(cudaStream_t stream, const std::function<void()>& work) {
  stream_ = stream;
  race_.clear();
  work();
  if (!race_.empty()) throw Fault(cudaErrorLaunchFailure, race_);
}

void RaceDetector::begin_launch(const std::string& name) {
  if (histories_ == nullptr) return;
  if (!launches_.empty()) clocks_[launches_.back().stream][launches_.back().stream] = now_;
  before_ = clocks_[stream_];
  advance(before_, done_);
  settled_ = now_;
  for (auto& [stream, own] : clocks_) {
    if (before_[stream] < own[stream]) settled_ = std::min(settled_, before_[stream]);
  }
  launches_.push_back({++now_, stream_, name});
}

const RaceDetector::Launch& RaceDetector::launch_of(Tick tick) const {
  return *std::prev(std::ranges::upper_bound(launches_, tick, {}, &Launch::first));
}

bool RaceDetector::is_concurrent(Tick tick) const {
  if (tick <= settled_ || tick == now_) return false;
  return tick >= launches_.back().first || tick > before_.at(launch_of(tick).stream);
}

void RaceDetector::report(Tick other, const char* own_use, const char* other_use) {
  if (!race_.empty()) return;
  const Launch& own = launches_.back();
  race_ =
      other >= own.first
          ? fmt::format("a race between blocks: in {}, one {} what another {}", own.name, own_use, other_use)
          : fmt::format("a race between streams: {} {} what {} {}, with no event or wait between them",
                        own.name, own_use, launch_of(other).name, other_use);
}

void RaceDetector::note(const void* address, std::size_t bytes, bool writes) {
  const std::size_t offset = offset_of(address);
  if (offset >= DeviceMemory::kCapacity || histories_ == nullptr) return;
  const char* const use = writes ? "writes" : "reads";
  for (std::size_t word = offset / kWordBytes; word * kWordBytes < offset + bytes; ++word) {
    auto& [written, read, read_aside] = histories_[word];
    if (is_concurrent(written)) report(written, use, "writes");
    if (writes) {
      for (const Tick reader : {read, read_aside}) {
        if (is_concurrent(reader)) report(reader, use, "reads");
      }
      written = now_;
    } else if (read < launches_.back().first) {
      if (is_concurrent(read)) read_aside = read;
      read = now_;
    }
  }
}

void RaceDetector::copy(void* to, const void* from, std::size_t bytes) {
  begin_launch("a copy");
  note(from, bytes, false);
  note(to, bytes, true);
}

void RaceDetector::release(cudaStream_t stream, void* memory, std::size_t bytes) {
  if (histories_ == nullptr) return;
  watch(stream, [&] {
    begin_launch("freeing memory");
    // Most of a large replay buffer is never touched, so avoid writing to the pages of its history.
    const std::size_t first = offset_of(memory) / kWordBytes;
    for (std::size_t word = 0; word * kWordBytes < bytes; ++word) {
      History& history = histories_[first + word];
      if (history.written == 0 && history.read == 0) continue;
      note(static_cast<std::byte*>(memory) + word * kWordBytes, kWordBytes, true);
      history = {};
    }
  });
}

RaceDetector::Clock RaceDetector::clock_of(cudaStream_t stream) const {
  Clock clock = clocks_.contains(stream) ? clocks_.at(stream) : Clock();
  clock[stream] = now_;
  return clock;
}

void RaceDetector::order_after(cudaStream_t stream, const Clock& clock) { advance(clocks_[stream], clock); }

void RaceDetector::host_has_waited_for(cudaStream_t stream) { advance(done_, clock_of(stream)); }

}  // namespace acerlab::emulator
