// Training settings, in the terms of docs/glossary.md. The defaults are ACER's in Weisz 2017, except for the
// payload head. `defaults_of` in rl/algorithm.h returns any algorithm's defaults.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "engine/nn/trace.h"
#include "kernels/acer.h"
#include "kernels/acting.h"
#include "kernels/adam.h"
#include "rl/environment.h"

namespace acerlab::rl {

using kernels::AcerScalars;
using kernels::AdamScalars;
using kernels::Exploration;
using kernels::PayloadHead;
using kernels::Trace;
using kernels::TrustRegion;

/// How a learner picks an action from its policy when it is not exploring.
enum class Acting { kGreedy, kSampled };

/// The set that exploration samples uniformly. Nearly all master actions are ones with a payload.
enum class Exploring { kSummaryActions, kMasterActions };

/// The outputs of a network. Without a policy head, the greedy action is the one with the largest Q.
enum class HeadSet { kPolicyAndQ, kPolicyAndValue, kPolicy, kQ };

/// A flat network has separate weights for each input and action. A shared one reuses them for every node. A
/// module is a user's own network.
enum class NetworkKind { kFlat, kShared, kModule };

/// What a network is given to remember an episode's earlier turns with.
enum class MemoryKind { kNone, kGru };

/// A module (engine/nn/trace.h) for any task. Each of the algorithm's heads that it does not return becomes a
/// linear layer on the output that it calls kFeatures.
using NetworkModule = std::function<nn::Outputs(const Tensor& observation, const Spaces& spaces)>;
inline constexpr const char* kFeatures = "features";

struct Architecture {
  bool operator==(const Architecture& other) const;
  /// Returns whether the network runs as a graph of general ops, rather than by hand-fused kernels.
  bool is_graph() const { return network == NetworkKind::kModule || memory != MemoryKind::kNone; }

  std::vector<int> hidden{130, 50};  ///< layer widths; for a shared network, {per node, global}
  PayloadHead payload_head = PayloadHead::kSlots;
  HeadSet heads = HeadSet::kPolicyAndQ;  ///< ignored in Settings, where the algorithm decides
  NetworkKind network = NetworkKind::kFlat;
  MemoryKind memory = MemoryKind::kNone;
  int memory_units = 16;
  NetworkModule module;  ///< for NetworkKind::kModule
  /// Optional: the result of `graph_of` (rl/networks.h) for one task.
  std::shared_ptr<const nn::Model> graph;
};

/// The settings that all learners of a population share: those that decide which ops run, and their shapes.
struct Settings {
  std::string algorithm = "acer";  ///< a name registered in rl/algorithm.h
  Architecture architecture;
  float weight_deviation = 0.01F;  ///< standard deviation of initial weights (shared network: heads only)
  Trace trace = Trace::kRetrace;
  TrustRegion trust_region = TrustRegion::kParameter;
  bool bounds_targets = false;  ///< whether to clamp critic targets to returns that observed rewards allow
  Acting acting = Acting::kGreedy;
  Exploring exploring = Exploring::kSummaryActions;
  int batch_episodes = 64;
  int replay_episodes = 2000;
  // A step plays some episodes in parallel, and then makes some updates.
  int episodes_per_step = 1;
  int updates_per_step = 1;
  /// An algorithm with Feature::kEpochs goes through each step's episodes `epochs` times, in so many batches
  /// each time.
  int epochs = 4, minibatches = 4;
  bool recorded = true;    ///< whether to record a step once and replay it (engine/recording.h)
  bool fused = true;       ///< whether that recording merges ops into fewer launches
  bool persistent = true;  ///< whether to use the persistent GPU kernel (docs/kernels.md) where possible
};

/// One learner's seed and hyperparameters, which may differ from those of the others in its population.
struct LearnerSettings {
  std::uint64_t seed = 0;
  AcerScalars acer;
  AdamScalars adam{.steady_steps = 4000};  ///< the rate decays after 4000 updates, or long runs collapse
  Exploration exploration;
  std::map<std::string, double> knobs;  ///< overrides of the algorithm's own hyperparameters
};

}  // namespace acerlab::rl
