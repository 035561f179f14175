// Runs a model's graph with the general ops, which give it gradients, fusion and both devices.
#include <algorithm>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>

#include "engine/call_site.h"
#include "engine/layout.h"
#include "engine/nn/model.h"
#include "engine/sequences.h"
#include "engine/views.h"

namespace acerlab::nn {

class Model::Evaluation {
 public:
  /// `state` has a row for each of the batch's segments or, without a batch, for each row of x.
  Evaluation(const Model& model, const Tensor& weights, const Input& input, Tensor state, const Batch* batch)
      : model_(model),
        layers_(model.parameters_.unpack(weights)),
        x_(input.dense),
        state_(std::move(state)),
        batch_(batch),
        values_(model.steps_.size(), 0) {
    const Check check =
        Check("model", weights).is("the weights", weights, {weights.learners(), 1, model.parameters_.size()});
    const auto require = [&](const char* name, const Tensor& tensor, const Shape& shape) {
      if (check.holds(name, tensor); tensor.shape() != shape)
        check.fail(fmt::format("{} has the shape {}, not {}", name, tensor.shape().text(), shape.text()));
    };
    require("the input", x_, {weights.learners(), x_.rows(), model.inputs()});
    if (state_)
      require("the state", state_,
              {weights.learners(), batch != nullptr ? batch->segments.rows() : x_.rows(), model.state_size_});
    if (model.fused_stem_ && input.sparse) run_stem(weights, *input.sparse);
  }

  Outputs outputs() {
    for (const int i : model_.schedule_.order) {
      if (done_.contains(i)) continue;
      if (model_.steps_[i].op != "state") {
        values_[i] = result_of(i, values_, x_.rows());
      } else if (batch_ == nullptr) {
        const Layout layout = Layout::of(x_).with(kCols, size_of(i));
        values_[i] = state_ ? repeat_to(start_of(i), layout) : layout.zeros();
      } else if (values_[i].is_number) {
        follow(loop_of(i));
      }
    }

    Outputs outputs;
    for (const auto& [name, step] : model_.heads_) outputs[name] = with_rows(to_float(values_[step].tensor));
    std::map<int, Tensor> kept;
    for (const Loop& loop : model_.schedule_.loops) {
      for (const auto [before, after] : loop.states) kept[before] = values_[after].tensor;
    }
    std::vector<Tensor> parts;
    for (const auto& [before, next] : kept) parts.push_back(next);
    if (!parts.empty()) outputs[kState] = parts.size() > 1 ? concat(parts) : parts.front();
    return outputs;
  }

 private:
  void run_stem(const Tensor& weights, const SparseRows& x) {
    const Network& network = *model_.fused_stem_;
    const auto& [trunk, heads] = model_.stem_;
    const Tensor own = slice(weights, kCols, 0, network.parameters().size());
    for (auto step = heads.begin(); const Tensor& head : network({.x = x, .weights = own}).heads)
      values_[*step++] = head;
    for (const auto* const layers : {&trunk, &heads}) {
      for (const int step : *layers) done_.insert({step, model_.steps_[step].inputs.front()});
    }
    done_.erase(0);
  }

  /// Multiplies by each part of a concatenation apart if one is broadcast, so that its product is computed
  /// only once.
  Tensor product_of(int input, const std::vector<Operand>& values, const Tensor& weight, Tensor total) const {
    const Step& joining = model_.steps_[input];
    const std::vector<int>& sizes = model_.results_[input].sizes;
    const auto sizes_of = [this](int step) -> const std::vector<int>& { return model_.results_[step].sizes; };
    const auto is_alike = [&](int part) {
      return model_.results_[part].has_rows() && sizes_of(part).size() == sizes.size();
    };
    const auto is_broadcast = [&](int part) {
      return !std::equal(sizes.begin(), sizes.end() - 1, sizes_of(part).begin());
    };
    if (joining.op != "concat" || joining.sizes.front() != -1 ||
        !std::ranges::all_of(joining.inputs, is_alike) || std::ranges::none_of(joining.inputs, is_broadcast))
      return matmul(values[input].tensor, weight) + total;
    for (int end = weight.rows(); const int part : joining.inputs | std::views::reverse) {
      const Tensor& x = values[part].tensor;
      total = matmul(x, slice(weight, kRows, end - x.cols(), end)) + total;
      end -= x.cols();
    }
    return total;
  }

  Operand result_of(int i, const std::vector<Operand>& values, int rows) const {
    const Step& step = model_.steps_[i];
    std::vector<Operand> inputs;
    for (const int input : step.inputs) inputs.push_back(values[input]);
    if (step.op == "observation") return x_;
    if (step.op == "keep") return inputs[1];
    if (step.op != "linear" && step.op != "parameter") return run(step, inputs, x_.device(), rows);

    const auto& [weight, bias] = layers_[model_.places_[i]];
    const Scope scope(step.name);
    if (weight) return product_of(step.inputs.front(), values, weight, bias);
    const Shape shape = shape_of(step, bias.learners(), 0);
    return reshape(bias, shape.with_rank(std::max(shape.rank(), 3)));
  }

  int size_of(int state) const { return model_.steps_[state].sizes.front(); }
  Tensor start_of(int state) const {
    return state_ ? slice(state_, kCols, model_.places_[state], model_.places_[state] + size_of(state))
                  : Tensor();
  }
  const Loop& loop_of(int state) const {
    return *std::ranges::find_if(model_.schedule_.loops, [state](const Loop& loop) {
      return std::ranges::count(loop.states, state, &Loop::State::before) > 0;
    });
  }

  /// Gives the batch's learners and live rows to a value that has rows, but does not depend on the
  /// observation.
  Tensor with_rows(const Tensor& value) const {
    if (value.learners() == x_.learners() && static_cast<bool>(value.live()) == static_cast<bool>(x_.live()))
      return value;
    return repeat_to(value, {x_.device(), value.shape().with(kLearners, x_.learners()),
                             x_.live().counting(value.shape().axis(1))});
  }

  /// Finds each of the loop's states as it was before every turn. The loop's body then runs on all the turns
  /// at once.
  void follow(const Loop& loop) {
    const auto [state, after] = loop.states.front();
    if (loop.is_gru) {
      const auto& [weight, bias] = layers_[model_.places_[loop.body.front()]];
      values_[after] = gru(*batch_, to_float(values_[model_.steps_[after].inputs.front()].tensor), weight,
                           bias, start_of(state));
      return done_.insert(loop.body.begin(), loop.body.end());
    }
    if (!loop.linear) return unroll(loop);
    const auto operand = [&, size = size_of(state)](int step) {
      const Operand& value = values_[step];
      const Tensor tensor = value.is_number
                                ? Tensor::filled(x_.device(), {1}, static_cast<float>(value.number))
                                : to_float(value.tensor);
      return repeat_to(tensor, Layout::of(x_).with(kCols, size));
    };
    const auto& [factor, term] = *loop.linear;
    values_[state] =
        carry(*batch_, Time::kForwards, factor ? operand(*factor) : Tensor(), operand(term), start_of(state));
  }

  void unroll(const Loop& loop) {
    const int learners = x_.learners(), segments = batch_->segments.rows(), turns = x_.rows() / segments;
    const auto at_turn = [&](const Tensor& table, int turn, std::vector<int> sizes) {
      sizes.front() = segments;
      sizes.insert(sizes.begin(), learners);
      return reshape(slice(table, table.shape().axis(1), turn, turn + 1), Shape::of(sizes));
    };
    const Tensor goes_on = by_turn(*batch_, equal(batch_->turns.field(&Turn::acted), 1));
    const std::map<int, Tensor> tables = tables_for(loop);

    std::vector<Operand> now = values_;
    std::vector<std::vector<Tensor>> histories;
    for (const auto [before, after] : loop.states)
      histories.push_back({state_ ? widen_rows(start_of(before), {})
                                  : zeros(x_.device(), {learners, segments, size_of(before)})});
    for (int turn = 0; turn + 1 < turns; ++turn) {
      for (const auto& [step, table] : tables) {
        const Tensor own = at_turn(table, turn, model_.results_[step].sizes);
        now[step] = values_[step].tensor.holds_integers() ? to_integer(own) : own;
      }
      for (std::size_t s = 0; s < histories.size(); ++s) now[loop.states[s].before] = histories[s].back();
      for (const int step : loop.body) now[step] = result_of(step, now, segments);
      for (std::size_t s = 0; s < histories.size(); ++s)
        histories[s].push_back(where(at_turn(goes_on, turn, {kAnyRows, 1}), now[loop.states[s].after], 0));
    }
    for (std::size_t s = 0; s < histories.size(); ++s)
      values_[loop.states[s].before] = by_row(*batch_, concat(histories[s], kRows));
  }

  /// Returns, turn by turn, each value with rows that the loop reads from outside.
  std::map<int, Tensor> tables_for(const Loop& loop) const {
    std::vector<int> read;
    for (const int step : loop.body) std::ranges::copy(model_.steps_[step].inputs, std::back_inserter(read));
    for (const auto [before, after] : loop.states) read.push_back(after);
    std::map<int, Tensor> tables;
    for (const int step : read) {
      if (values_[step].is_number || !model_.results_[step].has_rows() || tables.contains(step)) continue;
      const std::vector<int>& sizes = model_.results_[step].sizes;
      const Shape flat{x_.learners(), x_.rows(),
                       std::reduce(sizes.begin() + 1, sizes.end(), 1, std::multiplies())};
      tables[step] = by_turn(*batch_, reshape(with_rows(to_float(values_[step].tensor)), flat));
    }
    return tables;
  }

  const Model& model_;
  Weights layers_;
  Tensor x_, state_;
  const Batch* batch_;
  std::vector<Operand> values_;  // a step that has not run yet holds the number 0
  std::set<int> done_;           // the steps that fused ops have replaced
};

Outputs Model::operator()(const Tensor& weights, const Input& x, const Tensor& state) const {
  return Evaluation(*this, weights, x, state, nullptr).outputs();
}

Outputs Model::operator()(const Tensor& weights, const Batch& batch) const {
  return Evaluation(*this, weights, batch.observation, batch.state, &batch).outputs();
}

}  // namespace acerlab::nn
