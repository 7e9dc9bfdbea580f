#pragma once

// The caller's side of the program's file descriptors. Each object is constructed before fork(2)
// and starts its thread afterward, because a multithreaded process cannot fork safely. After the
// run, record_final_state() records its observations and closes the program's file descriptor.

#include <string>
#include <thread>

#include "differential/combination.h"
#include "differential/observation.h"

namespace retry::differential {

// A pseudoterminal that becomes the controlling terminal of the calling process, which must be a
// session leader.
struct Terminal {
  Terminal();
  void record_final_state();

  Fd master;
  Fd slave;
};

// The program's input and the source of its data.
class Input {
 public:
  Input(const Combination& combination, const Terminal& terminal);
  // Returns -1 for InputKind::closed.
  int get_fd() const { return fd_.get(); }
  // Starts a thread that writes the data, if the input is a pipe, socket or terminal.
  void start_writer();
  // Appends to a growing file and performs the sibling's read, while the final attempt is blocked.
  void handle_halfway_message();
  void record_final_state();

 private:
  Combination combination_;
  Fd fd_;
  Fd writer_fd_;
  std::string unwritten_data_;
  std::thread writer_thread_;
};

// The program's stdout or stderr, whose data is recorded as `field`.
class Output {
 public:
  Output(Field field, OutputKind kind, const Terminal& terminal);
  int get_fd() const { return fd_.get(); }
  // Starts a thread that reads the data, unless the output is seekable.
  void start_reader();
  void record_final_state();

 private:
  Field field_;
  OutputKind kind_;
  Fd fd_;
  Fd reader_fd_;
  std::thread reader_thread_;
};

// Returns the complete input data of `combination`.
std::string generate_input(const Combination& combination);

// The RLIMIT_FSIZE of every run. It is large enough for retry's spool files; only
// OutputKind::full_file starts at an offset near it.
constexpr off_t kMaxFileSize = off_t{64} << 20U;

}  // namespace retry::differential
