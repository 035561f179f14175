// The hooks through which a profiler sees a thread's work. With none attached, a probe only tests a pointer.
#pragma once

#include <cstddef>
#include <utility>

#include "kernels/op.h"

namespace acerlab::kernels {

/// What one launch of a CUDA kernel takes of the GPU.
struct KernelUse {
  int blocks = 0, threads = 0;   ///< the threads are a block's
  int registers = 0;             ///< a thread's
  std::size_t shared_bytes = 0;  ///< a block's, static and dynamic together
  /// The share of a multiprocessor's threads that could be resident. A small grid reaches less.
  double occupancy = 0;

  bool operator==(const KernelUse&) const = default;
};

/// Is told of nested spans: phases, the ops within them, and parts of those.
class Observer {
 public:
  /// Attaches an observer to this thread, or with null none, for a scope.
  class Scope {
   public:
    explicit Scope(Observer* observer) : before_(std::exchange(current_, observer)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = before_; }

   private:
    Observer* before_;
  };

  static Observer* current() { return current_; }

  virtual ~Observer() = default;
  /// `name` is a literal. Where the span is an op, `op` is its struct, which lasts until the span ends.
  virtual void begin(const char* name, const void* op) = 0;
  virtual void end() = 0;
  /// The innermost span has queued a kernel.
  virtual void launched(const KernelUse& /*use*/) {}
  /// Whether to call `did` for each op. Counting waits for the device.
  virtual bool counts_work() const { return false; }
  /// The innermost span, an op, has done this work: in the named part, or with a null name in all.
  virtual void did(const char* /*part*/, Work /*work*/) {}

 private:
  static inline constinit thread_local Observer* current_ = nullptr;
};

/// Makes the rest of its scope a span. In a CPU kernel or a CUDA launcher it gives a part of the op a row of
/// the profile; the op's `work` counts that part's work under the same name.
class Probe {
 public:
  explicit Probe(const char* name, const void* op = nullptr) : observer_(Observer::current()) {
    if (observer_ != nullptr) observer_->begin(name, op);
  }
  Probe(const Probe&) = delete;
  Probe& operator=(const Probe&) = delete;
  ~Probe() {
    if (observer_ != nullptr) observer_->end();
  }

 private:
  Observer* observer_;
};

/// Calls `part` as a span.
template <class Part>
void probed(const char* name, const Part& part) {
  const Probe probe(name);
  part();
}

}  // namespace acerlab::kernels
