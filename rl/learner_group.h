// The one interface through which the trainer sees every algorithm.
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

/// Learners of one algorithm that train together on one device. Lists have an entry a learner.
class LearnerGroup {
 public:
  virtual ~LearnerGroup() = default;

  virtual int size() const = 0;
  /// Plays and learns from this many more episodes, and returns when that is done.
  virtual void train(int episodes) = 0;
  /// Whether that runs in a GPU's persistent kernel (docs/kernels.md), and not op by op.
  virtual bool is_persistent() const { return false; }
  /// How many each has played.
  virtual std::vector<int> episodes() const = 0;
  /// How many environment steps those had. A count from kUnknownSteps up is not known.
  virtual std::vector<std::uint64_t> steps() const = 0;
  virtual std::vector<bool> diverged() const = 0;

  /// The most memory that training may still add, in bytes.
  virtual std::size_t possible_growth() const { return 0; }

  /// Of the updates since the last time that they were cleared.
  virtual std::vector<Diagnostics> diagnostics() const { return std::vector(size(), kNoDiagnostics); }
  virtual void clear_diagnostics() {}

  virtual std::vector<Evaluation> evaluate(int episodes) const = 0;
  virtual std::vector<Policy> policies() const = 0;

  /// All of a learner's state, as named arrays. Random draws are addressed by counters, so there is no more.
  virtual ArrayFile checkpoint(int learner) const = 0;
  /// An InputError, naming the file, if it does not fit.
  virtual void restore(int learner, const ArrayFile& file) = 0;
};

}  // namespace acerlab::rl
