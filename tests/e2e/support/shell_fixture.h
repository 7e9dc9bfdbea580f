#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "e2e/support/job.h"
#include "support/testing.h"

namespace retry::test {

// Runs bash scripts in a temporary directory with a minimal environment. The built retry and
// fake_command come first on PATH.
class ShellFixture {
 public:
  ShellFixture();
  ShellFixture(const ShellFixture&) = delete;
  ShellFixture& operator=(const ShellFixture&) = delete;
  ~ShellFixture();

  void set_env(const std::string& name, const std::string& value);

  std::unique_ptr<Job> start_script(const std::string& script,
                                    StdioMode stdio_mode = StdioMode::pipes) const;
  ProcessResult run_script(const std::string& script) const;
  // Runs `script` and returns its stdout. Fails the test if the exit status is not 0.
  std::string get_stdout(const std::string& script) const;
  // Like get_stdout, but parses the output as JSON.
  nlohmann::json get_json(const std::string& script) const {
    return nlohmann::json::parse(get_stdout(script));
  }

  std::string get_path(const std::string& name) const { return directory_ + "/" + name; }
  // Returns the contents of the file `name`, or "(missing)" if it cannot be read.
  std::string read(const std::string& name) const;
  // Creates or overwrites the file `name`. A new file is executable.
  void write(const std::string& name, std::string_view text) const;

  // Waits until the retry in `job`'s session has started its signal-witness process, which it needs
  // to detect signals that are sent to the process group.
  void wait_for_signal_detector(const Job& job) const;

  // Returns true if the process whose PID is in `pid_file` exists and is not a zombie.
  bool is_alive(const std::string& pid_file) const;

  // Skips the test if user namespaces are unavailable.
  void require_namespaces() const;

 private:
  std::string directory_;
  std::vector<std::string> environment_;
};

// Returns the contents of `name`, a path relative to the source directory.
std::string read_source_file(const std::string& name);

// True if the built retry is statically linked and needs no other file. A sanitized build also
// needs /proc.
inline constexpr bool kIsStaticBuild = RETRY_STATIC_BUILD != 0;

// The count is lower for sanitized or emulated processes, which would starve the store of CPU for
// longer than the store timeout.
inline constexpr int kConcurrentRunCount = kIsStaticBuild && !kIsEmulated ? 200 : 20;

// Skips the test unless retry is statically linked. For tests tagged [static], which ctest
// registers only if the build requests a static link.
inline void require_static_build() {
  skip_unless(kIsStaticBuild, "the libraries' static archives");
}

}  // namespace retry::test
