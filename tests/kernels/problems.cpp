// The inputs of the cases.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/random.h"
#include "tests/kernels/cases.h"

namespace acerlab::test {
namespace {

using kernels::Cell;

/// Makes random tensors of one extent.
class Maker {
 public:
  Maker(Device device, const Extent& extent, int seed = 0)
      : device_(device),
        extent_(extent),
        random_(seed, kernels::Purpose::kTables, 0),
        live_(each_learner(extent.live)),
        payload_rows_(each_learner(extent.payload_rows)) {}

  float between(float low, float high) { return low + (high - low) * random_.uniform(); }
  int below(int count) { return random_.below(count); }
  bool chance(float probability) { return random_.chance(probability); }
  const Tensor& payload_rows() const { return payload_rows_; }

  template <class T>
  Tensor each_learner(const std::vector<T>& values) const {
    return Tensor::from_host(device_, {extent_.learners(), 1, 1}, values);
  }

  /// `write(learner, row, entries)` fills each live row, whose entries start as `dead`.
  template <class T, class Write>
  Tensor rows(int cols, T dead, Write write, bool narrow = false, int channels = 1) {
    const Shape shape{channels, extent_.learners(), extent_.rows, cols};
    std::vector<T> values(shape.elements(), dead);
    for (int i = 0; i < channels * extent_.learners(); ++i) {
      const int learner = i % extent_.learners();
      for (int row = 0; row < (narrow ? extent_.payload_rows : extent_.live)[learner]; ++row) {
        write(learner, row, std::span(values).subspan((i * extent_.rows + row) * cols, cols));
      }
    }
    return Tensor::from_host(device_, shape, values).with_live(narrow ? payload_rows_ : live_);
  }

  Tensor floats(int cols, float low, float high, bool narrow = false, int channels = 1) {
    const auto write = [&](int, int, std::span<float> row) {
      for (float& value : row) value = between(low, high);
    };
    return rows(cols, NAN, write, narrow, channels);
  }

  /// A row holds from none to all of its room, which is at most 40 cells.
  SparseRows sparse(int inputs, bool duplicates = false) {
    const int room = std::min(inputs, 40);
    std::vector<int> counts;
    const Tensor cells = rows(room, Cell{0, NAN}, [&](int, int row, std::span<Cell> entries) {
      if (duplicates && row > 0 && chance(0.5F)) {
        const int back = 1 + below(row);
        std::copy_n(entries.data() - back * room, room, entries.data());
        return counts.push_back(counts[counts.size() - back]);
      }
      const int count = row % 16 == 1 ? 0 : row % 16 == 0 ? room : 1 + below(room);
      for (int index = 0, kept = 0; kept < count; ++index) {
        if (below(inputs - index) < count - kept) entries[kept++] = {index, between(-1, 1)};
      }
      counts.push_back(count);
    });
    auto next = counts.begin();
    return {cells, rows(1, room, [&](int, int, std::span<int> count) { count[0] = *next++; }), inputs};
  }

  /// Weights that keep activations near 1, and zeros in the padding.
  Tensor weights(const Parameters& parameters, int size) {
    std::vector<float> flat(extent_.learners() * size);
    for (int learner = 0; learner < extent_.learners(); ++learner) {
      for (const kernels::Layer& layer : parameters.layers()) {
        const float bound = std::sqrt(6.0F / static_cast<float>(layer.in));
        for (int in = 0; in <= layer.in && layer.offset < size; ++in) {
          std::generate_n(layer.weights(&flat[learner * size]).at(in), layer.out,
                          [&] { return in < layer.in ? between(-bound, bound) : between(0, 0.5F); });
        }
      }
    }
    return Tensor::from_host(device_, {extent_.learners(), 1, size}, flat);
  }

  Tensor scalars() {
    std::vector<AcerScalars> all(1);
    while (std::ssize(all) < extent_.learners()) {
      all.push_back({between(0.8F, 1), between(0.7F, 1), between(0.3F, 2), between(0, 0.5F), between(0.1F, 1),
                     between(0.1F, 1), between(0.1F, 1)});
    }
    return each_learner(all);
  }

 private:
  Device device_;
  Extent extent_;
  kernels::Random random_;
  Tensor live_, payload_rows_;
};

bool takes_payload(const TurnCase& of, int summary) { return of.slots >= 0 && summary % 4 == 1; }

/// One of the entries that are not zero.
int any_of(Maker& make, std::span<const float> weights) {
  int index = 0;
  do index = make.below(static_cast<int>(weights.size()));
  while (weights[index] == 0);
  return index;
}

/// Skewed, so that c·μ falls on both sides of π. An empty mask allows everything.
void draw_distribution(Maker& make, std::span<const float> mask, std::span<float> mu) {
  for (std::size_t i = 0; i < mu.size(); ++i)
    mu[i] = std::exp(make.between(-4, 4)) * (mask.empty() ? 1 : mask[i]);
  const float total = std::accumulate(mu.begin(), mu.end(), 0.0F);
  for (float& share : mu) share /= total;
}

Tensor draw_masks(Maker& make, const TurnCase& of) {
  return make.rows(of.summaries, NAN, [&](int learner, int row, std::span<float> mask) {
    const bool payloads = of.slots >= 0 && row < of.extent.payload_rows[learner];
    for (int i = 0; i < of.summaries; ++i) {
      mask[i] = static_cast<float>(make.chance(of.allowed) && (payloads || !takes_payload(of, i)));
    }
    mask[payloads ? 1 : 0] = 1;
  });
}

/// Mostly exploring, sometimes purely greedy, and now and then a row that only bootstraps.
Turn draw_turn(Maker& make, const TurnCase& of, std::span<const float> mask, int row) {
  if (row % 8 == 7) return {.epsilon = 1, .acted = 0};
  const auto payload = [&] { return static_cast<std::uint64_t>(make.below(1 << std::max(of.slots, 0))); };
  Turn turn{payload(), payload(), any_of(make, mask), any_of(make, mask), make.between(0.01F, 0.5F), 0, 1};
  if (row % 3 == 2) turn.summary = turn.greedy_summary;
  if (row % 6 == 2) {
    turn.payload = turn.greedy_payload;
    turn.epsilon = 0;
  }
  if (!takes_payload(of, turn.summary)) turn.payload = 0;
  return turn;
}

}  // namespace

NetworkProblem make_problem(Device device, const NetworkCase& of) {
  Maker make(device, of.extent);
  std::vector<Network::Head> heads;
  for (const std::string name : {"policy", "q"}) {
    heads.push_back({name, of.summaries});
    if (of.payload_width > 0) heads.push_back({"payload_" + name, of.payload_width, true});
  }
  const int policy_heads = of.trust ? static_cast<int>(heads.size()) / 2 : 0;
  const Network network(of.inputs, of.hidden, heads);
  const Parameters& parameters = network.parameters();
  NetworkProblem problem{network,
                         {make.sparse(of.inputs, of.duplicates), make.payload_rows(),
                          make.weights(parameters, parameters.size()),
                          of.trust ? make.weights(parameters, network.size_with(policy_heads)) : Tensor()}};
  for (int i = 0; i < std::ssize(heads); ++i) {
    const auto& [name, width, narrow] = heads[i];
    const auto one_cell = [&make, cols = width](int, int, std::span<Cell> cell) {
      cell[0] = {make.below(cols), make.between(-1, 1)};
    };
    problem.cotangents.push_back(name == "q" || (name == "payload_q" && of.joint)
                                     ? make.rows(1, Cell{0, NAN}, one_cell, narrow)
                                     : make.floats(width, -1, 1, narrow, i < policy_heads ? 3 : 1));
  }
  return problem;
}

TurnProblem make_problem(Device device, const TurnCase& of) {
  Maker make(device, of.extent);
  std::vector<float> has_payload(of.summaries);
  for (int i = 0; i < of.summaries; ++i) has_payload[i] = static_cast<float>(takes_payload(of, i));
  const ActionSpace space{{.slots = std::max(of.slots, 0),
                           .head = of.head,
                           .master = of.slots >= 0,
                           .explores_payloads = of.explores_payloads},
                          Tensor::from_host(device, {of.summaries}, has_payload)};

  Turns turns{.mask = draw_masks(make, of)};
  const std::vector<float> masks = turns.mask.to_host();
  const auto mask = [&](int learner, int row) {
    return std::span(masks).subspan((learner * of.extent.rows + row) * of.summaries, of.summaries);
  };
  turns.turns =
      make.rows(1, Turn{.epsilon = NAN, .acted = NAN}, [&](int learner, int row, std::span<Turn> turn) {
        turn[0] = draw_turn(make, of, mask(learner, row), row);
      });
  if (of.full_mu) {
    turns.mu_summary = make.rows(of.summaries, NAN, [&](int learner, int row, std::span<float> mu) {
      draw_distribution(make, mask(learner, row), mu);
    });
  }
  if (of.full_mu && space.master) {
    turns.mu_payload = make.rows(space.payloads(), NAN,
                                 [&](int, int, std::span<float> mu) { draw_distribution(make, {}, mu); });
  }

  const auto summary_head = [&](float bound) {
    return make.rows(of.summaries, NAN, [&](int learner, int row, std::span<float> outputs) {
      for (int i = 0; i < of.summaries; ++i) {
        if (mask(learner, row)[i] > 0) outputs[i] = make.between(-bound, bound);
      }
    });
  };
  const auto payload_head = [&](float bound) {
    return space.master ? make.floats(space.head_width(), -bound, bound, true) : Tensor();
  };
  return {space,
          make.scalars(),
          turns,
          {summary_head(of.spread), summary_head(1), payload_head(of.spread), payload_head(1)},
          {.policy = summary_head(of.spread), .payload_policy = payload_head(of.spread)},
          make.floats(1, -1, 1)};
}

RetraceProblem make_problem(Device device, const RetraceCase& of) {
  Maker make(device, of.extent);
  const int learners = of.extent.learners();
  const int room = of.extent.rows;
  std::vector<Segment> segments(learners * room, {0, room});
  std::vector<int> counts(learners);
  std::vector<int> order(learners * room);
  std::vector<float> acted(learners * room, 1);
  for (int learner = 0; learner < learners; ++learner) {
    const int live = of.extent.live[learner];
    int* rows = &order[learner * room];
    std::iota(rows, rows + live, 0);
    for (int i = 1; i < live && of.shuffled; ++i) std::swap(rows[i], rows[make.below(i + 1)]);
    for (int begin = 0, &count = counts[learner]; begin < live; ++count) {
      const int end = std::min(live, begin + (count == 0 ? of.longest : 1 + make.below(of.longest)));
      segments[learner * room + count] = {begin, end};
      if (of.truncated && count % 2 == 0 && end - begin > 1) acted[learner * room + rows[end - 1]] = 0;
      begin = end;
    }
  }

  // Of a row that only bootstraps, nothing counts but its value.
  const auto if_acted = [&](float low, float high) {
    return make.rows(1, NAN, [&](int learner, int row, std::span<float> value) {
      if (acted[learner * room + row] > 0) value[0] = make.between(low, high);
    });
  };
  Batch batch;
  batch.turns =
      make.rows(1, Turn{.reward = NAN, .acted = 1}, [&](int learner, int row, std::span<Turn> turn) {
        turn[0].acted = acted[learner * room + row];
        if (turn[0].acted > 0) turn[0].reward = make.between(-5, 20);
      });
  const int most = std::ranges::max(counts);
  batch.segments = Tensor::from_host(device, {learners, room, 1}, segments)
                       .strided({learners, most, 1}, Shape{learners, room, 1}.packed_strides())
                       .with_live(make.each_learner(counts));
  if (of.shuffled) batch.order = Tensor::from_host(device, {learners, room, 1}, order);
  return {make.scalars(),
          batch,
          {make.floats(1, -1, 1), if_acted(-1, 1), if_acted(0.6F, 1), if_acted(0.7F, 1.4F)}};
}

TrustProblem make_problem(Device device, const TrustCase& of) {
  Maker make(device, of.extent);
  // Entries that lean one way put k·g well above δ in even rows, and below it in odd ones.
  const auto part = [&](int cols, bool narrow) {
    const auto write = [&](int, int row, std::span<float> entries) {
      for (float& entry : entries) entry = row % 2 == 0 ? make.between(-1, 4) : make.between(-0.2F, 0.2F);
    };
    return cols > 0 ? make.rows(cols, NAN, write, narrow, kernels::kAcerChannels) : Tensor();
  };
  return {make.scalars(), {.policy = part(of.cols, false), .payload_policy = part(of.payload_cols, true)}};
}

AdamProblem make_problem(Device device, const AdamCase& of, int seed) {
  Maker make(device, of.extent, seed);
  const auto floats = [&](int cols, bool wanted = true) {
    return wanted ? make.floats(cols, -1, 1).with_live({}) : Tensor();
  };
  std::vector<kernels::AdamScalars> scalars(1);
  while (std::ssize(scalars) < of.extent.learners())
    scalars.push_back({make.between(0, 0.1F), make.between(0, 1), 0, make.between(0, 0.1F),
                       make.between(0.5F, 0.9F), make.between(0.9F, 0.99F), make.between(0, 1)});
  // The gradient of the second learner is clipped, and that of the third is too short for its limit.
  if (of.clipped) std::tie(scalars.at(1).max_norm, scalars.at(2).max_norm) = std::pair(0.5F, 1e4F);
  return {scalars,
          floats(of.size),
          floats(of.averaged, of.averaged > 0),
          {floats(of.size), floats(of.size, of.corrected), floats(1, of.corrected)}};
}

}  // namespace acerlab::test
