#include "io/output/output_monitor.h"

#include <utility>

#include "os/fs/file.h"

namespace retry {

namespace {

// Most attempts succeed with little output, and then a profile's patterns are never compiled.
constexpr std::size_t kMaxDeferredBytes = std::size_t{64} << 10U;

}  // namespace

OutputMonitor::OutputMonitor(PatternSet& patterns, MatchState& matches) {
  if (!patterns.empty()) scanner_.emplace(patterns, matches);
}

std::string_view OutputMonitor::process_chunk(std::string_view bytes) {
  // Filter first, so that no pattern matches text that the user does not see.
  if (filter_ != nullptr) bytes = filter_->filter_chunk(bytes);
  if (scanner_ && deferred_output_ &&
      deferred_output_->size() + bytes.size() <= kMaxDeferredBytes) {
    deferred_output_->append(bytes);
  } else if (scanner_) {
    if (const auto deferred = std::exchange(deferred_output_, std::nullopt)) {
      scanner_->scan_chunk(*deferred);
    }
    scanner_->scan_chunk(bytes);
  }
  if (capture_ && !is_finished_) capture_->append(bytes);
  return bytes;
}

bool OutputMonitor::process_file_chunk(int fd) {
  if (!file_size_) file_size_ = value_or_throw(get_file_size(fd));
  const std::string_view bytes =
      value_or_throw(read_at(fd, file_offset_, *file_size_ - file_offset_));
  file_offset_ += bytes.size();
  process_chunk(bytes);
  return !bytes.empty();
}

std::string_view OutputMonitor::finish_stream(MatchRequirement requirement) {
  const std::string_view remainder = filter_ != nullptr ? filter_->flush() : "";
  if (scanner_ && requirement == MatchRequirement::required) {
    if (deferred_output_) scanner_->scan_chunk(*deferred_output_);
    scanner_->scan_chunk(remainder);
    scanner_->finish();
  }
  scanner_.reset();
  is_finished_ = true;
  return remainder;
}

}  // namespace retry
