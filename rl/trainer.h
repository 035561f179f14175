// Training many learners at once.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "engine/safetensors.h"
#include "rl/evaluation.h"
#include "rl/policy.h"
#include "rl/settings.h"

namespace acerlab::rl {

class Population;

/// On a GPU the learners are one population. On the CPU each is its own, and a thread takes it whole, which
/// keeps its weights in that core's cache. There a learner's bits do not depend on the others or the threads.
class Trainer {
 public:
  /// The environment must outlive this. Settings that cannot work together are an InputError, and so are
  /// more learners than fit in memory.
  Trainer(Device device, const Environment& environment, const Settings& settings,
          const std::vector<Member>& members, int threads);
  ~Trainer();

  /// Before any training, gives each learner what `transfer` carries over from its policy, and an average
  /// network that is a copy of the result.
  void start_from(const std::function<const Policy&(int learner)>& policy);

  /// Each learner plays and learns from this many more episodes: a multiple of `episodes_per_step`.
  /// Returns when they are done.
  void train(int episodes);
  /// How many each has played.
  int episodes() const;

  /// One a learner. It changes nothing in their training.
  std::vector<Evaluation> evaluate(int episodes) const;
  std::vector<Policy> policies() const;
  /// The learners whose loss or weights have stopped being finite.
  std::vector<int> diverged() const;

  /// All that a learner needs to go on to the same bits.
  ArrayFile checkpoint(int learner) const;
  /// Takes one checkpoint a learner, made under the same settings, or throws an InputError.
  void restore(const std::function<ArrayFile(int learner)>& checkpoint);

 private:
  void for_each_population(const std::function<void(int)>& work) const;
  /// The populations' answers, one after another.
  template <class T>
  std::vector<T> collect(const std::function<std::vector<T>(const Population&)>& ask) const;

  std::vector<std::unique_ptr<Population>> populations_;
  int threads_;
};

}  // namespace acerlab::rl
