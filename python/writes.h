// Decides which tensors Python may write to.
#pragma once

#include <utility>

#include "engine/error.h"
#include "engine/tensor.h"
#include "engine/tracer.h"

namespace acerlab::python {

/// Marks the thread as running a Python loss function, which may write only to tensors that it creates. Any
/// other tensor would carry state from one seed to the next, and no checkpoint would save it.
class LossScope {
 public:
  LossScope() : outer_(std::exchange(start(), next_moment())) {}
  LossScope(const LossScope&) = delete;
  LossScope& operator=(const LossScope&) = delete;
  ~LossScope() { start() = outer_; }

  /// Returns the time at which the current loss began, comparable with Storage::made, or 0 outside a loss.
  static Moment& start() {
    thread_local Moment moment = 0;
    return moment;
  }

 private:
  Moment outer_;
};

inline void require_writable(const Tensor& x) {
  const Storage& storage = x.storage();
  if (storage.is_read_only)
    throw InputError(
        Tracer::current() != nullptr
            ? "a module cannot write to a tensor; make a new one, as `where` and `concat` do"
            : "the tensors of a batch, and JAX's arrays, are read-only; write to a copy, such as x * 1");
  const bool is_outside =
      storage.made < LossScope::start() || storage.source == Storage::Source::kOtherLibrary;
  if (LossScope::start() == 0 || !is_outside) return;
  throw InputError(
      "a learner cannot change a tensor or step an Adam from outside its function, since the seeds would "
      "share "
      "that state and no checkpoint would hold it; compute the loss from the batch alone");
}

/// Returns a second handle on the same memory, marked as shared so that in-place writes show through both.
inline Tensor view_of(const Tensor& x) {
  x.storage().is_shared = true;
  return x;
}

}  // namespace acerlab::python
