#pragma once

#include <array>
#include <map>
#include <string>
#include <string_view>

#include "differential/syscalls.h"

namespace retry::differential {

// A property of a run that its caller can observe.
enum class ObservationField {
  status,       // "exit N" or "signal N".
  stdout_data,  // Excludes retry's messages.
  stdout_offset,
  stderr_data,  // Excludes retry's messages.
  bytes_read,   // The input that the final attempt read, followed by what its child read.
  read_error,
  sibling_read,
  unread_input,  // The input that is still readable after the run.
  input_offset,
  lock,                  // "held" or "free": the flock(2) state of the input after the run.
  signals,               // One line for each delivery.
  child,                 // kChildAliveMarker if the final attempt's child outlived the run.
  failed_attempt_child,  // kChildAliveMarker if the failed attempt's child outlived the run.
  terminal_modes,
  harness_error,   // A timeout, including processes that never exit, or an error in the test.
  retry_messages,  // Printed in reports, but not compared.
};

// Indexed by ObservationField.
constexpr std::array kFieldNames{
    "status",        "stdout",       "stdout-offset",        "stderr",         "bytes-read",
    "read-error",    "sibling-read", "unread-input",         "input-offset",   "lock",
    "signals",       "child",        "failed-attempt-child", "terminal-modes", "harness-error",
    "retry-messages"};

inline std::string get_field_name(ObservationField field) {
  return kFieldNames.at(static_cast<std::size_t>(field));
}

// Contains every ObservationField. The value of a field that does not apply to the run is empty.
using Observation = std::map<ObservationField, std::string>;

// Appends `text` to the file for `field` in the working directory, which is private to the run.
inline void record_field(ObservationField field, std::string_view text) {
  append_to_file(get_field_name(field), text);
}

inline std::string format_exit_status(int status) { return "exit " + std::to_string(status); }
inline std::string format_signal(int signal) { return "signal " + std::to_string(signal); }

}  // namespace retry::differential
