#include "os/process/group_signal_detector.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "os/process/helper_process.h"

namespace retry {

namespace {

// The body of the detector process. It must not allocate, because another thread may have held the
// allocator's lock during clone(2).
[[noreturn]] void report_signals(int socket) try {
  // Create a new signalfd: under gVisor, an inherited one would consume retry's signals.
  const SignalReader signals;
  while (true) {
    std::array<pollfd, 2> entries{{{socket, POLLIN, 0}, {signals.get_fd(), POLLIN, 0}}};
    ::poll(entries.data(), entries.size(), -1);
    signals.read_pending(
        [socket](const Signal& signal) { ::send(socket, &signal, sizeof signal, 0); });
    if (entries[0].revents == 0) continue;
    if (char request = 0; ::recv(socket, &request, 1, 0) != 1) ::_exit(0);  // retry has exited
    const Signal sync_marker{};
    ::send(socket, &sync_marker, sizeof sync_marker, 0);
  }
} catch (const std::exception&) {
  ::_exit(1);
}

}  // namespace

GroupSignalDetector::GroupSignalDetector() {
  std::array<int, 2> fds{};
  if (::socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds.data()) != 0) return;
  FileDescriptor parent_end{fds[0]};
  const FileDescriptor child_end{fds[1]};
  std::vector kept_fds{child_end.get()};

  // Fork without an exit signal. waitpid(2) ignores such a child unless it is given __WCLONE, so
  // the detector never counts as a leftover process.
  pid_ = static_cast<Pid>(::syscall(SYS_clone, 0, 0, 0, 0, 0));
  if (pid_ == 0) {
    init_helper_process("signal-witness", kept_fds);
    report_signals(child_end.get());
  }
  if (pid_ < 0) return;
  get_helper_pids().push_back(pid_);
  socket_ = std::move(parent_end);
}

// Reaps the process, because PID 1 of a container may not reap orphans.
GroupSignalDetector::~GroupSignalDetector() {
  socket_.reset();
  if (pid_ > 0 && ::kill(pid_, SIGKILL) == 0) ::waitpid(pid_, nullptr, static_cast<int>(__WCLONE));
}

void GroupSignalDetector::set_process_group(ProcessGroup process_group) {
  if (!is_alive() || process_group == process_group_) return;
  const Pid group_id = process_group == ProcessGroup::same_as_retry ? ::getpgrp() : pid_;
  if (::setpgid(pid_, group_id) == 0) process_group_ = process_group;
}

void GroupSignalDetector::request_sync() {
  if (::send(get_fd(), "?", 1, MSG_DONTWAIT) != 1) socket_.reset();
}

std::vector<Signal> GroupSignalDetector::read_reports() {
  std::vector<Signal> reports;
  while (is_alive()) {
    Signal signal;
    const IoResult size =
        to_io_result(::recv(get_fd(), &signal, sizeof signal, MSG_DONTWAIT), "recv");
    if (would_block(size)) break;
    if (size == sizeof signal) {
      reports.push_back(signal);
    } else {
      socket_.reset();
    }
  }
  return reports;
}

}  // namespace retry
