#include "engine/phase.h"

#include "engine/recording.h"

namespace acerlab {
namespace {

thread_local const char* current_phase = nullptr;

}  // namespace

Phase::Phase(const char* name) : outermost_(name != nullptr && current_phase == nullptr) {
  if (!outermost_) return;
  current_phase = name;
  if (Recording::current() != nullptr) return;
  probe_.emplace(name);
  range_.emplace(name);
}

Phase::~Phase() {
  if (outermost_) current_phase = nullptr;
}

const char* Phase::current() { return current_phase; }

}  // namespace acerlab
