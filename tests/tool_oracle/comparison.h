#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "tool_oracle/runner.h"
#include "tool_oracle/scenario.h"

namespace retry::tool_oracle {

// A property that the run under retry does not have.
struct Violation {
  std::string_view property;
  std::string subject;  // The stream or path that violates it; may be empty.
};

// Runs a scenario as a bare command and under retry, and checks the properties.
class Comparison {
 public:
  explicit Comparison(Scenario scenario);

  const Scenario& get_scenario() const { return scenario_; }
  const RunResult& get_reference() const { return reference_; }
  const RunResult& get_actual() const { return actual_; }
  const std::vector<Violation>& get_violations() const { return violations_; }
  // Returns the descriptions of the intended differences without which the scenario would fail.
  const std::set<std::string_view>& get_applied_differences() const { return applied_differences_; }
  // Returns true if retry stopped because it does not understand the invocation.
  bool has_given_up() const;

  // Returns the command that repeats the scenario, and both results side by side.
  std::string format_report() const;

 private:
  // Returns the results of a bare command against the faulty server: result N skips the first N
  // faults, as a later attempt does. Runs the commands on first use.
  const std::vector<RunResult>& get_faulty_results(RunMode mode);
  // Returns true if the unmodified command, against the faulty server, has the same result as
  // retry.
  bool matches_unmodified_command();

  void check_properties();
  void check_successful_result();
  void check_required_success();
  void check_foreign_entries();
  void check_finished_downloads();
  void check_leaks();

  Scenario scenario_;
  Sandbox sandbox_;
  Fixture fixture_;
  RunResult reference_;
  RunResult actual_;
  std::map<RunMode, std::vector<RunResult>> faulty_results_;
  std::vector<Violation> violations_;
  std::set<std::string_view> applied_differences_;
};

}  // namespace retry::tool_oracle
