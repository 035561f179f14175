// Checks a model's graph, and lays out its weights and its state.
#include "engine/nn/model.h"

#include <algorithm>
#include <cmath>

#include "engine/error.h"
#include "engine/recording.h"

namespace acerlab::nn {
namespace {

constexpr int kMostSteps = 10'000, kLongestName = 200;
/// The most entries that the steps may read and write for one row, weights included.
constexpr double kMostTraffic = 1 << 28;

/// Describes each step's result for a batch of `rows`.
std::vector<Model::Result> results_for(const std::vector<Step>& steps, int rows) {
  std::vector<Operand> values;
  std::vector<Model::Result> results;
  double traffic = 0;
  const auto count = [&](const Operand& value) {
    traffic += static_cast<double>(value.tensor.shape().elements()) / rows;
    if (traffic > kMostTraffic) throw TensorError("the network is too large");
    return value;
  };
  const auto add = [&](const Step& step) {
    std::vector<Operand> inputs;
    for (const int input : step.inputs) {
      if (input < 0 || input >= std::ssize(values)) throw TensorError("an input is not an earlier step");
      inputs.push_back(count(values[input]));
    }
    values.push_back(count(rehearse(step, inputs, rows)));
    const Operand& value = values.back();
    const std::vector<int> sizes = value.is_number ? std::vector{1} : value.tensor.shape().sizes();
    results.push_back(
        {{sizes.begin() + 1, sizes.end()}, value.is_number ? value.is_whole : value.tensor.holds_integers()});
  };
  try {
    Recording::rehearse([&] { std::ranges::for_each(steps, add); });
  } catch (const TensorError& error) {
    throw InputError("step {}, with a batch of {} rows: {}", values.size(), rows, error.what());
  }
  return results;
}

void check_name(const std::string& name) {
  const auto is_plain = [](unsigned char letter) {
    return letter > 127 || std::isalnum(letter) != 0 || letter == '_' || letter == '.';
  };
  if (name.empty() || name.size() > kLongestName || !std::ranges::all_of(name, is_plain) ||
      ('.' + name + '.').find("..") != std::string::npos || name == "__metadata__")
    throw InputError(
        "{:?} cannot be a name in a network; use letters, digits and underscores, with dots between parts",
        name.substr(0, kLongestName));
}

}  // namespace

Model::Model(std::vector<Step> steps, std::map<std::string, int> heads)
    : steps_(std::move(steps)), heads_(std::move(heads)) {
  if (steps_.size() > kMostSteps)
    throw InputError("the network has {} steps, and may have {}", steps_.size(), kMostSteps);
  if (std::ranges::count(steps_, "observation", &Step::op) != 1 || steps_.front().op != "observation")
    throw InputError("the observation must be the network's first step, and no other");
  check_shapes();
  Readers readers(steps_.size());
  for (int i = 0; i < std::ssize(steps_); ++i) {
    for (const int input : steps_[i].inputs) readers[input].push_back(i);
  }
  for (const auto& [name, step] : heads_) {
    check_name(name);
    if (name == kState) throw InputError("a head cannot be called {:?}; give it another name", kState);
    if (step < 0 || step >= std::ssize(steps_) || !results_[step].has_rows())
      throw InputError("the head {:?} does not have a row for each observation", name);
    readers[step].push_back(kReturned);
  }
  schedule_ = schedule_of(steps_, readers);
  stem_ = stem_of(steps_, readers);
  lay_out_stem();
  lay_out();
}

// A step has rows if the size of the batch shows in its shape. They must stay on the axis after the
// learners'.
void Model::check_shapes() {
  results_ = results_for(steps_, 2);
  const std::vector<Result> of_three = results_for(steps_, 3);
  for (std::size_t i = 0; i < steps_.size(); ++i) {
    const Step& step = steps_[i];
    std::vector<int>&sizes = results_[i].sizes, others = of_three[i].sizes;
    const bool has_rows = !sizes.empty() && sizes.front() == 2 && others.front() == 3;
    if (has_rows) sizes.front() = others.front() = kAnyRows;
    const bool keeps_them_apart =
        sizes == others && (step.op != "look_up" || !results_[step.inputs.front()].has_rows()) &&
        (has_rows
             ? !runs_along_an_axis(step) || step.sizes.front() != -std::ssize(sizes)
             : std::ranges::none_of(step.inputs, [this](int input) { return results_[input].has_rows(); }));
    if (!keeps_them_apart)
      throw InputError("step {}, {}, mixes or moves the rows of the batch; keep them apart, on axis 1", i,
                       step.op);
  }
}

void Model::lay_out_stem() {
  if (stem_.trunk.empty()) return;
  std::vector<int> hidden;
  std::vector<Network::Head> heads;
  const auto add = [this](int i) {
    const Step& step = steps_[i];
    parameters_.linear(step.name, results_[step.inputs.front()].sizes.back(), step.sizes.front());
    return step.sizes.front();
  };
  for (const int i : stem_.trunk) hidden.push_back(add(i));
  for (const int i : stem_.heads) heads.push_back({steps_[i].name, add(i)});
  fused_stem_.emplace(inputs(), hidden, heads);
}

void Model::lay_out() {
  std::map<std::string, int> first_uses;
  for (int i = 0; const Step& step : steps_) {
    const int own = i++;
    int& place = places_.emplace_back();
    if (step.op == "state") place = std::exchange(state_size_, state_size_ + step.sizes.front());
    if (step.op != "linear" && step.op != "parameter") continue;

    check_name(step.name);
    if (!std::ranges::all_of(step.numbers, [](double number) { return std::abs(number) <= 1e30; }))
      throw InputError("{} has a mean or a deviation that is not finite", step.name);
    const int in = step.op == "linear" ? results_[step.inputs.front()].sizes.back() : 0;
    if (const int first = first_uses.try_emplace(step.name, own).first->second; first != own) {
      place = places_[first];
      if (steps_[first].sizes != step.sizes || parameters_.layers()[place].in != in)
        throw InputError("{} is used twice with different sizes; give each use a module of its own",
                         step.name);
      continue;
    }
    const std::vector<std::string>& names = parameters_.names();
    place = static_cast<int>(std::ranges::find(names, step.name) - names.begin());
    if (place < std::ssize(names)) continue;
    in > 0 ? static_cast<void>(parameters_.linear(step.name, in, step.sizes.front()))
           : parameters_.array(step.name, step.sizes);
  }
  // A file and a PyTorch module both take the dots for a hierarchy.
  for (const auto& [name, first] : first_uses) {
    if (const auto inner = first_uses.lower_bound(name + '.');
        inner != first_uses.end() && inner->first.starts_with(name + '.'))
      throw InputError("{} is a part of {}, which has weights of its own; rename one", inner->first, name);
  }
}

Tensor Model::initial(Device device, const std::vector<std::uint64_t>& seeds, float deviation) const {
  if (parameters_.layers().empty())
    throw InputError("the network has no weights; give it a layer or a parameter");
  std::vector<Parameters::Normal> each(parameters_.layers().size());
  for (std::size_t i = 0; const Step& step : steps_) {
    if (step.op == "linear") each[places_[i]] = {0, step.numbers.empty() ? deviation : step.numbers[0]};
    if (step.op == "parameter") each[places_[i]] = {step.numbers[0], step.numbers[1]};
    ++i;
  }
  return parameters_.initial_by_layer(device, seeds, each);
}

std::map<std::string, std::vector<int>> Model::head_sizes() const {
  std::map<std::string, std::vector<int>> sizes;
  for (const auto& [name, step] : heads_)
    sizes[name] = {results_[step].sizes.begin() + 1, results_[step].sizes.end()};
  return sizes;
}

}  // namespace acerlab::nn
