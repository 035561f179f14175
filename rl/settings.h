// What to train, and how. The defaults are ACER's in the thesis, but for the `slots` head;
// `defaults_of` in rl/algorithm.h gives those of any algorithm.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "kernels/acer.h"
#include "kernels/acting.h"
#include "kernels/adam.h"

namespace acerlab::rl {

using kernels::AcerScalars;
using kernels::AdamScalars;
using kernels::Exploration;
using kernels::PayloadHead;
using kernels::Trace;
using kernels::TrustRegion;

/// What a learner does when it does not explore.
enum class Acting { kGreedy, kSampled };

/// What exploration chooses evenly among. Of master actions, nearly all are those with a payload.
enum class Exploring { kSummaryActions, kMasterActions };

/// What a network puts out. Without a policy head, the largest Q stands for the likeliest action.
enum class HeadSet { kPolicyAndQ, kPolicyAndValue, kPolicy, kQ };

/// A flat network has weights of its own for each cell and action. A shared one has the same for every node.
enum class NetworkKind { kFlat, kShared };

struct Architecture {
  bool operator==(const Architecture&) const = default;

  std::vector<int> hidden{130, 50};  ///< of a shared network: the units of a node, and the global ones
  PayloadHead payload_head = PayloadHead::kSlots;
  HeadSet heads = HeadSet::kPolicyAndQ;  ///< in Settings it is ignored, since the algorithm decides
  NetworkKind network = NetworkKind::kFlat;
};

/// What the learners of a population share: all that decides which ops run, and their shapes.
struct Settings {
  std::string algorithm = "acer";  ///< one of rl/algorithm.h
  Architecture architecture;
  float weight_deviation =
      0.01F;  ///< of the first weights, or a shared network's heads; biases start at zero
  Trace trace = Trace::kRetrace;
  TrustRegion trust_region = TrustRegion::kParameter;
  bool bounds_targets = false;  ///< whether the critic's targets are kept to returns that the rewards seen so
                                ///< far could add up to
  Acting acting = Acting::kGreedy;
  Exploring exploring = Exploring::kSummaryActions;
  int batch_episodes = 64;
  int replay_episodes = 2000;
  // A step plays some episodes side by side, and then makes some updates.
  int episodes_per_step = 1;
  int updates_per_step = 1;
  bool recorded = true;  ///< whether a step is recorded once and replayed; on a host environment, its updates
  bool persistent = true;  ///< whether a GPU's persistent kernel runs the steps, where it can
};

/// One learner's seed and hyperparameters, which may differ from those of the others in its population.
struct LearnerSettings {
  std::uint64_t seed = 0;
  AcerScalars acer;
  AdamScalars adam{.steady_steps = 4000};  ///< all of the thesis' run; longer ones collapse at its rate
  Exploration exploration;
  std::map<std::string, double>
      knobs;  ///< the algorithm's own hyperparameters, where they are not its defaults
};

}  // namespace acerlab::rl
