// What `acerlab bench` prints.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "app/command.h"
#include "bench/setup.h"

namespace acerlab::app {

struct Measurement {
  std::string name;
  std::string unit;  ///< "updates" or "dialogues"
  bench::Rate rate;
  int turns = 0;     ///< in an update
  double cores = 1;  ///< that the work keeps busy when nothing else wants them; 0 on a GPU
};

/// The median rates of an earlier `bench --json`, by name. Any other file is an InputError.
using Baseline = std::map<std::string, double>;
Baseline read_baseline(const std::string& path);

/// A row each, with its ratio to the baseline if there is one. The JSON starts with the first row's figures.
Report report_rates(const std::vector<Measurement>& measurements, const Baseline& baseline);
Report report_ratios(const std::vector<bench::Ratio>& ratios);

}  // namespace acerlab::app
