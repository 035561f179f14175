#include "app/bench.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <fstream>

namespace acerlab::app {
namespace {

/// Formats a number with at least three significant digits and no rounding before the decimal point.
std::string figure(double value) {
  return value < 100 ? fmt::format("{:#.3g}", value)
                     : fmt::to_string(fmt::group_digits(static_cast<std::uint64_t>(std::llround(value))));
}

template <class Row>
std::size_t widest(const std::vector<Row>& rows, std::string Row::*text) {
  std::size_t width = 0;
  for (const Row& row : rows) width = std::max(width, (row.*text).size());
  return width;
}

double cpu_share(const Measurement& measured) { return std::min(measured.rate.cores / measured.cores, 1.0); }

Json figures_of(const Measurement& measured) {
  const bench::Rate& rate = measured.rate;
  Json json{{measured.unit + "_per_second", rate.median}};
  if (measured.turns > 0) json["turns_per_second"] = rate.median * measured.turns;
  json.update({{"spread", rate.spread()}, {"best", rate.best}, {"rounds", rate.rounds}});
  if (measured.cores > 0) json["cpu_share"] = cpu_share(measured);
  return json;
}

}  // namespace

Baseline read_baseline(const std::string& path) {
  std::ifstream file(path);
  std::error_code error;
  if (!file || std::filesystem::is_directory(path, error))
    throw InputError("cannot read the baseline {}; check the path", path);
  Baseline baseline;
  try {
    const auto json = parse_json(file, /*throws=*/true);
    for (const auto& row : json.at("cases"))
      baseline[row.at("name")] = row.at(row.at("unit").get<std::string>() + "_per_second");
  } catch (const nlohmann::json::exception&) {
    baseline.clear();
  }
  if (baseline.empty()) throw InputError("{} holds no rates; give what acerlab bench --json printed", path);
  return baseline;
}

Report report_rates(const std::vector<Measurement>& measurements, const Baseline& baseline) {
  const Measurement& first = measurements.front();
  const std::size_t width = widest(measurements, &Measurement::name);
  Report report{.json = figures_of(first)};
  const auto add_line = [&](const std::string& name, const std::string& rate, const std::string& spread,
                            const std::string& turns, const std::string& ratio) {
    report.text +=
        fmt::format("{:{}}{:>14}{:>9}{:>{}}{:>{}}\n", name, width, rate, spread, first.turns > 0 ? turns : "",
                    first.turns > 0 ? 14 : 0, baseline.empty() ? "" : ratio, baseline.empty() ? 0 : 13);
  };
  add_line("", first.unit + "/s", "spread", "turns/s", "vs baseline");
  Json& cases = report.json["cases"];
  for (const Measurement& measured : measurements) {
    const bench::Rate& rate = measured.rate;
    cases.emplace_back(figures_of(measured)).update({{"name", measured.name}, {"unit", measured.unit}});
    std::string ratio = "not in it";
    if (const auto before = baseline.find(measured.name); before != baseline.end()) {
      ratio = fmt::format("{:.2f} x", rate.median / before->second);
      cases.back()["baseline_ratio"] = rate.median / before->second;
    }
    add_line(measured.name, figure(rate.median),
             rate.rounds > 1 ? fmt::format("{:.1f}%", 100 * rate.spread()) : "-",
             figure(rate.median * measured.turns), ratio);
  }
  report.text +=
      "\nA rate is the median of its rounds, summed over the learners. The spread is between the "
      "quartiles.\n";
  if (first.cores > 0)
    report.text += bench::describe_cpu_share(cpu_share(std::ranges::min(measurements, {}, cpu_share)));
  return report;
}

Report report_ratios(const std::vector<bench::Ratio>& ratios) {
  const std::size_t width = widest(ratios, &bench::Ratio::text);
  Report report{fmt::format("{:{}}{:>10}{:>10}{:>22}\n", "", width, "from", "to", "ratio")};
  for (const bench::Ratio& ratio : ratios) {
    report.text += fmt::format("{:{}}{:>10}{:>10} {:13}{:6.2f} x\n", ratio.text, width, figure(ratio.first),
                               figure(ratio.second), ratio.unit, ratio.value());
    report.json.update({{ratio.name + "_ratio", ratio.value()},
                        {ratio.name + "_from", ratio.first},
                        {ratio.name + "_to", ratio.second}});
  }
  return report;
}

}  // namespace acerlab::app
