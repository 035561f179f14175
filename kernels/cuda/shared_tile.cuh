// Runs the passes of kernels/shared_network.h on a tile of rows in shared memory, following a TilePlan.
#pragma once

#include "kernels/cuda/team.cuh"
#include "kernels/cuda/tile_plan.h"
#include "kernels/rows/shared_heads-inl.h"

ACERLAB_LANES_BEGIN

/// All threads of `Team` (team.cuh) must make each call, unless its comment says otherwise.
template <class Team>
class SharedTile {
 public:
  /// The Row type of SharedHeads (rows/shared_heads-inl.h). Loss gradients overwrite the outputs in place.
  struct Row {
    __device__ float* global() const { return tile.workspace_ + tile.plan_.global_out.at(row); }
    __device__ const float* node(int n) const { return of_node(tile.plan_.node_out, n); }
    __device__ bool is_present(int n) const { return *of_node(tile.plan_.node_x, n) != 0; }
    __device__ NodePayload<float> payload(int n) const {
      const float* const x = of_node(tile.plan_.node_x, n);
      return payload_of(x[0], x[1], node(n)[tile.net_.payload_logit()], node(n)[tile.net_.payload_q()]);
    }
    __device__ float* global_cotangent() const { return global(); }
    __device__ float* node_cotangent(int n) const {
      float* const place = of_node(tile.plan_.node_out, n);
      for (int col = 0; col < tile.plan_.node_out.stride; col += 4) store(place + col, {});
      return place;
    }
    __device__ float* of_node(Region region, int n) const {
      return tile.workspace_ + region.at(row * tile.net_.nodes + n);
    }

    const SharedTile& tile;
    int row;
  };

  __device__ SharedTile(const SharedTopology& net, const TilePlan& plan, float* workspace)
      : net_(net), plan_(plan), workspace_(workspace) {}

  // Each of the next three functions is called by one group of lanes (lanes.cuh), for one row.
  /// Expands a sparse observation into the tile's dense inputs. Call it before `forward`.
  __device__ __forceinline__ void spread(int row, const Cell* cells, int count) const {
    float* const global = workspace_ + plan_.global_x.at(row);
    float* const nodes = workspace_ + plan_.node_x.at(row * net_.nodes);
    for_each_index(plan_.global_x.stride / 4, [=](int i) { store(global + 4 * i, {}); });
    for_each_index(net_.nodes * plan_.node_x.stride / 4, [=](int i) { store(nodes + 4 * i, {}); });
    sync_lanes();
    const int padding = plan_.node_x.stride - net_.node_cells;
    for_each_index(count, [&](int i) {
      const Cell cell = cells[i];
      const int place = cell.index - net_.global_cells;
      *(place < 0 ? global + cell.index : nodes + place + padding * plan_.by_node_cells.divide(place)) =
          cell.value;
    });
  }
  /// Writes the row's outputs to `heads`. Call it after `forward`.
  __device__ __forceinline__ void write_heads(int row, const HeadRows<float>& heads) const {
    const Row own{*this, row};
    SharedHeads<Row>(net_, own).write(heads);
  }
  /// Loads the loss gradients at the heads. Call it after any `write_heads` and before `backward`.
  __device__ __forceinline__ void read_cotangents(int row, const HeadRows<const float>& heads,
                                                  const Cell* q_cell) const {
    const Row own{*this, row};
    SharedHeads<Row>(net_, own).pull_back(heads, q_cell);
  }

  /// Begins and ends with a barrier. Each thread computes kRows rows of a product at once: 4 gives the most
  /// reuse of each load, and 1 is best for a one-row tile.
  template <int kRows>
  __device__ __forceinline__ void forward(int rows, const float* weights) const {
    Team::sync();
    int next_warp = 0;
#pragma unroll 1
    for (const TileStep& step : plan_.forward_steps) {
      multiply<kRows>(step, rows * step.height, weights, next_warp);
      if (step.waits) Team::sync();
    }
  }

  /// Transposes the weights and clears the gradient. Call it once per set of weights, before `forward`.
  __device__ __forceinline__ void begin_backward(const float* weights, float* gradient) const {
#pragma unroll 1
    for (const TilePlan::Transposed& each : plan_.transposed) {
      const Matrix<const float> from = each.layer.weights(weights);
      Team::for_each_on_lanes(each.to.stride, [&](int in) {
        for_each_index(each.layer.out, [&](int out) {
          workspace_[each.to.at(out, in)] = in < each.layer.in ? from.at(in)[out] : 0;
        });
      });
    }
    Team::for_each(4, [&](int i) { workspace_[plan_.ones.at(0, i)] = 1; });
    Team::for_each(net_.size() / 4, [=](int i) { store(gradient + 4 * i, {}); });
  }

  /// Adds the tile's contribution to `gradient`. Begins and ends with a barrier. One thread owns each element
  /// of the gradient and the rows are added in a fixed order, so no atomics are needed.
  __device__ __forceinline__ void backward(int rows, float* gradient) const {
    Team::sync();
    int next_warp = 0;
#pragma unroll 1
    for (const TileStep& step : plan_.backward_steps) {
      switch (step.kind) {
        case TileStep::Kind::kProduct: multiply<4>(step, rows * step.height, workspace_, next_warp); break;
        case TileStep::Kind::kGradient: add_gradient(step, rows * step.height, gradient, next_warp); break;
        case TileStep::Kind::kSumOverNodes: sum_over_nodes(step, rows); break;
      }
      if (step.waits) Team::sync();
    }
  }

 private:
  struct alignas(16) Four {
    __device__ __forceinline__ void add(float factor, const Four& other) {
#pragma unroll
      for (int i = 0; i < 4; ++i) at[i] = fmaf(factor, other.at[i], at[i]);
    }
    float at[4];
  };
  __device__ static Four load(const float* from) { return *reinterpret_cast<const Four*>(from); }
  __device__ static void store(float* to, const Four& value) { *reinterpret_cast<Four*>(to) = value; }

  /// One thread's part of a product: four columns of a group of rows, over 1 / `splits` of the depth.
  struct Piece {
    /// Sums across the lanes that split the depth, so that each of them has the complete sums.
    template <int kRows>
    __device__ __forceinline__ void add_splits(Four (&sums)[kRows]) const {
#pragma unroll 1
      for (int by = kWarp / 2; by * splits >= kWarp; by /= 2) {
#pragma unroll
        for (int i = 0; i < 4 * kRows; ++i)
          sums[i / 4].at[i % 4] += __shfl_xor_sync(kFullWarp, sums[i / 4].at[i % 4], by);
      }
    }
    /// Returns whether this lane stores the given row. The lanes that split the depth take turns.
    __device__ bool stores(int row) const { return exists && (row & (splits - 1)) == split; }

    int group, col, split, splits;
    bool exists;  ///< false in the last warp's spare lanes, which repeat its last piece
  };

  /// Distributes a product's Pieces over the team, splitting the depth if there are few. Concurrent steps
  /// start on successive warps. Adjacent lanes share loads of `a` and read adjacent parts of `b`.
  template <class Body>
  __device__ __forceinline__ static void for_each_piece(const TileStep& step, int groups, int depth,
                                                        int& next_warp, Body body) {
    constexpr int kMostLogSplits = 3, kLeastDepth = 8;  // kLeastDepth is per split
    const int pieces = groups * step.fours;
    const int threads = step.shares_block ? Team::kSize / 2 : Team::kSize;
    int log_splits = 0;
#pragma unroll
    for (int more = 1; more <= kMostLogSplits; ++more)
      log_splits += pieces << more <= threads && kLeastDepth << more <= depth ? 1 : 0;
    const int log_width = 5 - log_splits;  // log2 of the pieces per warp
    const int warps = ((pieces - 1) >> log_width) + 1;
    const int in_warp = static_cast<int>(threadIdx.x % kWarp);
#pragma unroll 1
    for (int warp = (warp_in_block() + Team::kWarps - next_warp) % Team::kWarps; warp < warps;
         warp += Team::kWarps) {
      const int wanted = (warp << log_width) + (in_warp & ((1 << log_width) - 1));
      const int piece = std::min(wanted, pieces - 1), group = step.by_fours.divide(piece);
      body(Piece{group, 4 * (piece - group * step.fours), in_warp >> log_width, 1 << log_splits,
                 wanted < pieces});
    }
    next_warp = (next_warp + warps) % Team::kWarps;
  }

  /// With 4 rows per thread, 8 loads of 16 bytes feed 64 multiply-adds. A thread's rows are `groups` apart,
  /// so that adjacent lanes read adjacent rows, which are in different banks.
  template <int kRows>
  __device__ __forceinline__ void multiply(const TileStep& step, int rows, const float* factors,
                                           int& next_warp) const {
    const int groups = ceil_div(rows, kRows), depth = step.inputs;
    for_each_piece(step, groups, depth, next_warp, [&](const Piece& piece) {
      int a[kRows];
#pragma unroll
      for (int i = 0; i < kRows; ++i) a[i] = step.a.at(std::min(piece.group + i * groups, rows - 1));
      // `a` is zero-padded beyond `depth`, so it is safe to clamp the row of `b`.
      const int last_b = step.b.at(depth - 1, piece.col);
      Four sums[kRows]{};
#pragma unroll 2
      for (int first = 4 * piece.split; first < depth; first += 4 * piece.splits) {
        Four x[kRows];
#pragma unroll
        for (int i = 0; i < kRows; ++i) x[i] = load(workspace_ + a[i] + first);
#pragma unroll
        for (int j = 0; j < 4; ++j) {
          const Four b = load(factors + std::min(step.b.at(first + j, piece.col), last_b));
#pragma unroll
          for (int i = 0; i < kRows; ++i) sums[i].add(x[i].at[j], b);
        }
      }
      piece.add_splits(sums);
      const Four biases = step.biases >= 0 ? load(factors + step.biases + piece.col) : Four{};
#pragma unroll
      for (int i = 0; i < kRows; ++i) {
        const int row = piece.group + i * groups;
        sums[i].add(1, biases);
        if (row < rows && piece.stores(i)) finish(step, row, piece.col, sums[i]);
      }
    });
  }

  __device__ __forceinline__ void finish(const TileStep& step, int row, int col, Four sums) const {
    if (step.addend) sums.add(1, load(workspace_ + step.addend.at(step.addend_height.divide(row), col)));
    const Four gate = step.gate ? load(workspace_ + step.gate.at(row, col)) : Four{{1, 1, 1, 1}};
#pragma unroll
    for (int j = 0; j < 4; ++j)
      sums.at[j] = gate.at[j] > 0 && !(step.relu && sums.at[j] < 0) ? sums.at[j] : 0;
    store(workspace_ + step.out.at(row, col), sums);
  }

  /// Adds aᵀ·b to the gradient. Each group covers four inputs; one more, with inputs of 1, covers the biases.
  __device__ __forceinline__ void add_gradient(const TileStep& step, int rows, float* gradient,
                                               int& next_warp) const {
    const int weight_groups = ceil_div(step.inputs, 4);
    for_each_piece(
        step, weight_groups + (step.biases >= 0 ? 1 : 0), rows, next_warp, [&](const Piece& piece) {
          const bool is_bias = piece.group == weight_groups;
          const Region x =
              is_bias ? Region{plan_.ones.offset, 0} : Region{step.a.at(0, 4 * piece.group), step.a.stride};
          Four sums[4]{};
#pragma unroll 4
          for (int row = piece.split; row < rows; row += piece.splits) {
            const Four inputs = load(workspace_ + x.at(row)),
                       dy = load(workspace_ + step.b.at(row, piece.col));
#pragma unroll
            for (int i = 0; i < 4; ++i) sums[i].add(inputs.at[i], dy);
          }
          piece.add_splits(sums);
          const int first = is_bias ? step.inputs : 4 * piece.group;
          const int count = is_bias ? 1 : step.inputs - first;
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            if (i >= count || !piece.stores(i)) continue;
            float* const total = gradient + step.out.at(first + i, piece.col);
            sums[i].add(1, load(total));
            store(total, sums[i]);
          }
        });
  }

  __device__ __forceinline__ void sum_over_nodes(const TileStep& step, int rows) const {
    Team::for_each(rows * step.fours, [&](int piece) {
      const int row = step.by_fours.divide(piece), col = 4 * (piece - row * step.fours);
      Four total{};
      for (int node = 0; node < step.height; ++node)
        total.add(1, load(workspace_ + step.a.at(row * step.height + node, col)));
      store(workspace_ + step.out.at(row, col), total);
    });
  }

  const SharedTopology& net_;
  const TilePlan& plan_;
  float* workspace_;
};

ACERLAB_LANES_END
