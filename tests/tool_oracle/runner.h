#pragma once

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "tool_oracle/command.h"
#include "tool_oracle/directory.h"
#include "tool_oracle/scenario.h"
#include "tool_oracle/server.h"

namespace retry::tool_oracle {

// Everything that the oracle observes in one run.
struct RunResult {
  int status = 0;  // 128 + N if signal N terminated the process.
  bool has_timed_out = false;
  std::string stdout_data;
  std::string stderr_data;
  Snapshot directory;        // The working directory after the run.
  Snapshot other_entries;    // $HOME and $TMPDIR, with the prefixes "../home/" and "../tmp/".
  Snapshot foreign_entries;  // The entries of the fixture that were created.
  std::vector<Exchange> exchanges;
};

// A temporary directory and a server for the runs of one scenario. All runs use the same paths and
// the same port, so their output is comparable.
class Sandbox {
 public:
  explicit Sandbox(const Scenario& scenario);
  Sandbox(const Sandbox&) = delete;
  Sandbox& operator=(const Sandbox&) = delete;
  ~Sandbox();

  Command get_command(RunMode mode) const;
  // Resets the directories to `fixture`, and runs the command in a new session under a watchdog.
  // The server applies `faults` instead of the scenario's; it is healthy if there are none.
  RunResult run_command(RunMode mode, std::span<const Fault> faults, const Fixture& fixture);

 private:
  void reset_directories(const Command& command) const;
  std::vector<std::string> create_environment(const Command& command) const;

  const Scenario& scenario_;
  std::filesystem::path root_;
  Server server_;
};

// Runs `argv` in an environment without config files, and returns its stdout and stderr.
std::string capture_output(const std::vector<std::string>& argv);

}  // namespace retry::tool_oracle
