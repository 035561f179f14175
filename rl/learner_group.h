// The interface through which the trainer drives every algorithm. A learner is one seed's model and state.
#pragma once

#include <vector>

#include "engine/safetensors.h"
#include "rl/diagnostics.h"
#include "rl/evaluation.h"
#include "rl/policy.h"

namespace acerlab::rl {

inline constexpr std::uint64_t kUnknownSteps = std::uint64_t{1} << 63U;

/// A checkpoint need not hold its count of steps, which does not affect what is learned.
inline std::vector<std::uint64_t> steps_in(const ArrayFile& checkpoint) {
  return checkpoint.has("steps") ? checkpoint.get<std::uint64_t>("steps", {1}) : std::vector{kUnknownSteps};
}

/// Learners of one algorithm that train together on one device. Returned vectors have one entry per learner.
class LearnerGroup {
 public:
  virtual ~LearnerGroup() = default;

  virtual int size() const = 0;
  /// Trains each learner on this many more episodes, and blocks until that is done.
  virtual void train(int episodes) = 0;
  /// Returns whether training runs in a GPU's persistent kernel (docs/kernels.md) rather than op by op.
  virtual bool is_persistent() const { return false; }
  /// Returns the number of training episodes played.
  virtual std::vector<int> episodes() const = 0;
  /// Returns the number of environment steps in training. A value of kUnknownSteps or more means unknown.
  virtual std::vector<std::uint64_t> steps() const = 0;
  virtual std::vector<bool> diverged() const = 0;

  /// Returns an upper bound on the further memory that training may allocate, in bytes.
  virtual std::size_t possible_growth() const { return 0; }

  /// Returns the means over the updates since the last `clear_diagnostics`.
  virtual std::vector<Diagnostics> diagnostics() const { return std::vector(size(), kNoDiagnostics); }
  virtual void clear_diagnostics() {}

  virtual std::vector<Evaluation> evaluate(int episodes) const = 0;
  virtual std::vector<Policy> policies() const = 0;

  /// Returns a learner's complete state. Random numbers are counter-based, so there is no generator to save.
  virtual ArrayFile checkpoint(int learner) const = 0;
  /// Throws InputError, naming the file, if the checkpoint does not match the learner.
  virtual void restore(int learner, const ArrayFile& file) = 0;
};

}  // namespace acerlab::rl
