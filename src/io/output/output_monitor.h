#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/output/output_capture.h"
#include "match/line_scanner.h"
#include "tools/stderr_filter.h"

namespace retry {

// Whether the verdict on an attempt can depend on pattern matches in its output.
enum class MatchRequirement { required, not_required };

// Inspects one output stream of an attempt: matches patterns, captures the data for hooks, and
// applies the filter of a tool adapter.
class OutputMonitor {
 public:
  // Records pattern matches in `matches`. `patterns` and `matches` must outlive the monitor.
  OutputMonitor(PatternSet& patterns, MatchState& matches);

  void enable_capture(SpoolLimit limit) { capture_.emplace(limit); }
  // `filter` may be null, and must otherwise outlive the monitor.
  void set_filter(StderrFilter* filter) { filter_ = filter; }

  // Returns the part of `bytes` that the sink is to receive, valid until the next call.
  std::string_view process_chunk(std::string_view bytes);
  // Processes the next chunk of `fd`, a file that the command has written. Returns false after the
  // last byte that the file had at the first call.
  bool process_file_chunk(int fd);
  // Ends matching and capturing, and returns the remaining bytes for the sink. With
  // MatchRequirement::not_required, a short output is never matched.
  std::string_view finish_stream(MatchRequirement requirement);

  // Returns true if process_chunk can return something other than its input.
  bool is_filtering() const { return filter_ != nullptr; }
  const std::optional<OutputCapture>& get_capture() const { return capture_; }

 private:
  std::optional<LineScanner> scanner_;
  // The output so far, while it is short enough to defer matching; std::nullopt afterwards.
  std::optional<std::string> deferred_output_{std::in_place};
  std::optional<OutputCapture> capture_;
  StderrFilter* filter_ = nullptr;
  std::uint64_t file_offset_ = 0;
  std::optional<std::uint64_t> file_size_;
  bool is_finished_ = false;
};

}  // namespace retry
