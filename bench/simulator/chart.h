#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/duration.h"

namespace retry::sim {

// The data of one chart panel.
struct Series {
  std::string label;
  std::vector<Millis> call_times;  // In ascending order.
};

// Returns an SVG document that plots calls per second over time, with one panel for each element of
// `series` and the same axes in all panels. If `shaded_duration` is set, the time range from 0 to
// that value is shaded.
std::string render_load_chart(const std::string& title, const std::vector<Series>& series,
                              std::optional<Millis> shaded_duration);

}  // namespace retry::sim
