// Python objects that C++ calls while the GIL is released, from any thread.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "app/progress.h"
#include "rl/host_environment.h"

namespace acerlab::python {

namespace nb = nanobind;

template <class T, int kAxes = 1>
using Array = nb::ndarray<const T, nb::ndim<kAxes>, nb::c_contig, nb::device::cpu>;

template <class Call>
auto with_gil(Call call) {
  const nb::gil_scoped_acquire gil;
  if (!gil) throw std::runtime_error("Python is shutting down");
  return call();
}

/// For a destructor, or what else cannot fail. Python reports the error and goes on.
template <class Call>
void with_gil_quietly(const char* context, Call call) noexcept {
  const nb::gil_scoped_acquire gil;
  if (!gil) return;
  try {
    call();
  } catch (nb::python_error& error) {
    error.discard_as_unraisable(context);
  }
}

/// Passes each call on to an `acerlab._audience.Audience`, which must outlive it.
class PythonAudience : public app::Audience {
 public:
  explicit PythonAudience(nb::handle audience)
      : audience_(audience),
        terminal_(nb::cast<bool>(audience.attr("terminal"))),
        judges_(nb::cast<bool>(audience.attr("judges"))) {}

  void say(const std::string& text) noexcept override {
    with_gil_quietly("showing progress", [&] { audience_.attr("say")(nb::bytes(text.data(), text.size())); });
  }
  bool is_terminal() const override { return terminal_; }
  void snapshot(int dialogues, const app::Scores& scores) override {
    std::vector<std::tuple<std::uint64_t, double, double, double>> rows;
    for (const auto& [seed, score] : scores)
      rows.emplace_back(seed, score.success, score.reward, score.turns);
    with_gil([&] { audience_.attr("snapshot")(dialogues, rows); });
  }
  bool wants_stop() override {
    return with_gil([&] { return nb::cast<bool>(audience_.attr("wants_stop")()); });
  }
  bool judges_snapshots() const override { return judges_; }

 private:
  nb::handle audience_;
  bool terminal_, judges_;
};

/// The same for the `acerlab._worlds.World` that `make` gives.
class PythonWorld : public rl::World {
 public:
  explicit PythonWorld(nb::handle make) : world_(with_gil([&] { return make().release(); })) {}
  PythonWorld(const PythonWorld&) = delete;
  PythonWorld& operator=(const PythonWorld&) = delete;
  ~PythonWorld() override {
    with_gil_quietly("closing an environment", [&] { nb::steal(world_).attr("close")(); });
  }

  Sight reset(std::uint32_t seed) override {
    return with_gil([&] { return sight(world_.attr("reset")(seed)); });
  }
  Sight step(int action) override {
    return with_gil([&] { return sight(world_.attr("step")(action)); });
  }

 private:
  static Sight sight(nb::handle seen) {
    const auto [observation, mask, reward, terminated, truncated, success] =
        nb::cast<std::tuple<Array<float>, Array<bool>, double, bool, bool, bool>>(seen);
    const rl::Status status = terminated  ? rl::Status::kTerminal
                              : truncated ? rl::Status::kTruncated
                                          : rl::Status::kRunning;
    return {{observation.data(), observation.data() + observation.size()},
            std::vector<bool>(mask.data(), mask.data() + mask.size()),
            {static_cast<float>(reward), status, success}};
  }

  nb::handle world_;  // owned
};

}  // namespace acerlab::python
