#include "tests/rl/corridor.h"

#include <algorithm>

#include "engine/recording.h"

namespace acerlab::test {
namespace {

template <class T>
Tensor moved(const Tensor& tensor, Device to) {
  return tensor.device() == to ? tensor : Tensor::from_host(to, tensor.shape(), tensor.to_host<T>());
}

class Walks : public rl::Episodes {
 public:
  Walks(const CorridorRules& rules, Device device, const Shape& rows)
      : rules_(rules),
        device_(device),
        walkers_(Tensor::empty<Walk::Walker>(rules.on_host ? Device::cpu() : device, rows)) {}

  rl::TimeStep reset(const Tensor& seeds, const Tensor& first, rl::Purpose purpose) override {
    const Tensor own_seeds = moved<std::uint64_t>(seeds, walkers_.device());
    const Tensor own_first = moved<int>(first, walkers_.device());
    return run({.seeds = own_seeds.in<std::uint64_t>(), .first = own_first.in<int>(), .purpose = purpose});
  }

  rl::TimeStep step(const Tensor& actions) override {
    const Tensor own = moved<rl::Action>(actions, walkers_.device());
    return run({.actions = own.in<rl::Action>()});
  }

 private:
  rl::TimeStep run(Walk op) const {
    const Device home = walkers_.device();
    const Shape& rows = walkers_.shape();
    const Tensor cells = Tensor::empty<kernels::Cell>(home, rows.with(kCols, 2));
    const Tensor counts = Tensor::empty<int>(home, rows);
    const Tensor mask = Tensor::empty(home, rows.with(kCols, Walk::kActions));
    const Tensor outcomes = Tensor::empty<rl::Outcome>(home, rows);
    op.rules = rules_;
    op.walkers = walkers_.out<Walk::Walker>();
    op.cells = cells.out<kernels::Cell>();
    op.counts = counts.out<int>();
    op.mask = mask.out();
    op.outcomes = outcomes.out<rl::Outcome>();
    launch(home, op);
    return {{moved<kernels::Cell>(cells, device_), moved<int>(counts, device_), Walk::kProgressCell + 1},
            moved<float>(mask, device_),
            moved<rl::Outcome>(outcomes, device_)};
  }

  CorridorRules rules_;
  Device device_;
  Tensor walkers_;
};

}  // namespace

void Walk::on_cpu() const {
  for (int i = 0; i < walkers.learners * walkers.rows; ++i) run(i / walkers.rows, i % walkers.rows);
}

Corridor::Corridor(const CorridorRules& rules)
    : rules_(rules),
      spaces_{{"cue 0", "cue 1", "cue 2", "cue 3", "progress"},
              2,
              {"even", "odd", "answer"},
              {false, false, rules.slots > 0},
              {"low", "high"},
              std::ranges::max(rules.limits)} {
  spaces_.payload_slots.resize(rules.slots);
}

std::unique_ptr<rl::Episodes> Corridor::open(Device device, int learners, int episodes) const {
  return std::make_unique<Walks>(rules_, device, Shape{learners, episodes, 1});
}

}  // namespace acerlab::test
