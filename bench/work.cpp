#include "bench/work.h"

#include <algorithm>
#include <functional>
#include <vector>

#include "kernels/acer.h"
#include "kernels/acting.h"
#include "kernels/adam.h"
#include "kernels/cuda/runtime.h"
#include "kernels/general.h"
#include "kernels/matmul.h"
#include "kernels/network.h"
#include "kernels/replay.h"
#include "sim/ops.h"

namespace acerlab::bench {
namespace {

using namespace kernels;  // NOLINT(google-build-using-namespace): this file names every op

constexpr double kFloat = sizeof(float);

/// Sizes of the live part of views, summed over the learners.
class Live {
 public:
  explicit Live(Device device) : device_(device) {}

  template <class T>
  double rows(const View<T>& view) const {
    double total = 0;
    for (const int count : rows_of_each(view)) total += count;
    return total;
  }
  /// Over the channels too.
  template <class T>
  double elements(const View<T>& view) const {
    return rows(view) * view.cols * view.channels;
  }
  /// An axis that repeats counts once.
  template <class... T>
  double bytes(const View<T>&... views) const {
    return ((stored(views) * sizeof(T)) + ...);
  }
  template <class T>
  double bytes(const HeadViews<T>& heads) const {
    return bytes(heads.policy, heads.q, heads.payload_policy, heads.payload_q);
  }

  /// The sum of `term` over the live rows of `shape`, given each row's number in `counts`.
  template <class T, class Int, class Term = std::identity>
  double sum(const View<T>& shape, const View<Int>& counts, Term term = {}) const {
    const std::vector<int> live = rows_of_each(shape);
    const std::vector<int> all =
        read(counts.data, counts.row(counts.learners - 1, counts.rows - 1) - counts.data + 1);
    double total = 0;
    for (int learner = 0; learner < std::ssize(live); ++learner) {
      for (int row = 0; row < live[learner]; ++row)
        total += term(all[counts.row(learner, row) - counts.data]);
    }
    return total;
  }
  /// A copy of some turns.
  template <class Float>
  double turn_bytes(const TurnViews<Float>& turns) const {
    return sum(turns.cells, turns.counts) * sizeof(Cell) +
           bytes(turns.counts, turns.mask, turns.turns, turns.mu_summary, turns.mu_payload);
  }
  /// The turns of some episodes.
  double turns(const Out<Score>& scores) const {
    double total = 0;
    for (const Score& score : read(scores.data, std::int64_t{scores.learners} * scores.rows))
      total += score.turns;
    return total;
  }
  /// The summary actions that take a payload.
  double informs(const ActionSpace& space) const {
    return static_cast<double>(std::ranges::count(read(space.has_payload.data, space.summaries()), 1.0F));
  }

 private:
  template <class T>
  std::vector<T> read(const T* data, std::int64_t count) const {
    if (!device_.is_cuda()) return {data, data + count};
    std::vector<T> values(count);
    cuda::download(device_.stream(), values.data(), data, count * sizeof(T));
    return values;
  }
  template <class T>
  std::vector<int> rows_of_each(const View<T>& view) const {
    return view.live != nullptr ? read(view.live, view.learners) : std::vector(view.learners, view.rows);
  }
  template <class T>
  double stored(const View<T>& view) const {
    if (!view) return 0;
    const auto extent = [](int size, std::int64_t stride) { return stride == 0 ? 1.0 : size; };
    return (view.row_stride == 0 ? std::min<double>(rows(view), view.learners) : rows(view)) *
           extent(view.learners, view.learner_stride) / view.learners * extent(view.cols, view.col_stride) *
           extent(view.channels, view.channel_stride);
  }

  Device device_;
};

double weights_in(const Layer& layer) { return (layer.in + 1.0) * layer.out; }

/// The first layer's weights that these cells can reach, with the biases.
double weights_reached(const Layer& layer, double cells, int learners) {
  return std::min(cells, 1.0 * learners * layer.in) * layer.out + (cells > 0 ? learners * layer.out : 0);
}

double hidden_units(const Topology& net) {
  double units = 0;
  for (int i = 0; i < net.depth; ++i) units += net.trunk[i].out;
  return units;
}

OpWork count(const Live& live, const NetworkForward& op) {
  const Topology& net = op.net;
  const double rows = live.rows(op.cells);
  if (rows == 0) return {};
  const double cells = live.sum(op.cells, op.counts);
  const double networks = op.hidden.channels;
  const int learners = op.hidden.learners;
  const Layer& first = net.trunk[0];

  OpWork work;
  work.whole.bytes = cells * sizeof(Cell) + rows * hidden_units(net) * kFloat;
  const auto add = [&](const char* part, double flops, double weights, double read, double written) {
    work.parts[part] += {flops, (weights + read + written) * kFloat};
    work.whole += {flops, weights * kFloat};
  };
  add("sparse layer", 2 * networks * cells * first.out, networks * weights_reached(first, cells, learners),
      cells * sizeof(Cell) / kFloat, networks * rows * first.out);
  for (int i = 1; i < net.depth; ++i) {
    const Layer& layer = net.trunk[i];
    add("dense layers", 2 * networks * rows * layer.in * layer.out, networks * learners * weights_in(layer),
        networks * rows * layer.in, networks * rows * layer.out);
  }
  for (int i = 0; i < net.head_count; ++i) {
    const Layer& layer = net.heads[i];
    const double outputs = std::min(rows, live.rows(op.heads[i])) * layer.out * op.heads[i].channels;
    add("heads", 2 * outputs * layer.in, op.heads[i].channels * learners * weights_in(layer),
        i == 0 ? networks * rows * layer.in : 0, outputs);
    work.whole.bytes += outputs * kFloat;
  }
  work.parts["all layers"] = work.whole;
  work.parts["order inputs"] = {0, cells * sizeof(Cell)};
  return work;
}

OpWork count(const Live& live, const NetworkBackward& op) {
  const Topology& net = op.net;
  const double rows = live.rows(op.cells);
  const double cells = live.sum(op.cells, op.counts);
  const double channels = op.gradient.channels;
  const double learners = op.gradient.learners;
  const Layer& first = net.trunk[0];
  const double first_gradient = channels * learners * weights_in(first) * kFloat;

  Work back;
  Work dense;
  const Work sparse{channels * (2 * cells + rows) * first.out,
                    cells * sizeof(Cell) + channels * rows * first.out * kFloat + first_gradient};
  double bytes = cells * sizeof(Cell) + rows * hidden_units(net) * kFloat + first_gradient;
  // `cotangents` counts those of the layer's outputs, and `inputs` the inputs that no other layer has read.
  const auto add = [&](const Layer& layer, double cotangents, double inputs) {
    const double weights = learners * weights_in(layer);
    back += {2 * cotangents * layer.in, (cotangents + weights + (1 + channels) * inputs) * kFloat};
    dense += {cotangents * (2 * layer.in + 1), (cotangents + inputs + channels * weights) * kFloat};
    bytes += (1 + channels) * weights * kFloat;
  };
  for (int i = 1; i < net.depth; ++i)
    add(net.trunk[i], channels * rows * net.trunk[i].out, rows * net.trunk[i].in);
  for (int i = 0; i < net.head_count; ++i) {
    add(net.heads[i], live.elements(op.heads[i]) + live.elements(op.head_cells[i]),
        i == 0 ? rows * net.heads[i].in : 0);
    bytes += live.bytes(op.heads[i], op.head_cells[i]);
  }
  Work gradients = dense;
  gradients += sparse;
  return {{back.flops + gradients.flops, bytes},
          {{"input cotangents", back},
           {"weight gradients", dense},
           {"sparse gradient", sparse},
           {"all gradients", gradients}}};
}

// The operations for each column of a row: those of a masked softmax, and of each sum that is weighted by it.
constexpr double kSoftmax = 5, kWeightedSum = 2;

Work count(const Live& live, const AssessTurns& op) {
  return {(kSoftmax + 3 * kWeightedSum) * live.elements(op.pi_summary) +
              (kSoftmax + 2 * kWeightedSum) * live.elements(op.pi_payload),
          live.bytes(op.heads) +
              live.bytes(op.batch.mask, op.batch.turns, op.pi_summary, op.pi_payload, op.assessments)};
}

Work count(const Live& live, const RetraceTargets& op) {
  constexpr double kFlops = 9, kColumns = 7;
  return {kFlops * live.rows(op.targets),
          kColumns * kFloat * live.rows(op.targets) + live.bytes(op.segments, op.order)};
}

Work count(const Live& live, const AcerCotangents& op) {
  constexpr double kCorrection = 7;  // max(0, π − c·μ)·(Q − V) for an action, added to two sums
  constexpr double kPerOutput = 10;  // the three channels of a logit, and its Q
  const double outputs = live.elements(op.pi_summary) + live.elements(op.pi_payload);
  const int payloads = op.space.samples > 0 ? op.space.samples : op.space.payloads();
  const double actions =
      live.elements(op.pi_summary) + live.rows(op.pi_payload) * live.informs(op.space) * payloads;
  return {
      kCorrection * actions + (kPerOutput + (op.average.policy ? kSoftmax : 0)) * outputs,
      live.bytes(op.heads) + live.bytes(op.average) + live.bytes(op.cotangents) +
          live.bytes(op.batch.mask, op.batch.turns, op.batch.mu_summary, op.batch.mu_payload, op.pi_summary,
                     op.pi_payload, op.assessments, op.targets, op.q_cells, op.payload_q_cells)};
}

Work count(const Live& live, const TrustScale& op) {
  const double columns =
      (live.elements(op.first) + live.elements(op.second)) / static_cast<int>(kAcerChannels);
  return {columns * (op.project ? 6 : 4), columns * (op.project ? 4 : 2) * kFloat + live.bytes(op.scales)};
}

Work count(const Live& live, const AdamStep& op) {
  constexpr double kStep = 13, kAverage = 3;
  return {
      (kStep + (op.correction ? 2 : 0)) * live.elements(op.weights) + kAverage * live.elements(op.average),
      live.bytes(op.gradient, op.correction) +
          2 * live.bytes(op.weights, op.first_moment, op.second_moment, op.average)};
}

Work count(const Live& live, const DrawEpisodes& op) {
  return {0, live.rows(op.segments) * (sizeof(Stored) + sizeof(Draw) + sizeof(Segment))};
}

Work count(const Live& live, const GatherTurns& op) {
  return {0, 2 * live.turn_bytes(op.batch) + live.bytes(op.order)};
}

/// The episodes that observed something, which those that are over do not.
template <class Views>
double running(const Live& live, const Views& step) {
  return live.sum(step.cells, step.counts, [](int cells) { return cells > 0 ? 1 : 0; });
}

Work count(const Live& live, const StoreTurn& op) {
  return {0, 2 * live.turn_bytes(op.played) * running(live, op.played) / live.rows(op.played.cells)};
}

Work count(const Live& live, const ChooseActions& op) {
  return {live.elements(op.heads.policy) + live.elements(op.heads.payload_policy),
          live.bytes(op.heads) + live.bytes(op.mask, op.actions, op.turns)};
}

Work count(const Live& live, const TallyTurn& op) {
  return {0, live.bytes(op.outcomes, op.before, op.after)};
}
Work count(const Live& live, const Advance& op) { return {0, 2 * live.bytes(op.counter)}; }

// The simulator's rules are branches on small integers, so they count no FLOPs.
Work dialogue_work(const Live& live, const sim::TimeStepViews& next, int visits) {
  return {0, visits * running(live, next) * sizeof(sim::Dialogue) +
                 live.sum(next.cells, next.counts) * sizeof(Cell) +
                 live.bytes(next.counts, next.mask, next.outcome)};
}
Work count(const Live& live, const sim::StartDialogues& op) { return dialogue_work(live, op.next, 1); }
Work count(const Live& live, const sim::StepDialogues& op) { return dialogue_work(live, op.next, 2); }

// The beliefs are not kept, so the sparse first layer goes uncounted.
Work count(const Live& live, const sim::PlayDialogues& op) {
  const Topology& net = op.agent.net;
  double weights = 0;
  for (int i = 0; i < net.dense_count(); ++i) weights += weights_in(net.dense(i));
  return {2 * weights * live.turns(op.agent.scores),
          op.agent.scores.learners * weights * kFloat + live.bytes(op.agent.scores)};
}

Work count(const Live& live, const Matmul& op) {
  const double depth = op.transpose_a ? live.rows(op.a) / op.a.learners : op.a.cols;
  return {2 * depth * live.elements(op.out), live.bytes(op.a, op.b, op.out)};
}

Work count(const Live& live, const Map& op) {
  const auto& [a, b, c] = op.arguments;
  return {op.function == Function::kIdentity ? 0 : live.elements(op.out),
          live.bytes(a.values, b.values, c.values, op.out)};
}

Work count(const Live& live, const Copy& op) {
  return {0, 2 * op.element_bytes * live.elements(op.from.live != nullptr ? op.from : op.to)};
}

Work count(const Live& live, const ReduceCols& op) { return {live.elements(op.x), live.bytes(op.x, op.out)}; }
Work count(const Live& live, const ReduceRows& op) { return {live.elements(op.x), live.bytes(op.x, op.out)}; }
Work count(const Live& live, const LogSoftmax& op) {
  return {kSoftmax * live.elements(op.out), live.bytes(op.logits, op.mask, op.out)};
}
Work count(const Live& live, const GatherCols& op) {
  return {0, live.bytes(op.indices.narrow, op.indices.wide, op.out, op.out)};
}
Work count(const Live& live, const ScatterCols& op) {
  return {0, live.bytes(op.indices.narrow, op.indices.wide, op.x, op.out)};
}
Work count(const Live& live, const ToDense& op) {
  return {0, live.sum(op.cells, op.counts) * sizeof(Cell) + live.bytes(op.out)};
}

template <class... Ops>
OpWork count_among(const Live& live, std::string_view name, const void* op) {
  OpWork work;
  ((name == Ops::kName ? void(work = OpWork{count(live, *static_cast<const Ops*>(op))}) : void()), ...);
  return work;
}

}  // namespace

OpWork work_of(Device device, std::string_view name, const void* op) {
  return count_among<NetworkForward, NetworkBackward, AssessTurns, RetraceTargets, AcerCotangents, TrustScale,
                     AdamStep, DrawEpisodes, GatherTurns, StoreTurn, ChooseActions, TallyTurn, Advance,
                     sim::StartDialogues, sim::StepDialogues, sim::PlayDialogues, Matmul, Map, Copy,
                     ReduceCols, ReduceRows, LogSoftmax, GatherCols, ScatterCols, ToDense>(Live(device), name,
                                                                                           op);
}

}  // namespace acerlab::bench
