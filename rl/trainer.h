// Training many learners at once.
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

/// An InputError, naming the file, unless it is a checkpoint in a format that this version reads.
void require_checkpoint(const ArrayFile& file);

/// How much a learner has played in training.
struct Counters {
  int episodes = 0;  ///< or segments, where the environment has those
  double steps =
      NAN;  ///< of the environment; NaN if the learner was restored from a checkpoint that did not say
};

/// How many learners a device can hold at once.
struct Capacity {
  int learners;       ///< at least 1
  double bytes_each;  ///< if every episode is as long as it can be, so that no run can outgrow the device
  double bytes;       ///< that the device has for them
};
/// Throws InputError unless the settings can work together.
Capacity capacity_of(Device device, const Environment& environment, const Settings& settings,
                     const LearnerSettings& learner);

/// Trains learners in the groups that rl/placement.h makes. On the CPU a learner's bits do not depend on the
/// others or the threads.
class Trainer {
 public:
  /// The environment must outlive this. Settings that cannot work together are an InputError, and so are
  /// more learners than fit in memory. To find that out it builds one more learner, unless they are
  /// `known_to_fit`.
  Trainer(Device device, const Environment& environment, const Settings& settings,
          const std::vector<LearnerSettings>& learners, int threads, bool known_to_fit = false);
  ~Trainer();

  // These two come before any training, and leave the average network a copy of the weights. For an algorithm
  // on the host they are an InputError.
  /// Gives each learner what `transfer` carries over from its policy.
  void start_from(const std::function<const Policy&(int learner)>& policy);
  /// Has each learner's policy imitate its examples. Threads may ask for those at once.
  void pretrain(const std::function<std::vector<Example>(int learner)>& examples, int updates);

  /// Each learner plays and learns from this many more episodes: a multiple of `episodes_per_step`.
  /// Returns when they are done.
  void train(int episodes);
  /// Trains until each learner has taken at least so many environment steps in all. Learners that step
  /// together on a GPU stop together, once their mean has.
  void train_to_steps(std::int64_t steps);
  /// Whether that runs in a GPU's persistent kernel (docs/kernels.md).
  bool is_persistent() const;
  /// How many the first learner has played. After `train` alone, the others have played as many.
  int episodes() const;
  std::vector<Counters> counters() const;
  std::vector<std::uint64_t> seeds() const;

  /// One a learner. It changes nothing in their training.
  std::vector<Evaluation> evaluate(int episodes) const;
  std::vector<Policy> policies() const;
  /// The learners whose loss or weights have stopped being finite.
  std::vector<int> diverged() const;

  /// One a learner, of the updates since they were last cleared.
  std::vector<Diagnostics> diagnostics() const;
  void clear_diagnostics();

  /// All that a learner needs to go on to the same bits.
  ArrayFile checkpoint(int learner) const;
  /// Takes one checkpoint a learner, made under the same settings, or throws an InputError.
  void restore(const std::function<ArrayFile(int learner)>& checkpoint);

  /// What a copy is for. Each purpose has a stream, so only one copy for each may be in use at a time.
  enum class CopyFor { kSnapshot, kCheckpoint };
  /// The learners as they stand, which another thread can evaluate and save while these train on. Only a copy
  /// for checkpoints has replay. Null on the CPU, which has no idle time to gain, with the plain kernels, for
  /// an environment that does not suit any stream, and where the GPU has no room.
  std::unique_ptr<const Trainer> copy(CopyFor purpose) const;

 private:
  Trainer(const Trainer& source, CopyFor purpose);

  void for_each_group(const std::function<void(int)>& work) const;
  /// The groups' answers, one after another.
  template <class T>
  std::vector<T> collect(const std::function<std::vector<T>(const LearnerGroup&)>& ask) const;
  /// Replaces each learner's weights with what `change` makes of its policy.
  void change_weights(const std::function<std::vector<float>(int learner, const Policy&)>& change);

  Settings settings_;
  std::vector<LearnerSettings> learners_;
  std::vector<Placement> placements_;
  std::map<CopyFor, OwnStream> copy_streams_;
  std::vector<std::unique_ptr<LearnerGroup>> groups_;
  int turns_per_episode_ = 0;  // at most
  int threads_, group_threads_ = 1;
};

}  // namespace acerlab::rl
