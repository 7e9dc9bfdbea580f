#include "os/process/terminal.h"

#include <fcntl.h>
#include <termios.h>
#include <unistd.h>

#include <csignal>
#include <optional>

#include "os/file_descriptor.h"

namespace retry {

namespace {

// The result is empty if there is no controlling terminal.
FileDescriptor open_controlling_terminal() {
  return value_or_empty(open_file("/dev/tty", O_RDWR | O_NONBLOCK));
}

// Returns std::nullopt unless retry is in the foreground of `terminal`, and so may change its
// modes.
std::optional<termios> read_foreground_modes(const FileDescriptor& terminal) {
  termios modes{};
  if (!terminal || !is_foreground_process_group(terminal.get()) ||
      ::tcgetattr(terminal.get(), &modes) != 0) {
    return std::nullopt;
  }
  return modes;
}

// Makes retry's group the foreground group if the current one no longer exists, as after SIGKILL to
// an interactive shell.
void reclaim_terminal(const FileDescriptor& terminal) {
  const pid_t group = ::tcgetpgrp(terminal.get());
  if (group > 1 && ::killpg(group, 0) != 0 && errno == ESRCH) {
    ::tcsetpgrp(terminal.get(), ::getpgrp());
  }
}

}  // namespace

bool is_foreground_process_group(int fd) { return ::tcgetpgrp(fd) == ::getpgrp(); }

TerminalModes::TerminalModes() {
  if (const auto modes = read_foreground_modes(open_controlling_terminal())) {
    saved_modes_ = std::make_unique<termios>(*modes);
  }
}

TerminalModes::~TerminalModes() = default;

void TerminalModes::discard_unechoed_input() const {
  if (!saved_modes_) return;
  const FileDescriptor terminal = open_controlling_terminal();
  const auto modes = read_foreground_modes(terminal);
  if (modes && (modes->c_lflag & (ECHO | ICANON)) == ICANON) ::tcflush(terminal.get(), TCIFLUSH);
}

void TerminalModes::restore(RestorePolicy policy) const {
  if (!saved_modes_) return;
  const FileDescriptor terminal = open_controlling_terminal();
  reclaim_terminal(terminal);
  const auto modes = read_foreground_modes(terminal);
  if (!modes) return;
  if (policy == RestorePolicy::unless_noncanonical && (modes->c_lflag & ICANON) == 0) return;
  discard_unechoed_input();
  ::tcsetattr(terminal.get(), TCSANOW, saved_modes_.get());
}

}  // namespace retry
