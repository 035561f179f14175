// The hooks through which a profiler observes a thread's work. Without one, a probe only tests a pointer.
#pragma once

#include <cstddef>
#include <utility>

#include "kernels/op.h"

namespace acerlab::kernels {

/// The GPU resources that one kernel launch uses.
struct KernelUse {
  int blocks = 0, threads = 0;   ///< `threads` is per block
  int registers = 0;             ///< per thread
  std::size_t shared_bytes = 0;  ///< per block, static and dynamic together
  /// The theoretical occupancy, as a fraction of a multiprocessor's threads. A small grid achieves less.
  double occupancy = 0;

  bool operator==(const KernelUse&) const = default;
};

/// The interface of a profiler. It is notified of nested spans: phases, ops within phases, and parts of ops.
class Observer {
 public:
  /// Attaches an observer to this thread for the length of a scope. A null observer disables profiling.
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
  /// If the span is an op, `op` is its struct. Both arguments are valid until the span ends.
  virtual void begin(const char* name, const void* op) = 0;
  virtual void end() = 0;
  /// Called when the innermost span has queued a CUDA kernel.
  virtual void launched(const KernelUse& /*use*/) {}
  /// Returns whether `did` should be called for each op. Counting work synchronises with the device.
  virtual bool counts_work() const { return false; }
  /// Reports the work of the current op: of its named part, or of the whole op if `part` is null.
  virtual void did(const char* /*part*/, Work /*work*/) {}

 private:
  static inline constinit thread_local Observer* current_ = nullptr;
};

/// Profiles the rest of its scope as a span. Inside an op, it gives that part of the op its own row in the
/// profile; the op's `work` reports the part's work under the same name.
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

template <class Part>
void probed(const char* name, const Part& part) {
  const Probe probe(name);
  part();
}

}  // namespace acerlab::kernels
