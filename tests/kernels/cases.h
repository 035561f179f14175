// The cases on which the fused ops are checked and timed, and seeded inputs for them. A case gives the same
// numbers on every device. Whatever an op must not read is NaN: dead rows, unused cells and masked outputs.
#pragma once

#include <string>
#include <vector>

#include "engine/acer.h"
#include "engine/adam.h"
#include "engine/network.h"

namespace acerlab::test {

/// The rows of a batch, with an entry a learner in each list.
struct Extent {
  int rows;  ///< that there is room for
  std::vector<int> live;
  std::vector<int> payload_rows;  ///< the leading live rows, which allow a payload

  int learners() const { return static_cast<int>(live.size()); }
};

/// What every case has.
struct Case {
  std::string name;
  Extent extent;
  bool training = false;  ///< whether it has the size of the thesis' training
};

/// The heads are laid out as an actor-critic's: policy, payload policy, Q, payload Q.
struct NetworkCase : Case {
  int inputs;
  std::vector<int> hidden;
  int summaries;
  int payload_width = 0;    ///< 0 for no payload heads
  bool trust = true;        ///< whether the policy heads have average weights and three cotangents
  bool joint = true;        ///< whether the payload Q head's cotangent is cells too
  bool duplicates = false;  ///< whether about half of the rows repeat an earlier one
};
struct NetworkProblem {
  Network network;
  Network::Inputs inputs;
  std::vector<Tensor> cotangents;  ///< one a head; as in training, Q's are one Cell a row
};

/// For `assess` and `acer_cotangents`.
struct TurnCase : Case {
  int summaries;
  int slots = -1;  ///< −1 for no payload heads
  PayloadHead head = PayloadHead::kJoint;
  bool full_mu = false;
  float allowed = 0.6F;  ///< the chance that a mask allows an action; it always allows one
  float spread = 3;      ///< the largest logit
  bool explores_payloads = false;
};
struct TurnProblem {
  ActionSpace space;
  Tensor scalars;
  Turns turns;
  Heads heads, average;
  Tensor targets;
};

struct RetraceCase : Case {
  int longest;             ///< segment
  bool shuffled = true;    ///< whether the batch has an `order`
  bool truncated = false;  ///< whether every other segment ends in a row to bootstrap from
};
struct RetraceProblem {
  Tensor scalars;
  Batch batch;
  RetraceInputs inputs;
};

struct TrustCase : Case {
  int cols;
  int payload_cols = 0;
};
struct TrustProblem {
  Tensor scalars;
  Heads cotangents;  ///< the policy heads, with three channels
};

struct AdamCase : Case {
  int size;
  int averaged;  ///< leading weights; 0 for no average
  bool corrected = true;
  bool clipped = false;
};
struct AdamProblem {
  std::vector<kernels::AdamScalars> scalars;
  Tensor weights, average;
  Adam::Direction direction;
};

const std::vector<NetworkCase>& network_cases();
const std::vector<TurnCase>& turn_cases();
const std::vector<RetraceCase>& retrace_cases();
const std::vector<TrustCase>& trust_cases();
const std::vector<AdamCase>& adam_cases();

// The first learner has the thesis' scalars, and the others differ from it in each.
NetworkProblem make_problem(Device device, const NetworkCase& of);
TurnProblem make_problem(Device device, const TurnCase& of);
RetraceProblem make_problem(Device device, const RetraceCase& of);
TrustProblem make_problem(Device device, const TrustCase& of);
AdamProblem make_problem(Device device, const AdamCase& of, int seed = 0);

}  // namespace acerlab::test
