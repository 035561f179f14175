// A simulator whose tuned kernel goes wrong.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernels/rollout.h"
#include "sim/domains/restaurants.h"
#include "sim/simulator.h"

namespace acerlab::test {

/// Right turn by turn, and in one launch spoiled by a function.
class FaultyRollouts : public sim::Simulator {
 public:
  using Spoil = std::function<void(kernels::Rollout&)>;
  explicit FaultyRollouts(Spoil spoil) : Simulator(sim::restaurants(), {}), spoil_(std::move(spoil)) {}

  std::unique_ptr<rl::Episodes> open(Device device, int learners, int episodes) const override {
    return std::make_unique<Spoiled>(Simulator::open(device, learners, episodes), spoil_);
  }

 private:
  struct Spoiled : rl::Episodes {
    Spoiled(std::unique_ptr<rl::Episodes> right, Spoil spoil)
        : right(std::move(right)), spoil(std::move(spoil)) {}
    rl::TimeStep reset(const Tensor& seeds, const Tensor& first, rl::Purpose purpose) override {
      return right->reset(seeds, first, purpose);
    }
    rl::TimeStep step(const Tensor& actions) override { return right->step(actions); }
    std::optional<rl::RolloutShape> rollout_shape() const override { return right->rollout_shape(); }
    void roll_out(const kernels::Rollout& agent) override {
      kernels::Rollout spoiled = agent;
      spoil(spoiled);
      right->roll_out(spoiled);
    }

    std::unique_ptr<rl::Episodes> right;
    Spoil spoil;
  };

  Spoil spoil_;
};

}  // namespace acerlab::test
