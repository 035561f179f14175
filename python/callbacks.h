// Python objects that C++ calls while the GIL is released, from any thread.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <chrono>
#include <future>
#include <stdexcept>

#include "lab/runs/callbacks.h"

namespace acerlab::python {

namespace nb = nanobind;

template <class T, int kAxes = 1>
using Array = nb::ndarray<const T, nb::ndim<kAxes>, nb::c_contig, nb::device::cpu>;

inline auto tuple_of(const lab::Score& score) { return std::tuple(score.success, score.reward, score.turns); }

/// The seed, and then its score.
inline auto rows_of(const lab::Scores& scores) {
  std::vector<std::tuple<std::uint64_t, double, double, double>> rows;
  for (const auto& [seed, score] : scores) rows.push_back(std::tuple_cat(std::tuple(seed), tuple_of(score)));
  return rows;
}

/// The arguments of `Snapshot._of`.
inline auto tuple_of(const lab::SeedSnapshots& by_seed) {
  std::vector<rl::Diagnostics> diagnostics;
  for (const auto& [seed, snapshot] : by_seed)
    diagnostics.push_back(snapshot.diagnostics.value_or(rl::kNoDiagnostics));
  return std::tuple(by_seed.begin()->second.played, lab::mean_episodes(by_seed), lab::mean_steps(by_seed),
                    rows_of(lab::scores_in(by_seed)), diagnostics);
}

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

/// Runs `work` on another thread. If a signal's handler raises an exception meanwhile, as that of Ctrl-C
/// does, the callbacks that it was given tell it to stop, and then the exception goes on.
auto interruptibly(const auto& work) {
  constexpr std::chrono::milliseconds kPatience(20);
  std::atomic<bool> stop = false;
  const lab::Callbacks callbacks{.should_stop = [&stop] { return stop.load(); }};
  std::future result = std::async(std::launch::async, [&] { return work(callbacks); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release released;
    return result.wait_for(kPatience) == std::future_status::ready;
  };
  while (!has_ended()) stop = stop || PyErr_CheckSignals() != 0;
  if (stop) throw nb::python_error();
  return result.get();
}

/// They pass each call on to an `acerlab._monitor.Monitor`, which must outlive them.
inline lab::Callbacks callbacks_of(nb::handle monitor) {
  const auto log = [monitor](const std::string& text) {
    with_gil_quietly("showing progress", [&] { monitor.attr("log")(nb::bytes(text.data(), text.size())); });
  };
  const auto on_details = [monitor](const lab::SeedSnapshots& by_seed) {
    with_gil([&] { monitor.attr("on_snapshot")(tuple_of(by_seed)); });
  };
  return {.log = log,
          .terminal = nb::cast<bool>(monitor.attr("terminal")),
          .should_stop =
              [monitor] { return with_gil([&] { return nb::cast<bool>(monitor.attr("should_stop")()); }); },
          .waits_for_snapshots = nb::cast<bool>(monitor.attr("waits_for_snapshots")),
          .on_details = on_details};
}

}  // namespace acerlab::python
