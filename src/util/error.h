#pragma once

#include <expected>
#include <stdexcept>
#include <string>
#include <string_view>

namespace retry {

// The only exception type of retry. what() is the one line that the user sees. An Error is fatal,
// with exit status 125, unless it comes from a store or a hook, where it becomes a warning.
class Error : public std::runtime_error {
 public:
  // An error that no system call reported, such as a usage error.
  explicit Error(const std::string& message) : std::runtime_error(message) {}

  // An error with the message "`operation` `operand`: strerror(`code`)", for example "cannot write
  // stdout: Broken pipe". `code` is an errno value.
  Error(std::string_view operation, std::string_view operand, int code);

  // Returns the errno value, or 0 if the error has none.
  int get_code() const { return code_; }

 private:
  int code_ = 0;
};

// The result of a parser: a value, or a message that says what input is expected.
template <class Value>
using ParseResult = std::expected<Value, std::string>;

}  // namespace retry
