// Makes a Model from a module, which is a function that is written with the general ops. The function runs
// once, on placeholders, for one learner. Axis 1 of its tensors holds the rows of the batch, and must stay as
// it is.
#pragma once

#include <functional>
#include <optional>

#include "engine/nn/model.h"

namespace acerlab::nn {

/// Takes observations, [learners, rows, inputs], and returns the heads.
using Module = std::function<Outputs(const Tensor& observation)>;

/// Throws TensorError from the op at fault, or InputError if the graph as a whole is invalid.
Model trace(int inputs, const Module& module);

// Only a module that is being traced may call the rest. Two calls with the same name share their weights.

/// Returns trained numbers as [learners, sizes…], with at least 3 axes. They are drawn from the learner's
/// seed at first.
Tensor parameter(const std::string& name, const std::vector<int>& sizes, Parameters::Normal initial = {});

/// Returns x·weight + bias over the last axis. Without a `deviation`, its first weights have the one that
/// Model::initial is given.
Tensor linear(const std::string& name, const Tensor& x, int outputs, std::optional<double> deviation);

/// Returns `name`, with underscores added until no weights have it.
std::string unused_name(std::string name);

/// Returns the rows of `table` that the i32 `indices` name, along a new last axis.
Tensor look_up(const Tensor& table, const Tensor& indices);

/// Returns `after` of kernels/gru.h for one turn, given its x, s and h.
Tensor gru_turn(const Tensor& of_input, const Tensor& of_state, const Tensor& before);

/// Returns what `keep` was given in the episode's previous turn, or zeros in its first, as [learners, rows,
/// size].
Tensor state(const std::string& name, int size);
/// Sets the value that a result of `state` has in the next turn.
void keep(const Tensor& state, const Tensor& next);

}  // namespace acerlab::nn
