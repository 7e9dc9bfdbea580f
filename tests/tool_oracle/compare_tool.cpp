// Runs generated scenarios as bare commands and under retry, and prints the results.

#include <cstdio>
#include <exception>
#include <print>
#include <string>

#include "tool_oracle/comparison.h"
#include "tool_oracle/summary.h"

namespace retry::tool_oracle {
namespace {

constexpr const char* kUsage =
    "usage: compare_tool SEED INDEX       print both results of one case\n"
    "       compare_tool SEED FIRST LAST  print the cases that fail or give up, and a summary\n";

int compare_cases(std::uint64_t seed, std::size_t first_index, std::size_t last_index) {
  const bool is_single_case = first_index == last_index;
  Summary summary;
  for (std::size_t index = first_index; index <= last_index; ++index) {
    const Comparison comparison(generate_scenario(seed, index));
    summary.add_comparison(comparison);
    if (is_single_case || !comparison.get_violations().empty() || comparison.has_given_up()) {
      std::println("{}", comparison.format_report());
      std::fflush(stdout);
    }
  }
  if (!is_single_case) std::print("{}", summary.format_report());
  return summary.failure_count > 0 ? 1 : 0;
}

}  // namespace
}  // namespace retry::tool_oracle

int main(int argc, char** argv) {
  using namespace retry::tool_oracle;
  if (argc != 3 && argc != 4) {
    std::fputs(kUsage, stderr);
    return 2;
  }
  try {
    return compare_cases(std::stoull(argv[1]), std::stoul(argv[2]), std::stoul(argv[argc - 1]));
  } catch (const std::exception& error) {
    std::fprintf(stderr, "compare_tool: %s\n", error.what());
    return 2;
  }
}
