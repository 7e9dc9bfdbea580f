#pragma once

#include <variant>

// The ways in which an output stream can reach its destination.

namespace retry {

namespace route {

// Every attempt's output is written at once.
struct Live {};
// Every attempt's output is buffered, and is written if the run fails (--silent-success).
struct OnFailure {};
// Output is written at once to a bidirectional transport, and the first byte blocks retries.
struct Transport {};
// The command edits an existing file, as after 1<>file, and the first change blocks retries.
struct InPlace {};
// Output is buffered in a spool, and only the last attempt's is written.
struct Spooled {};
// Like Spooled, but the buffer is a file in which the command can seek.
struct Staged {};
// The last attempt's output is written to the file of --output if the run succeeds.
struct ToFile {};

}  // namespace route

using OutputRoute = std::variant<route::Live, route::OnFailure, route::Transport, route::InPlace,
                                 route::Spooled, route::Staged, route::ToFile>;

template <class... Routes>
bool is_route(const OutputRoute& route) {
  return (std::holds_alternative<Routes>(route) || ...);
}

// Returns true if one sink accumulates the output of all attempts.
inline bool is_log_route(const OutputRoute& route) {
  return is_route<route::Live, route::OnFailure>(route);
}

}  // namespace retry
