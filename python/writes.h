// Which tensors Python may write to.
#pragma once

#include <utility>

#include "engine/error.h"
#include "engine/tensor.h"

namespace acerlab::python {

/// While this lives, the thread runs a learner's loss, which may write only to the tensors that it makes. Any
/// other would carry state from seed to seed, and no checkpoint would hold it.
class LossScope {
 public:
  LossScope() : outer_(std::exchange(start(), next_moment())) {}
  LossScope(const LossScope&) = delete;
  LossScope& operator=(const LossScope&) = delete;
  ~LossScope() { start() = outer_; }

  /// 0 outside a loss.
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
    throw InputError("the tensors of a batch, and JAX's arrays, are read-only; write to a copy, such as x * 1");
  const bool is_outside =
      storage.made < LossScope::start() || storage.source == Storage::Source::kOtherLibrary;
  if (LossScope::start() == 0 || !is_outside) return;
  throw InputError(
      "a learner cannot change a tensor or step an Adam from outside its function, since the seeds would "
      "share "
      "that state and no checkpoint would hold it; compute the loss from the batch alone");
}

/// A second handle on the same memory, which an in-place write to either must reach.
inline Tensor view_of(const Tensor& x) {
  x.storage().is_shared = true;
  return x;
}

}  // namespace acerlab::python
