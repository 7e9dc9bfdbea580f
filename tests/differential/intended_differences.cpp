#include "differential/intended_differences.h"

#include <initializer_list>

#include "differential/caller.h"
#include "differential/protocol.h"
#include "differential/streams.h"

namespace retry::differential {
namespace {

// Returns true if the signal cancels the run regardless of the command's disposition.
bool is_always_cancelled(const Combination& combination) {
  return combination.signal == Signal::interrupt || combination.signal == Signal::term;
}

// Returns true if the signal's default action terminates a process.
bool has_fatal_signal(const Combination& combination) {
  return combination.signal != Signal::none && combination.signal != Signal::winch;
}

bool is_possibly_cancelled(const Combination& combination) {
  return has_fatal_signal(combination) && combination.signal != Signal::usr1;
}

bool is_input_consumed(const Combination& combination) {
  return combination.is_reading() && combination.input != InputKind::closed;
}

bool has_failed(const Observation& observation) {
  return observation.at(ObservationField::status) != format_exit_status(0);
}

// Returns true if retry exited with status 125 and a message. A run that was also cancelled
// terminates with the cancelling signal instead.
bool has_retry_error(const Combination& combination, const Observation& actual) {
  const std::string& status = actual.at(ObservationField::status);
  if (is_possibly_cancelled(combination) &&
      status == format_signal(combination.get_signal_number())) {
    return true;
  }
  return status == format_exit_status(125) && !actual.at(ObservationField::retry_messages).empty();
}

// Returns true if the sibling read one contiguous range of the input, and the remainder equals
// ObservationField::bytes_read followed by ObservationField::unread_input.
bool is_input_partitioned(const Combination& combination, const Observation& actual) {
  std::string input = generate_input(combination);
  const std::string& sibling_data = actual.at(ObservationField::sibling_read);
  const std::size_t offset = input.find(sibling_data);
  return offset != std::string::npos &&
         input.erase(offset, sibling_data.size()) ==
             actual.at(ObservationField::bytes_read) + actual.at(ObservationField::unread_input);
}

void copy_fields(const Observation& source, Observation& destination,
                 std::initializer_list<ObservationField> fields) {
  for (const ObservationField field : fields) destination[field] = source.at(field);
}

Observation observe_bare_without_child(Combination combination) {
  combination.child = ChildAction::none;
  return observe_bare_command(combination);
}

}  // namespace

const std::vector<IntendedDifference>& get_intended_differences() {
  using enum ObservationField;
  static const std::vector<IntendedDifference> differences{
      {"a cancelled run terminates the command's child and reports the cancellation",
       is_possibly_cancelled,
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         if (!is_always_cancelled(combination) &&
             !(has_failed(actual) && actual.at(child).empty())) {
           return;
         }
         if (!has_failed(actual) && !actual.at(retry_messages).contains("cancelled")) return;
         expected = observe_bare_without_child(combination);
       }},
      {"a failed attempt's stderr is written, and so is its stdout if the sink is live",
       [](const Combination& combination) { return combination.is_retried(); },
       [](const Combination& combination, Observation& expected, const Observation&) {
         if (combination.has_live_output()) {
           expected[stdout_data].insert(
               0, generate_text(TextKind::failed_output, combination.get_byte_count() / 2));
         }
         expected[combination.output == OutputKind::with_stderr ? stdout_data : stderr_data].insert(
             0, kFailedAttemptLine);
       }},
      {"a failed attempt's child keeps running, unless the run is cancelled",
       [](const Combination& combination) {
         return combination.is_retried() && combination.child != ChildAction::none;
       },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         if (has_fatal_signal(combination) && combination.target != SignalTarget::process) return;
         if (is_always_cancelled(combination)) return;
         expected[failed_attempt_child] = is_possibly_cancelled(combination)
                                              ? actual.at(failed_attempt_child)
                                              : std::string{kChildAliveMarker};
       }},
      {"termination by a signal N that does not cancel the run is exit status 128+N, as in a shell",
       [](const Combination& combination) {
         return combination.output == OutputKind::early_exit || combination.signal == Signal::usr1;
       },
       [](const Combination&, Observation& expected, const Observation&) {
         for (const int signal : {SIGPIPE, SIGUSR1}) {
           if (expected[status] == format_signal(signal)) {
             expected[status] = format_exit_status(128 + signal);
           }
         }
       }},
      {"a write error on buffered output occurs in retry, which exits with status 125",
       [](const Combination& combination) {
         return combination.has_failing_output() &&
                combination.attempt_limit == AttemptLimit::unset;
       },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         // A reader that exits is not an error in retry, so the expected status remains 141.
         if (!combination.has_full_output() && actual.at(status) == format_exit_status(125)) return;
         if (!has_failed(expected) || !has_retry_error(combination, actual)) return;
         expected[status] = actual.at(status);
         if (combination.action == Action::seek_output) {
           expected[stdout_data] = actual.at(stdout_data);
         }
       }},
      {"concurrent readers may partition the input differently",
       [](const Combination& combination) { return combination.has_sibling(); },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         if (!is_input_partitioned(combination, actual)) return;
         if (actual.at(unread_input).size() != expected[unread_input].size()) return;
         copy_fields(actual, expected, {bytes_read, sibling_read, unread_input});
       }},
      {"input with a concurrent reader cannot be replayed, so retry exits with status 125",
       [](const Combination& combination) {
         if (!combination.has_sibling()) return false;
         if (combination.has_stream_input()) return is_input_consumed(combination);
         return combination.has_file_input() && combination.is_retried();
       },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         if (has_retry_error(combination, actual)) expected = actual;
       }},
      {"after retry exits, reads by a later attempt's child do not advance the caller's offset",
       [](const Combination& combination) {
         return combination.has_file_input() && combination.is_retried() &&
                combination.child == ChildAction::read;
       },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         const Observation without_child = observe_bare_without_child(combination);
         if (actual.at(input_offset) != without_child.at(input_offset)) return;
         copy_fields(without_child, expected, {unread_input, input_offset});
       }},
      {"after retry exits, it cannot report that a child received data that a sibling consumed",
       [](const Combination& combination) {
         return combination.has_sibling() && combination.has_stream_input() &&
                combination.child == ChildAction::read;
       },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         // The caller must still be able to read all the data that the child should have consumed.
         const std::string& unread = actual.at(unread_input);
         if (is_input_consumed(combination) ? unread.empty() : unread != expected[bytes_read]) {
           return;
         }
         if (!expected[bytes_read].ends_with(unread)) return;
         if (!generate_input(combination).starts_with(actual.at(bytes_read))) return;
         copy_fields(actual, expected, {bytes_read, unread_input});
       }},
      {"a file that cannot be reopened is replayed through a pipe, on which lseek fails",
       [](const Combination& combination) {
         return combination.has_non_reopenable_input() && combination.is_retried() &&
                combination.action == Action::seek_input;
       },
       [](const Combination&, Observation& expected, const Observation& actual) {
         if (actual.at(status) == format_exit_status(kSeekErrorExitStatus)) expected = actual;
       }},
      {"the pipe that replays a file is closed at end of file, even if the file grows later",
       [](const Combination& combination) {
         return combination.input == InputKind::no_reopen_growing && combination.is_retried() &&
                is_input_consumed(combination);
       },
       [](const Combination& combination, Observation& expected, const Observation& actual) {
         const std::size_t initial_size = combination.get_byte_count() / 2;
         if (actual.at(bytes_read) != generate_input(combination).substr(0, initial_size)) return;
         if (!is_input_partitioned(combination, actual)) return;
         copy_fields(actual, expected, {bytes_read, sibling_read, unread_input, input_offset});
       }},
  };
  return differences;
}

}  // namespace retry::differential
