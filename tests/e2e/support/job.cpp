#include "e2e/support/job.h"

#include <fcntl.h>
#include <poll.h>
#include <pty.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/ipc/pipe.h"
#include "util/error.h"

namespace retry::test {
namespace {

constexpr std::chrono::seconds kWaitTimeout{kIsEmulated ? 600 : 60};

std::string elide_middle(const std::string& text) {
  return text.size() > 3000 ? text.substr(0, 1500) + "..." + text.substr(text.size() - 1500) : text;
}

Pipe make_terminal() {
  int master = -1;
  int slave = -1;
  winsize size{24, 200, 0, 0};
  if (::openpty(&master, &slave, nullptr, nullptr, &size) != 0)
    throw Error{"openpty", "failed", errno};
  return {duplicate_descriptor(FileDescriptor{master}.get()).value(),
          duplicate_descriptor(FileDescriptor{slave}.get()).value()};
}

// Executes `script` in the forked child. Resets signal dispositions and closes other descriptors,
// because the test runner may have inherited ignored signals or open descriptors.
[[noreturn]] void exec_bash(const char* script, const char* directory, char* const* environment,
                            int in, int out, int err) {
  ::setsid();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::ioctl(in, TIOCSCTTY, 0);
  ::dup2(in, STDIN_FILENO);
  ::dup2(out, STDOUT_FILENO);
  ::dup2(err, STDERR_FILENO);
  ::syscall(SYS_close_range, 3, ~0U, 0);
  for (int signal = 1; signal < SIGRTMIN; ++signal) std::signal(signal, SIG_DFL);
  if (::chdir(directory) == 0) {
    ::execle("/bin/bash", "bash", "-o", "pipefail", "-c", script, nullptr, environment);
  }
  ::_exit(97);
}

}  // namespace

std::ostream& operator<<(std::ostream& stream, const ProcessResult& result) {
  return stream << "status " << result.status << ", stdout <" << elide_middle(result.out)
                << ">, stderr <" << elide_middle(result.err) << ">";
}

Job::Job(const std::string& script, const std::string& directory,
         const std::vector<std::string>& environment, StdioMode stdio_mode) {
  const bool is_terminal = stdio_mode == StdioMode::terminal;
  Pipe out = is_terminal ? make_terminal() : make_pipe().value();
  Pipe err = is_terminal ? Pipe{{}, duplicate_descriptor(out.write_end.get()).value()}
                         : make_pipe().value();
  const FileDescriptor in = is_terminal ? duplicate_descriptor(out.write_end.get()).value()
                                        : open_file("/dev/null", O_RDONLY).value();
  std::vector<char*> envp(environment.size() + 1);
  for (std::size_t index = 0; index < environment.size(); ++index) {
    envp[index] = const_cast<char*>(environment[index].c_str());
  }

  pid_ = ::fork();
  if (pid_ < 0) throw Error{"fork", "failed", errno};
  if (pid_ == 0) {
    exec_bash(script.c_str(), directory.c_str(), envp.data(), in.get(), out.write_end.get(),
              err.write_end.get());
  }
  pidfd_ = FileDescriptor{static_cast<int>(::syscall(SYS_pidfd_open, pid_, 0))};
  out_.fd = std::move(out.read_end);
  err_.fd = std::move(err.read_end);
}

// The script is reaped only here, so `pid_` cannot have been reused by another process.
Job::~Job() {
  ::kill(pid_, SIGKILL);
  ::killpg(pid_, SIGKILL);
  ::waitpid(pid_, nullptr, 0);
}

void Job::send_signal(int signal_number) const { ::kill(pid_, signal_number); }

void Job::send_input(std::string_view keys) const { write_all(out_.fd.get(), keys).value(); }

int Job::wait_for_exit() {
  pollfd exit_event{pidfd_.get(), POLLIN, 0};
  if (::poll(&exit_event, 1, std::chrono::milliseconds{kWaitTimeout}.count()) != 1) {
    throw_error("timed out waiting for the script to exit");
  }
  siginfo_t info{};
  ::waitid(P_PID, static_cast<id_t>(pid_), &info, WEXITED | WNOWAIT);
  return info.si_code == CLD_EXITED ? info.si_status : -info.si_status;
}

ProcessResult Job::wait_for_result() {
  for (const Instant deadline = Clock::now() + kWaitTimeout; out_.fd || err_.fd;)
    read_output(deadline);
  for (const char* marker : {"Sanitizer", "runtime error:"}) {
    if (err_.text.contains(marker)) throw_error("stderr contains a sanitizer report");
  }
  return {wait_for_exit(), out_.text, err_.text};
}

void Job::wait_for_text(Stream& stream, const std::string& text) {
  const Instant deadline = Clock::now() + kWaitTimeout;
  while (stream.text.find(text, stream.search_offset) == std::string::npos) {
    if (!stream.fd) throw_error("end of file before the expected text '" + text + "'");
    read_output(deadline);
  }
  stream.search_offset = stream.text.find(text, stream.search_offset) + text.size();
}

void Job::read_output(Instant deadline) {
  if (Clock::now() >= deadline) throw_error("timed out waiting for output");
  Poller poller;
  poller.add_deadline(deadline);
  for (const Stream* stream : {&out_, &err_}) {
    if (stream->fd) poller.add_descriptor(stream->fd.get(), PollEvent::readable);
  }
  poller.wait().value();
  for (Stream* stream : {&out_, &err_}) {
    if (!stream->fd || !poller.get_readiness(stream->fd.get())) continue;
    std::array<char, 65536> buffer;
    const ssize_t bytes_read = ::read(stream->fd.get(), buffer.data(), buffer.size());
    if (bytes_read > 0) stream->text.append(buffer.data(), static_cast<std::size_t>(bytes_read));
    if (bytes_read <= 0) stream->fd.reset();
  }
}

void Job::throw_error(const std::string& message) const {
  throw Error{message + "; stdout <" + elide_middle(out_.text) + ">, stderr <" +
              elide_middle(err_.text) + ">"};
}

}  // namespace retry::test
