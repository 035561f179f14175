#include "lab/tasks/noise.h"

#include <algorithm>
#include <cmath>

namespace acerlab::lab {
namespace {

class Noise : public rl::World {
 public:
  explicit Noise(std::shared_ptr<const rl::Spaces> spaces) : spaces_(std::move(spaces)) {}

  rl::StepResult reset(std::uint32_t seed) override {
    random_ = {seed, rl::Purpose::kBaseline, 0};
    return {observation()};
  }
  rl::StepResult step(int action) override {
    constexpr int kMeanTurns = 6;
    const rl::Status status = random_.below(kMeanTurns) == 0 ? rl::Status::kTerminal : rl::Status::kRunning;
    return {observation(), {}, {random_.uniform() - static_cast<float>(action % 2), status}};
  }

 private:
  /// Returns a random observation with a norm near 1, with the presence flag of each of rl::Nodes set.
  std::vector<float> observation() {
    const rl::Nodes& nodes = spaces_->nodes;
    std::vector<float> cells(spaces_->cells.size());
    const int count = spaces_->max_cells - nodes.count;
    for (int i = 0; i < count; ++i)
      cells[random_.below(static_cast<int>(cells.size()))] =
          2 * random_.uniform() / std::sqrt(static_cast<float>(count));
    for (int node = 1; node <= nodes.count; ++node) cells[cells.size() - node * nodes.cells.size()] = 1;
    return cells;
  }

  std::shared_ptr<const rl::Spaces> spaces_;
  kernels::Random random_{0, rl::Purpose::kBaseline, 0};
};

}  // namespace

rl::HostEnvironment noise_environment(rl::Spaces spaces) {
  spaces.shifts = spaces.scales = {};
  spaces.max_cells = std::max(spaces.max_cells, spaces.nodes.count);
  return {spaces,
          [shared = std::make_shared<const rl::Spaces>(spaces)] { return std::make_unique<Noise>(shared); }};
}

}  // namespace acerlab::lab
