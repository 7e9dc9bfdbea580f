#pragma once

#include <memory>

struct termios;

namespace retry {

// Returns true if retry's process group is the foreground group of the terminal `fd`.
bool is_foreground_process_group(int fd);

// A snapshot of the controlling terminal's modes. It does nothing unless retry is in the
// foreground.
class TerminalModes {
 public:
  enum class RestorePolicy {
    always,
    // Leave the terminal unchanged if it is in noncanonical mode, which a pager may have set.
    unless_noncanonical,
  };

  TerminalModes();
  ~TerminalModes();

  // Discards pending input if echo is off, so that the next reader does not get part of a password.
  void discard_unechoed_input() const;
  void restore(RestorePolicy policy) const;

 private:
  std::unique_ptr<termios> saved_modes_;  // null if retry was not in the foreground
};

}  // namespace retry
