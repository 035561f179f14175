// Renders a profile as a Chrome trace and as an SVG roofline plot.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "bench/profile.h"
#include "engine/json.h"

namespace acerlab::bench {
namespace {

constexpr int kWidth = 980, kHeight = 560;
constexpr double kLeft = 80, kRight = 660, kTop = 60, kBottom = 500;
constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8a6d00", "#5d3a9b"};

std::string escaped(std::string_view text) {
  std::string xml;
  for (const char letter : text)
    xml += letter == '&' ? "&amp;" : letter == '<' ? "&lt;" : std::string(1, letter);
  return xml;
}

std::string rounded(double value) {
  return value < 100 ? fmt::format("{:.3g}", value) : fmt::format("{:.0f}", value);
}

/// A logarithmic axis that spans whole powers of ten, mapped to the page coordinates `from` to `to`.
struct LogAxis {
  LogAxis(double least, double most, double from, double to)
      : low(static_cast<int>(std::floor(std::log10(least)))),
        high(static_cast<int>(std::ceil(std::log10(most)))),
        from(from),
        to(to) {}

  double operator()(double value) const {
    return std::lerp(from, to, (std::log10(value) - low) / (high - low));
  }

  int low, high;
  double from, to;
};

struct Svg {
  void line(double x1, double y1, double x2, double y2, const char* colour, double width = 1) {
    body +=
        fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}"/>)"
                    "\n",
                    x1, y1, x2, y2, colour, width);
  }
  void text(double x, double y, std::string_view words, const char* anchor = "start", double degrees = 0,
            const char* colour = "#222") {
    body += fmt::format(
        R"svg(<text transform="translate({:.1f} {:.1f}) rotate({:.1f})" text-anchor="{}" fill="{}">{}</text>)svg"
        "\n",
        x, y, degrees, anchor, colour, escaped(words));
  }
  void dot(double x, double y, std::size_t index) {
    body += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="9" fill="{}" stroke="white"/>)"
                        "\n",
                        x, y, kColours[index % kColours.size()]);
    text(x, y + 4, std::to_string(index + 1), "middle", 0, "white");
  }

  std::string body;
};

double intensity(const Profile::Row& row) { return row.work.flops / row.work.bytes; }
double gigaflops(const Profile::Row& row) { return row.work.flops / row.seconds / 1e9; }

/// Returns the rows to plot: those that have no children and do arithmetic, slowest first.
std::vector<Profile::Row> dots_of(const Profile& profile) {
  constexpr std::size_t kMost = 20;
  std::vector<Profile::Row> dots;
  for (auto row = profile.rows.begin(); row != profile.rows.end(); ++row) {
    const bool finest = row + 1 == profile.rows.end() || row[1].depth <= row->depth;
    if (finest && row->work.flops > 0 && row->seconds > 0) dots.push_back(*row);
  }
  std::ranges::sort(dots, std::greater(), &Profile::Row::seconds);
  dots.resize(std::min(dots.size(), kMost));
  return dots;
}

void draw_grid(Svg& svg, const LogAxis& x, const LogAxis& y) {
  for (int power = x.low; power <= x.high; ++power) {
    const double value = std::pow(10, power);
    svg.line(x(value), kTop, x(value), kBottom, "#ddd");
    svg.text(x(value), kBottom + 18, fmt::format("{:g}", value), "middle");
  }
  for (int power = y.low; power <= y.high; ++power) {
    const double value = std::pow(10, power);
    svg.line(kLeft, y(value), kRight, y(value), "#ddd");
    svg.text(kLeft - 8, y(value) + 4, fmt::format("{:g}", value), "end");
  }
  svg.text((kLeft + kRight) / 2, kBottom + 42, "FLOPs a byte", "middle");
  svg.text(kLeft - 58, (kTop + kBottom) / 2, "GFLOP/s", "middle", -90);
}

void draw_roofs(Svg& svg, const LogAxis& x, const LogAxis& y, const Roofline& roofline) {
  const double peak = roofline.flops_per_second / 1e9;
  svg.text(kRight - 4, y(peak) - 7, fmt::format("FMA {} GFLOP/s", rounded(peak)), "end");
  for (const Roofline::Level& level : roofline.levels) {
    const double rate = level.bytes_per_second / 1e9;
    const double first = std::max(std::pow(10, x.low), std::pow(10, y.low) / rate);
    const double ridge = peak / rate;
    svg.line(x(first), y(first * rate), x(ridge), y(peak), "#555", 1.5);
    svg.line(x(ridge), y(peak), kRight, y(peak), "#555", 1.5);
    const double degrees =
        std::atan2(y(peak) - y(first * rate), x(ridge) - x(first)) * 180 / std::numbers::pi;
    // The first two bandwidth lines are often close, so their labels go on opposite sides.
    const double offset = &level == roofline.levels.data() ? -5 : 15;
    svg.text(x(first * 1.1), y(first * 1.1 * rate) + offset,
             fmt::format("{} {} GB/s", level.name, rounded(rate)), "start", degrees);
  }
}

}  // namespace

std::string chrome_trace(const Profile& profile, const std::string& title) {
  using Json = nlohmann::json;
  // Trace viewers round to nanoseconds, and drop a span that rounding pushes past its parent's end.
  const auto nanoseconds = [](double seconds) { return std::round(seconds * 1e9); };
  Json events{{{"ph", "M"}, {"name", "process_name"}, {"pid", 1}, {"args", {{"name", title}}}}};
  for (const Span& span : profile.spans) {
    Json event{{"ph", "X"},
               {"name", span.name},
               {"pid", 1},
               {"tid", 1},
               {"ts", nanoseconds(span.begin) / 1e3},
               {"dur", (nanoseconds(span.end) - nanoseconds(span.begin)) / 1e3}};
    for (const kernels::KernelUse& use : span.kernels)
      event["args"]["kernels"].push_back({{"blocks", use.blocks}, {"threads", use.threads}});
    events.push_back(std::move(event));
  }
  return json_text(Json{{"traceEvents", events}, {"displayTimeUnit", "ns"}});
}

std::string roofline_picture(const Profile& profile, const Roofline& roofline, const std::string& title) {
  const std::vector<Profile::Row> dots = dots_of(profile);
  const double peak = roofline.flops_per_second / 1e9;
  std::vector<double> intensities;
  std::vector<double> rates{peak / 100, peak * 1.5};
  for (const Roofline::Level& level : roofline.levels) {
    const double ridge = roofline.flops_per_second / level.bytes_per_second;
    intensities.insert(intensities.end(), {ridge / 5, ridge * 2});
  }
  for (const Profile::Row& row : dots) {
    intensities.push_back(intensity(row));
    rates.push_back(gigaflops(row));
  }
  const LogAxis x(std::ranges::min(intensities), std::ranges::max(intensities), kLeft, kRight);
  const LogAxis y(std::ranges::min(rates), std::ranges::max(rates), kBottom, kTop);

  Svg svg;
  svg.text(kLeft, kTop - 26, title);
  draw_grid(svg, x, y);
  draw_roofs(svg, x, y, roofline);
  constexpr double kLineHeight = 21, kShareColumn = kWidth - 76, kRoofColumn = kWidth - 20;
  svg.text(kShareColumn, kTop, "of step", "end");
  svg.text(kRoofColumn, kTop, "of roof", "end");
  // The slowest rows are drawn last, so that their dots lie on top.
  for (std::size_t i = dots.size(); i-- > 0;) {
    const Profile::Row& row = dots[i];
    const double line = kTop + kLineHeight * static_cast<double>(i + 1);
    const std::size_t phase = row.path.find('/') + 1;
    svg.dot(x(intensity(row)), y(gigaflops(row)), i);
    svg.dot(kRight + 26, line - 4, i);
    svg.text(kRight + 42, line,
             fmt::format("{}: {}", row.path.substr(phase, row.path.find('/', phase) - phase), row.name));
    svg.text(kShareColumn, line, fmt::format("{:.0f}%", 100 * row.seconds / profile.rows[0].seconds), "end");
    svg.text(kRoofColumn, line, fmt::format("{:.0f}%", 100 * row.roofline_fraction()), "end");
  }
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" font-family="sans-serif" font-size="12">)"
      "\n"
      R"(<rect width="{0}" height="{1}" fill="white"/>)"
      "\n{2}</svg>\n",
      kWidth, kHeight, svg.body);
}

}  // namespace acerlab::bench
