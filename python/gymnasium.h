// Lets C++ step Gymnasium environments through the classes of acerlab/_gymnasium.py. A World is one instance.
#pragma once

#include <memory>
#include <vector>

#include "python/callbacks.h"
#include "rl/host_environment.h"

namespace acerlab::python {

/// Owns the Python object that `make()` returns, and closes it on destruction, which any thread may do.
class OpenWorld {
 public:
  explicit OpenWorld(nb::handle make) : world_(with_gil([&] { return make().release(); })) {}
  OpenWorld(const OpenWorld&) = delete;
  OpenWorld& operator=(const OpenWorld&) = delete;
  ~OpenWorld() {
    with_gil_quietly("closing an environment", [&] { nb::steal(world_).attr("close")(); });
  }

  auto method(const char* name) const { return world_.attr(name); }

 private:
  nb::handle world_;  // owned
};

inline rl::Outcome outcome_of(double reward, bool terminated, bool truncated, bool success) {
  const rl::Status status = terminated  ? rl::Status::kTerminal
                            : truncated ? rl::Status::kTruncated
                                        : rl::Status::kRunning;
  return {static_cast<float>(reward), status, success};
}

class PythonWorld : public rl::World {
 public:
  explicit PythonWorld(nb::handle make) : world_(make) {}

  rl::StepResult reset(std::uint32_t seed) override {
    return with_gil([&] { return result(world_.method("reset")(seed)); });
  }
  rl::StepResult step(int action) override { return take({action, 0}); }
  rl::StepResult take(rl::Action action) override {
    return with_gil([&] { return result(world_.method("step")(action.summary, action.payload)); });
  }

 private:
  static rl::StepResult result(nb::handle seen) {
    const auto [observation, mask, reward, terminated, truncated, success] =
        nb::cast<std::tuple<Array<float>, std::vector<bool>, double, bool, bool, bool>>(seen);
    return {{observation.data(), observation.data() + observation.size()},
            mask,
            outcome_of(reward, terminated, truncated, success)};
  }

  OpenWorld world_;
};

class PythonVectorWorld : public rl::VectorWorld {
 public:
  explicit PythonVectorWorld(nb::handle make) : world_(make) {}

  std::vector<rl::StepResult> reset(std::uint32_t seed) override {
    return with_gil([&] { return results(world_.method("reset")(seed)); });
  }
  std::vector<rl::StepResult> step(std::span<const rl::Action> actions) override {
    std::vector<int> summaries;
    std::vector<std::uint64_t> payloads;
    for (const auto [summary, payload] : actions) {
      summaries.push_back(summary);
      payloads.push_back(payload);
    }
    return with_gil([&] { return results(world_.method("step")(summaries, payloads)); });
  }

 private:
  static std::vector<rl::StepResult> results(nb::handle seen) {
    using Flags = std::vector<bool>;
    const auto [observations, masks, rewards, terminated, truncated, success] =
        nb::cast<std::tuple<Array<float, 2>, std::vector<Flags>, std::vector<double>, Flags, Flags, Flags>>(
            seen);
    std::vector<rl::StepResult> all;
    for (std::size_t i = 0; i < observations.shape(0); ++i) {
      const float* const row = observations.data() + i * observations.shape(1);
      all.push_back({{row, row + observations.shape(1)},
                     masks.at(i),
                     outcome_of(rewards.at(i), terminated.at(i), truncated.at(i), success.at(i))});
    }
    return all;
  }

  OpenWorld world_;
};

/// Builds an environment from an `acerlab._gymnasium.Source`, which must outlive the result.
inline rl::HostEnvironment environment_of(nb::handle source) {
  using Names = std::vector<std::string>;
  const rl::Spaces spaces{.cells = nb::cast<Names>(source.attr("cells")),
                          .max_cells = nb::cast<int>(source.attr("max_cells")),
                          .summary_actions = nb::cast<Names>(source.attr("summary_actions")),
                          .payload_slots = nb::cast<Names>(source.attr("payload_slots")),
                          .horizon = nb::cast<int>(source.attr("horizon"))};
  const int width = nb::cast<int>(source.attr("width"));
  rl::HostEnvironment environment =
      width == 0 ? rl::HostEnvironment(spaces, [source] { return std::make_unique<PythonWorld>(source); })
                 : rl::HostEnvironment(
                       spaces, [source] { return std::make_unique<PythonVectorWorld>(source); }, width);
  environment.lows = nb::cast<std::vector<double>>(source.attr("lows"));
  environment.highs = nb::cast<std::vector<double>>(source.attr("highs"));
  environment.arguments = nb::cast<std::string>(source.attr("arguments"));
  return environment;
}

}  // namespace acerlab::python
