#include "worlds/environment.h"

#include <fmt/format.h>

#include <algorithm>

#include "engine/error.h"
#include "worlds/episodes.h"

namespace acerlab::worlds {
namespace {

/// Gives a world the constants that were asked for, and notes all that it has.
class Setter : public Constants {
 public:
  explicit Setter(const std::map<std::string, double>& asked) : asked_(asked) {}

  std::map<std::string, double> all;

 private:
  bool change(const Declaration& declared, double& value) override {
    const auto& [name, low, high, whole] = declared;
    const bool is_asked = asked_.contains(name);
    all[name] = value = is_asked ? asked_.at(name) : value;
    if (is_asked && !(value >= low && value <= high && (!whole || value == std::floor(value))))
      throw InputError("the constant {} cannot be {}; give a {}number from {:g} to {:g}", name, value,
                       whole ? "whole " : "", low, high);
    return is_asked;
  }

  const std::map<std::string, double>& asked_;
};

/// The names are those of a Gymnasium Box, and of a Discrete or MultiDiscrete space, so that a saved policy
/// takes and gives arrays of those shapes.
rl::Spaces spaces_of(const Program& program) {
  rl::Spaces spaces{.max_cells = program.most_nonzero, .horizon = program.max_steps};
  for (int entry = 0; entry < program.observations; ++entry) {
    std::vector<int> index;
    int size = program.observations;
    for (const int extent : program.shape) index.push_back(entry / (size /= extent) % extent);
    spaces.cells.push_back(fmt::format("observation[{}]", fmt::join(index, ", ")));
  }
  for (int action = 0; action < program.actions; ++action)
    spaces.summary_actions.push_back(
        program.switches == 0 ? fmt::format("action={}", action)
                              : fmt::format("action[0] in 0..{}: {}", program.actions - 1, action));
  for (int bit = 1; bit <= program.switches; ++bit)
    spaces.payload_slots.push_back(fmt::format("action[{}] in 0..1: bit 0", bit));
  spaces.has_payload.resize(program.actions, program.switches > 0);
  return spaces;
}

}  // namespace

Environment::Environment(Program program, Options options, ForGpu for_gpu)
    : program_(std::move(program)),
      options_(std::move(options)),
      for_gpu_(std::move(for_gpu)),
      spaces_(spaces_of(program_)),
      prototype_(program_.state_words) {
  if (options_.horizon > 0) spaces_.horizon = std::min(spaces_.horizon, options_.horizon);
  spaces_.segment = std::min(options_.segment, spaces_.horizon);
  Setter setter(options_.constants);
  program_.construct(prototype_.data(), setter);
  constants_ = setter.all;
  for (const auto& [name, value] : options_.constants) {
    if (constants_.contains(name)) continue;
    std::vector<std::string> names;
    for (const auto& known : constants_) names.push_back(known.first);
    throw InputError("{} has no constant {:?}; it has {}", program_.name, name,
                     names.empty() ? "none" : fmt::to_string(fmt::join(names, ", ")));
  }
}

std::unique_ptr<rl::Episodes> Environment::open(Device device, int learners, int episodes) const {
  Program program = device.is_cuda() && for_gpu_ ? for_gpu_(device) : program_;
  if (device.is_cuda() && program.move_on_cuda == nullptr)
    throw InputError("{} was not compiled for a GPU; include it in a .cu file, or give --device cpu",
                     program.name);
  if (options_.is_checked) program.move = program.move_checked;
  return std::make_unique<Episodes>(program, spaces_, options_.observes_ends,
                                    Tensor::from_host(device, {program.state_words}, prototype_),
                                    Shape{learners, episodes, 1});
}

}  // namespace acerlab::worlds
