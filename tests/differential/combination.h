#pragma once

#include <functional>
#include <string>
#include <vector>

namespace retry::differential {

enum class ReadExtent { nothing, part, all };
enum class ChunkSize { small, large };
enum class DataSize {
  under_4k,
  at_4k,
  over_4k,
  under_64k,
  at_64k,
  over_64k,
  under_1m,
  at_1m,
  over_1m
};
enum class Action { none, seek_input, seek_output, lock_input, set_terminal_modes };
enum class ChildAction { none, read, write };
// A `no_reopen` input is a file that the command has no permission to open again.
enum class InputKind {
  file,
  growing,
  no_reopen,
  no_reopen_growing,
  pipe,
  socket,
  terminal,
  closed
};
enum class InputFd { standard_input, fd_3 };
enum class SiblingReader { no, yes };
enum class OutputKind {
  pipe,
  file,
  append,
  with_stderr,
  terminal,
  full_file,
  full_device,
  early_exit
};
enum class Signal { none, interrupt, term, hup, usr1, alrm, winch, realtime };
enum class SignalTarget { process, group, all };
enum class Disposition { handle, ignore, default_action };
enum class FirstAttempt { succeeds, fails };
// With `exact`, --attempts makes the final attempt the last one that is allowed.
enum class AttemptLimit { unset, exact };

// One test case: a value for each dimension. Its "final attempt" is the one without an injected
// failure, which is the second attempt with FirstAttempt::fails and otherwise the first.
struct Combination {
  ReadExtent read_extent = ReadExtent::all;
  ChunkSize chunk_size = ChunkSize::large;
  DataSize data_size = DataSize::at_4k;
  Action action = Action::none;
  ChildAction child = ChildAction::none;
  InputKind input = InputKind::file;
  InputFd input_fd = InputFd::standard_input;
  SiblingReader sibling = SiblingReader::no;
  OutputKind output = OutputKind::pipe;
  Signal signal = Signal::none;
  SignalTarget target = SignalTarget::process;
  Disposition disposition = Disposition::handle;
  FirstAttempt first_attempt = FirstAttempt::succeeds;
  AttemptLimit attempt_limit = AttemptLimit::unset;

  // Returns false if two of the values are mutually exclusive.
  bool is_feasible() const;

  // Returns the number of bytes that the command writes, and reads unless it reads nothing.
  std::size_t get_byte_count() const;
  int get_input_fd() const { return input_fd == InputFd::standard_input ? 0 : 3; }
  // Returns 0 for Signal::none.
  int get_signal_number() const;

  bool is_retried() const { return first_attempt == FirstAttempt::fails; }
  bool is_reading() const { return read_extent != ReadExtent::nothing; }
  bool has_sibling() const { return sibling == SiblingReader::yes; }
  bool has_file_input() const {
    return input == InputKind::file || input == InputKind::growing || has_non_reopenable_input();
  }
  bool has_stream_input() const { return input == InputKind::pipe || input == InputKind::socket; }
  bool has_non_reopenable_input() const {
    return input == InputKind::no_reopen || input == InputKind::no_reopen_growing;
  }
  bool has_growing_input() const {
    return input == InputKind::growing || input == InputKind::no_reopen_growing;
  }
  bool has_live_output() const {
    return output == OutputKind::with_stderr || output == OutputKind::terminal;
  }
  bool has_full_output() const {
    return output == OutputKind::full_file || output == OutputKind::full_device;
  }
  bool has_failing_output() const { return has_full_output() || output == OutputKind::early_exit; }
};

// Parses whitespace-separated NAME=VALUE assignments. A dimension that `text` omits has its default
// value. Throws std::invalid_argument for an unknown assignment or an infeasible combination.
Combination parse_combination(const std::string& text);
// The inverse of parse_combination(). Omits the dimensions that have their default value.
std::string format_combination(const Combination& combination);

// Accesses one member of Combination by an index into `values`.
struct Dimension {
  std::string name;
  std::vector<std::string> values;
  std::function<std::size_t(const Combination&)> get_index;
  std::function<void(Combination&, std::size_t)> set_index;
};

const std::vector<Dimension>& get_dimensions();

}  // namespace retry::differential
