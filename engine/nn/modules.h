// The common layers, for use in a module (engine/nn/trace.h). Each takes its sizes from its input, whose last
// axis holds the features. `name` must be unique unless weights are to be shared. Biases start at 0.
#pragma once

#include "engine/nn/trace.h"

namespace acerlab::nn {

struct Linear {
  Tensor operator()(const Tensor& x) const;

  std::string name;
  int outputs;
  std::optional<double> deviation;  ///< of the first weights; by default 1/√inputs
};

/// Gives each whole number from 0 to `count` − 1 a vector, along a new last axis. Any other number gives NaN.
struct Embedding {
  Tensor operator()(const Tensor& indices) const;

  std::string name;
  int count, size;
};

/// Normalises the last axis, and then scales and shifts it (Ba et al. 2016).
struct LayerNorm {
  Tensor operator()(const Tensor& x) const;

  std::string name;
  double epsilon = 1e-5;
};

/// Convolves over the axes before the last, one for each size of `window`. `steps` and `padding`, which adds
/// zeros at both ends, have as many sizes or none.
struct Convolution {
  Tensor operator()(const Tensor& x) const;

  std::string name;
  int outputs;
  std::vector<int> window, steps, padding;
};

/// Multi-head self-attention (Vaswani et al. 2017) over [learners, rows, items, features].
struct Attention {
  /// `mask`, [items] or [items, items] for each row or for all, is 0 for the items that may not be attended
  /// to.
  Tensor operator()(const Tensor& x, const Tensor& mask = {}) const;

  std::string name;
  int heads = 1;
};

// These two take [learners, rows, features], remember `size` numbers, and return them. Constants on their
// gates make the units forget in from 1 to `longest` turns at first (Tallec and Ollivier 2018).

/// A gated recurrent unit (Cho et al. 2014). With the default `longest` it is PyTorch's.
struct Gru {
  Tensor operator()(const Tensor& x) const;

  std::string name;
  int size;
  double longest = 1;
};

/// A minimal GRU (Feng et al. 2024), whose gates see only the input.
struct MinGru {
  Tensor operator()(const Tensor& x) const;

  std::string name;
  int size;
  double longest = 64;
};

}  // namespace acerlab::nn
