#pragma once

#include "io/input/input.h"

namespace retry {

// A regular file as input. Attempts inherit the caller's open file description until one of them
// has moved its offset. That offset is not rewound, because other processes may share it. Later
// attempts get the file reopened, or a replay pipe if it cannot be reopened.
class FileInput : public Input {
 public:
  using Input::Input;

  void begin_attempt(AttemptPosition position, Redirects& redirects) override;
  void end_attempt() override;

  // A file can always be read again, and nothing is retained for it.
  std::optional<RetryBlocker> get_retry_blocker() const override { return std::nullopt; }
  void disable_replay() override {}

 private:
  void advance_source(std::uint64_t position) override;
  IoResult fill_pipe(int pipe, std::uint64_t position) override;
  std::vector<int> list_descriptors() const override { return {get_source_fd()}; }

  bool is_inherited_ = true;  // the current attempt uses the caller's open file description
  FileDescriptor reopened_file_;
  std::uint64_t start_offset_ = 0;   // where each attempt starts to read
  std::uint64_t caller_offset_ = 0;  // where the attempts have left the caller's offset
};

}  // namespace retry
