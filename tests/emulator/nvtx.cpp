#include <nvtx3/nvToolsExt.h>

#include <utility>
#include <vector>

#include "tests/emulator/emulator.h"
#include "tests/emulator/stream.h"

namespace {

thread_local std::string* notes = nullptr;
thread_local std::vector<const char*> open_ranges;

int note(const std::string& text) {
  if (notes != nullptr) *notes += text;
  return 0;
}

}  // namespace

int nvtxRangePushA(const char* name) {
  open_ranges.push_back(name);
  return note(std::string(name) + '(');
}

int nvtxRangePop() {
  open_ranges.pop_back();
  return note(")");
}

std::string acerlab::emulator::innermost_range() {
  return open_ranges.empty() ? "a kernel" : open_ranges.back();
}

std::string acerlab::emulator::ranges_of(const std::function<void()>& work) {
  static thread_local std::string text;
  notes = &text;
  work();
  notes = nullptr;
  return std::exchange(text, "");
}
