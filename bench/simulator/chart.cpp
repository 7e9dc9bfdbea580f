#include "simulator/chart.h"

#include <algorithm>
#include <cassert>
#include <cmath>
#include <format>

#include "util/format.h"

namespace retry::sim {
namespace {

constexpr std::size_t kBinCount = 80;
constexpr double kLeftMargin = 64;
constexpr double kPlotWidth = 640;
constexpr double kPlotHeight = 80;
constexpr double kPanelHeight = 116;
constexpr double kHeaderHeight = 60;

// Rounds `value` up to an axis limit whose quarters have at most two significant digits.
double round_up_axis_limit(double value) {
  const double magnitude = std::pow(10, std::floor(std::log10(std::max(value, 1.0))));
  for (const double mantissa : {1.0, 1.2, 1.6, 2.0, 2.4, 3.2, 4.0, 6.0, 8.0}) {
    if (mantissa * magnitude >= value) return mantissa * magnitude;
  }
  return 10 * magnitude;
}

// Returns an SVG <text> element at (`x`, `y`), with `text` escaped for XML.
std::string render_text(double x, double y, std::string_view text,
                        std::string_view attributes = "") {
  std::string escaped;
  for (const char character : text) {
    if (character == '<') {
      escaped += "&lt;";
    } else if (character == '&') {
      escaped += "&amp;";
    } else {
      escaped += character;
    }
  }
  return std::format("<text x='{:g}' y='{:g}' {}>{}</text>\n", x, y, attributes, escaped);
}

// Returns the calls per second in each of kBinCount equal intervals of `time_range`.
std::vector<double> compute_call_rates(const Series& series, Millis time_range) {
  assert(time_range > Millis{});
  std::vector<double> rates(kBinCount);
  for (const Millis call_time : series.call_times) {
    const auto bin_index = static_cast<std::size_t>(call_time / time_range * kBinCount);
    rates[std::min(kBinCount - 1, bin_index)] += 1000 * kBinCount / time_range.count();
  }
  return rates;
}

// Returns the SVG elements that plot `series` at the y coordinate `top`. `time_range` and
// `max_rate` are the axis limits, and `shaded_fraction` is the shaded part of the width.
std::string render_panel(const Series& series, double top, Millis time_range, double max_rate,
                         double shaded_fraction) {
  const double bottom = top + kPlotHeight;
  std::string svg = render_text(
      kLeftMargin, top - 6, std::format("{} ({} calls)", series.label, series.call_times.size()));
  svg += std::format("<rect x='{}' y='{}' width='{:g}' height='{}' fill='#fbe9e7'/>\n", kLeftMargin,
                     top, kPlotWidth * shaded_fraction, kPlotHeight);
  svg += std::format("<path d='M{0} {1}h{3}M{0} {2}h{3}' stroke='#ccc'/>\n", kLeftMargin, top,
                     bottom, kPlotWidth);
  svg += std::format("<path fill='#1f6fb2' d='M{} {}", kLeftMargin, bottom);
  for (const double rate : compute_call_rates(series, time_range)) {
    svg +=
        std::format("V{:.1f}h{:g}", bottom - kPlotHeight * rate / max_rate, kPlotWidth / kBinCount);
  }
  return svg + std::format("V{}z'/>\n", bottom) +
         render_text(kLeftMargin - 6, top + 4, std::format("{:g}/s", max_rate),
                     "text-anchor='end'") +
         render_text(kLeftMargin - 6, bottom + 4, "0", "text-anchor='end'");
}

}  // namespace

std::string render_load_chart(const std::string& title, const std::vector<Series>& series,
                              std::optional<Millis> shaded_duration) {
  Millis time_range{1};
  for (const Series& panel_series : series) {
    if (panel_series.call_times.empty()) continue;
    time_range = std::max(time_range, panel_series.call_times.back());
  }
  time_range = Millis{round_up_axis_limit(time_range.count())};
  double max_rate = 0;
  for (const Series& panel_series : series) {
    const double peak_rate = std::ranges::max(compute_call_rates(panel_series, time_range));
    max_rate = std::max(max_rate, round_up_axis_limit(peak_rate));
  }

  const double height = kHeaderHeight + kPanelHeight * static_cast<double>(series.size());
  std::string svg = std::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='740' height='{}' font-family='sans-serif' "
      "font-size='12' fill='#222'>\n"
      "<rect width='100%' height='100%' fill='white'/>\n",
      height);
  svg += render_text(kLeftMargin, 24, title, "font-size='15' font-weight='bold'");
  double top = kHeaderHeight;
  for (const Series& panel_series : series) {
    svg += render_panel(panel_series, top, time_range, max_rate,
                        std::min(1.0, shaded_duration.value_or(Millis{}) / time_range));
    top += kPanelHeight;
  }
  for (const double fraction : {0.0, 0.25, 0.5, 0.75, 1.0}) {
    svg += render_text(kLeftMargin + kPlotWidth * fraction, height - 18,
                       format_duration(time_range * fraction), "text-anchor='middle'");
  }
  return svg + "</svg>\n";
}

}  // namespace retry::sim
