#include <nvtx3/nvToolsExt.h>

#include <utility>

#include "tests/emulator/emulator.h"

namespace {

thread_local std::string* notes = nullptr;

int note(const std::string& text) {
  if (notes != nullptr) *notes += text;
  return 0;
}

}  // namespace

int nvtxRangePushA(const char* name) { return note(std::string(name) + '('); }
int nvtxRangePop() { return note(")"); }

std::string acerlab::emulator::ranges_of(const std::function<void()>& work) {
  static thread_local std::string text;
  notes = &text;
  work();
  notes = nullptr;
  return std::exchange(text, "");
}
