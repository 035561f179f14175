// Formats the results of `acerlab bench`.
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
  int turns = 0;     ///< the time steps in one update's batch
  double cores = 1;  ///< the cores that the work would keep busy on an idle machine; 0 on a GPU
};

/// Median rates by name, read from the output of `bench --json`. Any other file raises InputError.
using Baseline = std::map<std::string, double>;
Baseline read_baseline(const std::string& path);

/// Prints one row per measurement, with its ratio to the baseline. The JSON's top level repeats the first.
Report report_rates(const std::vector<Measurement>& measurements, const Baseline& baseline);
Report report_ratios(const std::vector<bench::Ratio>& ratios);

}  // namespace acerlab::app
