#include <cstdio>
#include <cstdlib>
#include <print>

#include "support/testing.h"
#include "tool_oracle/comparison.h"
#include "tool_oracle/options.h"
#include "tool_oracle/summary.h"

namespace retry::tool_oracle {
namespace {

constexpr std::size_t kShardCount = 4;
constexpr std::size_t kMaxReportCount = 5;
constexpr double kMaxGiveUpRate = 0.03;  // 2%, plus the sampling error of one shard
// In a smaller sample, the sampling error of a shard's give-up rate is too large for an assertion.
constexpr std::size_t kMinLongRunCaseCount = 4000;

std::size_t get_numeric_variable(const char* name, std::size_t default_value) {
  const char* value = std::getenv(name);
  return value != nullptr ? std::stoul(value) : default_value;
}

void check_shard(std::size_t shard_index) {
  const std::size_t seed = get_numeric_variable("RETRY_TOOL_ORACLE_SEED", 1);
  const std::size_t case_count = get_numeric_variable("RETRY_TOOL_ORACLE_CASES", 400);
  Summary summary;
  for (std::size_t index = shard_index; index < case_count; index += kShardCount) {
    const Comparison comparison(generate_scenario(seed, index));
    summary.add_comparison(comparison);
    if (!comparison.get_violations().empty() && summary.failure_count <= kMaxReportCount) {
      // Print directly, because Catch2 would wrap the shell command in the report.
      std::println("{}", comparison.format_report());
      std::fflush(stdout);
    }
  }
  std::print("{}", summary.format_report());
  CHECK(summary.failure_count == 0);
  // Guards against a vacuous sample, in which the tools reject their options.
  if (summary.case_count >= 50) CHECK(summary.bare_success_count > summary.case_count * 3 / 4);
  if (case_count >= kMinLongRunCaseCount) CHECK(summary.get_give_up_rate() < kMaxGiveUpRate);
}

TEST_CASE("option --auto: matches the bare tool, shard 1", "[slow]") { check_shard(0); }
TEST_CASE("option --auto: matches the bare tool, shard 2", "[slow]") { check_shard(1); }
TEST_CASE("option --auto: matches the bare tool, shard 3", "[slow]") { check_shard(2); }
TEST_CASE("option --auto: matches the bare tool, shard 4", "[slow]") { check_shard(3); }

TEST_CASE("get_option_pool: finds the allowed options in each tool's help text") {
  for (const Tool& tool : get_tools()) {
    CAPTURE(tool.path);
    const OptionPool& pool = get_option_pool(tool);
    const bool is_busybox = tool.kind == ToolKind::busybox;
    CHECK(pool.file_options.size() >= (is_busybox ? 4 : 18));
    CHECK(pool.other_options.size() >= (is_busybox ? 1 : 40));
    CHECK_FALSE(pool.combinations.empty());
  }
}

// Guards against a vacuous comparison: two runs that both did nothing would be equal.
TEST_CASE("Sandbox: records the download and the fault that the scenario selects") {
  for (const Tool& tool : get_tools()) {
    CAPTURE(tool.path);
    Scenario scenario;
    scenario.tool = &tool;
    scenario.program_name = tool.kind == ToolKind::curl ? "curl" : "wget";
    if (tool.kind == ToolKind::curl) scenario.options = {{"remote-name", std::nullopt}};
    scenario.requested_resources = {0};
    scenario.script.faults = {Fault::truncated};
    const std::string& body = get_body(scenario.script, 0, Version::current);
    Sandbox sandbox(scenario);

    const RunResult healthy = sandbox.run_command(RunMode::reference, {}, {});
    CHECK(healthy.status == 0);
    CHECK((healthy.directory.at("a.bin").content == body));
    const RunResult faulty = sandbox.run_command(RunMode::reference, scenario.script.faults, {});
    CHECK((faulty.directory.at("a.bin").content == body.substr(0, body.size() * 2 / 5)));
  }
}

}  // namespace
}  // namespace retry::tool_oracle
