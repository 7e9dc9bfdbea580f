#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "os/poller.h"

namespace retry::test {

// True in a cross build, whose tests run in an emulator.
inline constexpr bool kIsEmulated = RETRY_CROSS_BUILD != 0;

// The exit status and the captured stdout and stderr of a script.
struct ProcessResult {
  int status = 0;  // the negated signal number if a signal terminated the script
  std::string out{};
  std::string err{};

  bool operator==(const ProcessResult&) const = default;
};

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result);

// What a job's standard streams are connected to. With `pipes`, stdin is /dev/null.
enum class StdioMode { pipes, terminal };

// A bash script that runs in a new session. Each wait_for_* function blocks on an event, and throws
// Error after a timeout of 1 minute (10 minutes in an emulator).
class Job {
 public:
  Job(const std::string& script, const std::string& directory,
      const std::vector<std::string>& environment, StdioMode stdio_mode);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;
  ~Job();

  pid_t get_pid() const { return pid_; }
  void send_signal(int signal_number) const;
  // Writes `keys` to the job's terminal. Requires StdioMode::terminal.
  void send_input(std::string_view keys) const;

  // Reads the stream until `text` appears after the previous match. Terminal output counts as
  // stdout.
  void wait_for_stdout(const std::string& text) { wait_for_text(out_, text); }
  void wait_for_stderr(const std::string& text) { wait_for_text(err_, text); }

  // Waits for the script's own process and returns its status. Ignores leftover processes and reads
  // no output.
  int wait_for_exit();
  // Reads stdout and stderr to end of file, then waits for the script. A leftover process that
  // keeps either stream open therefore causes a timeout.
  ProcessResult wait_for_result();

 private:
  struct Stream {
    FileDescriptor fd;
    std::string text;
    std::size_t search_offset = 0;
  };

  void wait_for_text(Stream& stream, const std::string& text);
  void read_output(Instant deadline);
  [[noreturn]] void throw_error(const std::string& message) const;

  pid_t pid_ = 0;
  FileDescriptor pidfd_;
  Stream out_;
  Stream err_;
};

}  // namespace retry::test
