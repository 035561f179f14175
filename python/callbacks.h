// Lets C++ call Python objects from any thread while the GIL is released.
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

/// Returns one tuple per seed: (seed, success, reward, turns).
inline auto rows_of(const lab::Scores& scores) {
  std::vector<std::tuple<std::uint64_t, double, double, double>> rows;
  for (const auto& [seed, score] : scores) rows.push_back(std::tuple_cat(std::tuple(seed), tuple_of(score)));
  return rows;
}

/// Returns each episode's score as an array of [policies, episodes, 3].
inline nb::object array_of(const std::vector<std::vector<lab::Score>>& episodes) {
  std::vector<double> all;
  for (const std::vector<lab::Score>& own : episodes) {
    for (const auto [success, reward, turns] : own) all.insert(all.end(), {success, reward, turns});
  }
  return nb::ndarray<nb::numpy, double>(all.data(), {episodes.size(), episodes.front().size(), 3})
      .cast(nb::rv_policy::copy);
}

/// Packs one periodic test of all seeds as the tuple that `Snapshot._of` in acerlab/_run.py unpacks.
inline auto tuple_of(const lab::SeedSnapshots& by_seed) {
  std::vector<std::vector<std::pair<std::string, double>>> diagnostics;
  for (const auto& [seed, snapshot] : by_seed) {
    const rl::Diagnostics means = snapshot.diagnostics.value_or(rl::kNoDiagnostics);
    auto& named = diagnostics.emplace_back();
    for (const double mean : means) named.emplace_back(rl::kDiagnosticNames.at(named.size()), mean);
    named.insert(named.end(), means.reports.begin(), means.reports.end());
  }
  return std::tuple(by_seed.begin()->second.played, lab::mean_episodes(by_seed), lab::mean_steps(by_seed),
                    rows_of(lab::scores_in(by_seed)), diagnostics);
}

template <class Call>
auto with_gil(Call call) {
  const nb::gil_scoped_acquire gil;
  if (!gil) throw std::runtime_error("Python is shutting down");
  return call();
}

/// Calls Python where nothing may throw, as in a destructor. An exception is reported as unraisable.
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

/// Runs `work` on another thread while polling for signals. If a handler raises an exception, as Ctrl-C does,
/// `work` is told to stop through its callbacks, and then the exception propagates.
auto interruptibly(const auto& work) {
  constexpr std::chrono::milliseconds kPollInterval(20);
  std::atomic<bool> stop = false;
  const lab::Callbacks callbacks{.should_stop = [&stop] { return stop.load(); }};
  std::future result = std::async(std::launch::async, [&] { return work(callbacks); });
  const auto has_ended = [&] {
    const nb::gil_scoped_release released;
    return result.wait_for(kPollInterval) == std::future_status::ready;
  };
  while (!has_ended()) stop = stop || PyErr_CheckSignals() != 0;
  if (stop) throw nb::python_error();
  return result.get();
}

/// Returns callbacks that forward to an `acerlab._monitor.Monitor`, which must outlive them.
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
          .on_details = on_details,
          .on_variant =
              [monitor](const std::string& variant, const lab::SeedSnapshots& by_seed) {
                with_gil([&] { monitor.attr("on_snapshot")(tuple_of(by_seed), variant); });
              }};
}

}  // namespace acerlab::python
