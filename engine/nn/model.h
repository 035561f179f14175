// A network as data: its parameters, and a graph of general ops from an observation and a state to named
// heads and the next state. engine/nn/trace.h makes one from a module, and docs/networks.md is the guide.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/network.h"
#include "engine/nn/loops.h"
#include "engine/nn/stem.h"
#include "engine/turns.h"

namespace acerlab::nn {

/// Tensors by name. Each has a row for each observation.
using Outputs = std::map<std::string, Tensor>;

class Model {
 public:
  /// The name of the output that holds the next state.
  static constexpr const char* kState = "state";

  /// `heads` gives the step that computes each. Throws InputError unless the graph is valid, keeps the
  /// batch's rows apart, and is within the limits of docs/formats.md, so the arguments may come from an
  /// untrusted file.
  Model(std::vector<Step> steps, std::map<std::string, int> heads);
  /// Reads the JSON that `text` writes. Throws InputError.
  static Model parse(const std::string& text);
  std::string text() const;

  const Parameters& parameters() const { return parameters_; }
  /// Returns [seeds, 1, size]. `deviation` is for the layers that have none of their own.
  Tensor initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const;

  int inputs() const { return steps_.front().sizes.front(); }
  /// Returns the numbers that the model remembers for each episode. They are 0 when one begins.
  int state_size() const { return state_size_; }
  /// Returns the sizes of one row of each head.
  std::map<std::string, std::vector<int>> head_sizes() const;

  struct Result {
    std::vector<int> sizes;  ///< after the learners', with kAnyRows for the rows; empty for a number too
    bool holds_integers;
    bool has_rows() const { return !sizes.empty() && sizes.front() == kAnyRows; }
  };
  /// Describes what each step gives.
  const std::vector<Result>& results() const { return results_; }

  /// Observations, [learners, rows, inputs]. Sparse ones let a model's Stem use the fused kernels.
  struct Input {
    Input(Tensor x) : dense(std::move(x)) {}
    Input(const SparseRows& x) : dense(to_dense(x)), sparse(x) {}

    Tensor dense;
    std::optional<SparseRows> sparse;
  };
  /// Takes one turn. `state` is [learners, rows, state_size], or absent for zeros.
  Outputs operator()(const Tensor& weights, const Input& x, const Tensor& state = {}) const;
  /// Runs each of the batch's segments in order, from Batch::state. The gradient flows through time within a
  /// segment.
  Outputs operator()(const Tensor& weights, const Batch& batch) const;

 private:
  class Evaluation;

  void check_shapes();
  void lay_out();
  void lay_out_stem();

  std::vector<Step> steps_;
  std::map<std::string, int> heads_;
  std::vector<Result> results_;
  std::vector<int> places_;  // for a step with weights its layer, and for a state its first column
  Parameters parameters_;
  int state_size_ = 0;
  Schedule schedule_;
  Stem stem_;
  std::optional<Network> fused_stem_;  // its weights come first
};

}  // namespace acerlab::nn
