#pragma once

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <expected>
#include <initializer_list>
#include <string_view>
#include <utility>

#include "util/error.h"

namespace retry {

// A failed system call. Creating one does not allocate, so it is safe after fork(2).
struct OsError {
  bool is_one_of(std::initializer_list<int> codes) const {
    return std::ranges::contains(codes, code);
  }

  const char* operation = "";  // the name of the system call
  int code = 0;                // its errno value
  int fd = -1;                 // the descriptor that it was called on, or -1
};

template <class Value = void>
using OsResult = std::expected<Value, OsError>;

// The number of bytes that one read or write transferred.
using IoResult = OsResult<std::size_t>;

inline std::unexpected<OsError> make_os_error(const char* operation, int code, int fd = -1) {
  return std::unexpected{OsError{operation, code, fd}};
}

// Converts `result`, which the system call `operation` has just returned, and errno.
inline IoResult to_io_result(long result, const char* operation, int fd = -1) {
  if (result < 0) return make_os_error(operation, errno, fd);
  return static_cast<std::size_t>(result);
}

// Like to_io_result, for a system call whose result only signals success.
inline OsResult<> to_os_result(long result, const char* operation, int fd = -1) {
  if (result < 0) return make_os_error(operation, errno, fd);
  return {};
}

// Returns the errno value of `result`, or 0 if it is a success.
template <class Value>
int get_error_code(const OsResult<Value>& result) {
  return result ? 0 : result.error().code;
}

inline bool would_block(const IoResult& result) { return get_error_code(result) == EAGAIN; }

// Returns true for any error except EAGAIN.
inline bool has_failed(const IoResult& result) { return !result && !would_block(result); }

// Returns an Error such as "fstat failed on file descriptor 5: Bad file descriptor".
Error to_fatal_error(const OsError& error);

// Returns the value of `result`, or throws an Error that names the system call.
template <class Value>
Value value_or_throw(OsResult<Value> result) {
  if (!result) throw to_fatal_error(result.error());
  return *std::move(result);
}

// Returns the value of `result`, or throws an Error that names `operation` and `operand`.
template <class Value>
Value value_or_throw(OsResult<Value> result, std::string_view operation, std::string_view operand) {
  if (!result) throw Error{operation, operand, result.error().code};
  return *std::move(result);
}

}  // namespace retry
