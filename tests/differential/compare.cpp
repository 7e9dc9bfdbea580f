// Runs one combination as a bare command and under retry, and prints both observations.

#include <cstdio>
#include <exception>
#include <print>
#include <span>

#include "differential/comparison.h"
#include "util/strings.h"

namespace retry::differential {
namespace {

int print_usage() {
  std::println("usage: compare [NAME=VALUE...]");
  for (const Dimension& dimension : get_dimensions()) {
    std::println("  {}={} (default: {})", dimension.name, join_strings(dimension.values, "|"),
                 dimension.values[dimension.get_index({})]);
  }
  return 0;
}

int run_comparison(const std::string& assignments) {
  const Comparison comparison(parse_combination(assignments));
  std::print("{}", comparison.format_report());
  return comparison.has_mismatch() ? 1 : 0;
}

}  // namespace
}  // namespace retry::differential

int main(int argc, char** argv) {
  using namespace retry::differential;
  try {
    const std::string arguments = retry::join_strings(std::span(argv + 1, argv + argc), " ");
    return arguments == "--help" ? print_usage() : run_comparison(arguments);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s; see compare --help\n", error.what());
    return 2;
  }
}
