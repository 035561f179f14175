#include "engine/nn/trace.h"

#include <algorithm>
#include <utility>

#include "engine/autodiff.h"
#include "engine/error.h"
#include "engine/recording.h"
#include "engine/tracer.h"

namespace acerlab::nn {
namespace {

/// The size of the traced batch. It is a prime that no layer is likely to have, so that it can be recognised
/// in a shape.
constexpr int kTracedRows = 1021;

bool has_traced_rows(const Operand& value) {
  const Shape& shape = value.tensor.shape();
  return shape.rank() > 1 && shape[shape.axis(1)] == kTracedRows;
}

/// Makes `tracer` this thread's for a while.
class TracerScope {
 public:
  explicit TracerScope(Tracer* tracer) : outer_(std::exchange(Tracer::current(), tracer)) {}
  TracerScope(const TracerScope&) = delete;
  TracerScope& operator=(const TracerScope&) = delete;
  ~TracerScope() { Tracer::current() = outer_; }

 private:
  Tracer* outer_;
};

class StepList final : public Tracer {
 public:
  Tensor call(const char* op, const std::vector<Operand>& inputs, const std::vector<int>& sizes) override {
    Step step{.op = op, .sizes = sizes};
    if (step.op == "reshape" || step.op == "broadcast_to") {
      step.sizes.erase(step.sizes.begin());
      if (!step.sizes.empty() && step.sizes.front() == kTracedRows) step.sizes.front() = kAnyRows;
    }
    return add(std::move(step), inputs);
  }

  Tensor add(Step step, const std::vector<Operand>& inputs = {}) {
    const TracerScope paused(nullptr);
    std::vector<Operand> placeholders;
    for (const Operand& input : inputs)
      placeholders.push_back(values_[step.inputs.emplace_back(number_of(input))]);
    const Tensor result = rehearse(step, placeholders, kTracedRows).tensor;
    const bool runs_along_rows = runs_along_an_axis(step) && step.sizes.front() == 1 - result.shape().rank();
    if (std::ranges::any_of(placeholders, has_traced_rows) && (runs_along_rows || !has_traced_rows(result)))
      throw TensorError(
          fmt::format("{}: it mixes or moves the rows of the batch; keep them apart, on axis 1", step.op));
    // `x += y` then makes a new tensor, and other writes are refused.
    result.storage().is_read_only = true;
    numbers_[&result.storage()] = append(std::move(step), result);
    return result;
  }

  /// Returns the number of the step that computes the value, which is a new one for a constant.
  int number_of(const Operand& value) {
    if (value.is_number)
      return append({.op = value.is_whole ? "integer" : "number", .numbers = {value.number}}, value);
    const Tensor& x = value.tensor;
    Check("module", x).holds("a tensor", x, x.holds_integers() ? x.type() : DType::of<float>());
    if (const auto known = numbers_.find(&x.storage()); known != numbers_.end()) {
      if (x.region() != values_[known->second].tensor.region())
        throw TensorError("a module may take views only with engine/views.h");
      return known->second;
    }
    if (x.learners() > 1 || x.live() || !dependences_of(x).empty())
      throw TensorError(
          "a module's constants must be the same for all learners, and have no gradient; make it a "
          "parameter");
    std::vector<int> sizes = x.shape().sizes();
    sizes.erase(sizes.begin());
    constants_.emplace_back(steps_.size(), x);
    return append({.op = x.holds_integers() ? "integers" : "numbers", .sizes = sizes},
                  Tensor::empty(Device::cpu(), x.shape(), x.type()));
  }

  const std::vector<Step>& steps() const { return steps_; }

  /// Reads the constants' values, so it must follow the rehearsal.
  std::vector<Step> finished() {
    for (const auto& [number, x] : constants_) {
      const auto read = [&numbers = steps_[number].numbers](const auto& values) {
        numbers.assign(values.begin(), values.end());
      };
      x.holds_integers() ? read(x.to_host<int>()) : read(x.to_host());
    }
    return std::move(steps_);
  }

 private:
  int append(Step step, const Operand& value) {
    steps_.push_back(std::move(step));
    values_.push_back(value);
    return static_cast<int>(steps_.size()) - 1;
  }

  std::vector<Step> steps_;
  std::vector<Operand> values_;
  std::map<const Storage*, int> numbers_;
  std::vector<std::pair<std::size_t, Tensor>> constants_;
};

StepList& step_list() {
  auto* const list = dynamic_cast<StepList*>(Tracer::current());
  if (list == nullptr)
    throw TensorError(
        "a module has no weights of its own; give it to train as the network, or make a Model of it");
  return *list;
}

}  // namespace

Model trace(int inputs, const Module& module) {
  StepList list;
  std::map<std::string, int> heads;
  Recording::rehearse([&] {
    const TracerScope scope(&list);
    for (const auto& [name, head] : module(list.add({.op = "observation", .sizes = {inputs}})))
      heads[name] = list.number_of(head);
  });
  return {list.finished(), heads};
}

Tensor parameter(const std::string& name, const std::vector<int>& sizes, Parameters::Normal initial) {
  return step_list().add(
      {.op = "parameter", .sizes = sizes, .numbers = {initial.mean, initial.deviation}, .name = name});
}

Tensor linear(const std::string& name, const Tensor& x, int outputs, std::optional<double> deviation) {
  return step_list().add({.op = "linear",
                          .sizes = {outputs},
                          .numbers = deviation ? std::vector{*deviation} : std::vector<double>(),
                          .name = name},
                         {x});
}

std::string unused_name(std::string name) {
  const auto has_it = [&](const Step& step) { return (step.name + '.').starts_with(name + '.'); };
  while (std::ranges::any_of(step_list().steps(), has_it)) name += '_';
  return name;
}

Tensor look_up(const Tensor& table, const Tensor& indices) {
  return step_list().add({.op = "look_up"}, {table, indices});
}

Tensor gru_turn(const Tensor& of_input, const Tensor& of_state, const Tensor& before) {
  return step_list().add({.op = "gru"}, {of_input, of_state, before});
}

Tensor state(const std::string& name, int size) {
  return step_list().add({.op = "state", .sizes = {size}, .name = name});
}

void keep(const Tensor& state, const Tensor& next) { step_list().add({.op = "keep"}, {state, next}); }

}  // namespace acerlab::nn
