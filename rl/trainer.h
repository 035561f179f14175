// Trains many learners at once. A learner is one seed's model and state; see docs/glossary.md.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "engine/safetensors.h"
#include "rl/diagnostics.h"
#include "rl/evaluation.h"
#include "rl/placement.h"
#include "rl/policy.h"
#include "rl/settings.h"

namespace acerlab::rl {

class LearnerGroup;

/// Throws InputError, naming the file, unless it is a checkpoint in a format that this version reads.
void require_checkpoint(const ArrayFile& file);

struct Counters {
  int episodes = 0;    ///< training episodes, or segments if the environment cuts episodes into those
  double steps = NAN;  ///< environment steps; NaN if restored from a checkpoint that lacks the count
};

/// The number of learners that fit in a device's memory at once.
struct Capacity {
  int learners;       ///< at least 1
  double bytes_each;  ///< worst-case memory per learner, with every episode at its maximum length
  double bytes;       ///< device memory available for training
};
/// Throws InputError if the settings are inconsistent.
Capacity capacity_of(Device device, const Environment& environment, const Settings& settings,
                     const LearnerSettings& learner);

/// Trains learners in the groups that rl/placement.h makes. On the CPU, a learner's results are bit-identical
/// whatever the other learners and the number of threads.
class Trainer {
 public:
  /// The environment must outlive this. Throws InputError if the settings are inconsistent or the learners do
  /// not fit in memory. The memory check builds one extra learner, and `known_to_fit` skips it.
  Trainer(Device device, const Environment& environment, const Settings& settings,
          const std::vector<LearnerSettings>& learners, int threads, bool known_to_fit = false);
  ~Trainer();

  // Call `start_from` and `pretrain` before training. Both reset the average network to the new weights, and
  // throw InputError for an algorithm without a network.
  /// Initialises each learner from a saved policy, through `transfer` (rl/transfer.h).
  void start_from(const std::function<const Policy&(int learner)>& policy);
  /// Trains each learner to imitate its examples. Several threads may call `examples` at once.
  void pretrain(const std::function<std::vector<Example>(int learner)>& examples, int updates);

  /// Trains each learner on this many more episodes, a multiple of `episodes_per_step`. Blocks until done.
  void train(int episodes);
  /// Trains until each learner has taken at least `steps` environment steps in total. Learners in one GPU
  /// group stop together, once their mean reaches `steps`.
  void train_to_steps(std::int64_t steps);
  /// Returns whether training runs in a GPU's persistent kernel (docs/kernels.md).
  bool is_persistent() const;
  /// Returns the first learner's episode count. The others' may differ only after `train_to_steps`.
  int episodes() const;
  std::vector<Counters> counters() const;
  std::vector<std::uint64_t> seeds() const;

  /// Returns one result per learner. Evaluating does not affect training.
  std::vector<Evaluation> evaluate(int episodes) const;
  std::vector<Policy> policies() const;
  /// Returns the indices of the learners that have diverged, as when a weight is not finite.
  std::vector<int> diverged() const;

  /// Returns one entry per learner, covering the updates since the last `clear_diagnostics`.
  std::vector<Diagnostics> diagnostics() const;
  void clear_diagnostics();

  /// Returns the state that a learner needs to resume with bit-identical results.
  ArrayFile checkpoint(int learner) const;
  /// Loads one checkpoint per learner, made under the same settings. Throws InputError if one does not match.
  void restore(const std::function<ArrayFile(int learner)>& checkpoint);

  /// Each purpose has one CUDA stream, so only one copy per purpose may be in use at a time.
  enum class CopyFor { kSnapshot, kCheckpoint };
  /// Returns a copy that another thread can evaluate and save while training continues. Only a copy for
  /// checkpoints includes replay. Returns null on the CPU, which has no idle time to gain, with the plain
  /// kernels, if Environment::suits_any_stream is false, or if the GPU lacks the memory.
  std::unique_ptr<const Trainer> copy(CopyFor purpose) const;

 private:
  Trainer(const Trainer& source, CopyFor purpose);

  void for_each_group(const std::function<void(int)>& work) const;
  /// Calls `ask` on every group, and concatenates the results.
  template <class T>
  std::vector<T> collect(const std::function<std::vector<T>(const LearnerGroup&)>& ask) const;
  /// Replaces each learner's weights with the result of `change` on its current policy.
  void change_weights(const std::function<std::vector<float>(int learner, const Policy&)>& change);

  Settings settings_;
  std::vector<LearnerSettings> learners_;
  std::vector<Placement> placements_;
  std::map<CopyFor, OwnStream> copy_streams_;
  std::vector<std::unique_ptr<LearnerGroup>> groups_;
  int turns_per_episode_ = 0;  // an upper bound
  int threads_, group_threads_ = 1;
};

}  // namespace acerlab::rl
