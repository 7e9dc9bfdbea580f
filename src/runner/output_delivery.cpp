#include "runner/output_delivery.h"

#include <algorithm>
#include <csignal>

namespace retry {

namespace {

// After a cancellation or the deadline, a reader that accepts no data for this long is abandoned.
constexpr std::chrono::milliseconds kStalledReaderTimeout{500};

}  // namespace

bool OutputDelivery::wait_for_pending_output() {
  supervisor_.pause_output();
  const bool is_done = loop_.run_until(
      [this] { return !streams_.has_pending_output() || signals_.is_cancelled(); }, deadline_);
  return is_done && !signals_.is_cancelled();
}

std::uint64_t OutputDelivery::get_discardable_size() const {
  OutputSink* const sink = streams_.get_data_sink();
  return sink != nullptr ? sink->get_buffered_size() : 0;
}

void OutputDelivery::copy_stdout_to_log(const std::function<bool()>& should_stop) {
  OutputSink& log_sink = streams_.get_log_sink();
  // A leftover process may append to the buffer or truncate it during the copy.
  const std::uint64_t initial_size = get_discardable_size();
  std::uint64_t offset = 0;
  const auto is_finished = [&] {
    return offset >= std::min(initial_size, get_discardable_size()) || should_stop() ||
           signals_.is_cancelled() || has_expired(deadline_);
  };

  const auto can_proceed = [&] {
    return !log_sink.get_writer().has_pending_output() || is_finished();
  };

  while (loop_.run_until(can_proceed, deadline_) && !is_finished()) {
    // Copy the chunk, because the log sink may overwrite the scratch buffer.
    const std::string chunk{streams_.get_data_sink()->read_buffered_data(offset)};
    log_sink.write(chunk);
    offset += chunk.size();
    loop_.poll_once();
  }
}

DeliveryStatus OutputDelivery::deliver_stdout(const Attempt& attempt, OutputFile* output_file,
                                              const ExitStatus& exit) {
  OutputSink* const sink = streams_.get_data_sink();
  // With `retry -o f curl -o f`, the command has written the file itself; keep that.
  if (output_file != nullptr && sink != nullptr && sink->is_buffered() &&
      sink->get_buffered_size() == 0 && output_file->was_modified_externally()) {
    return DeliveryStatus::complete;
  }

  const bool is_success =
      exit.status == 0 && exit.stop_code != StopCode::cancelled && attempt.get_stdout_error() == 0;
  if (sink != nullptr) sink->commit(is_success ? RunResult::success : RunResult::failure);
  drain_writers(exit);
  if (const auto finished = sink != nullptr ? sink->finish_commit() : OsResult<>{}; !finished) {
    throw streams_.make_stdout_error(finished.error().code);
  }

  const int error_code = attempt.get_stdout_error();
  if (error_code == 0) {
    if (output_file != nullptr && is_success && !signals_.is_cancelled()) output_file->commit();
    return DeliveryStatus::complete;
  }
  if (error_code == ETIMEDOUT && has_expired(deadline_)) return DeliveryStatus::reader_stalled;
  if (error_code == EPIPE && !is_signal_ignored(SIGPIPE)) return DeliveryStatus::reader_closed;
  if (!signals_.is_cancelled()) throw streams_.make_stdout_error(error_code);
  return DeliveryStatus::failed;
}

void OutputDelivery::write_file(OutputFile& file, std::string_view text, const ExitStatus& exit) {
  if (!file.is_atomic()) file.clear();
  Writer& writer = streams_.add_writer(file.get_fd());
  writer.write(text);
  flush_output(exit);
  if (writer.get_error_code() != 0) throw file.make_write_error(writer.get_error_code());
  file.commit();
}

void OutputDelivery::flush_output(const ExitStatus& exit) {
  if (exit.status != 0) streams_.commit_logs();
  drain_writers(exit);
}

// Waits until the readers have accepted all pending output. A stalled reader is abandoned once the
// run is cancelled or, for a failed run, once the deadline has passed; a successful run never loses
// output to the deadline. A repeated cancel signal abandons all readers at once.
void OutputDelivery::drain_writers(const ExitStatus& exit) {
  supervisor_.pause_output();
  if (!streams_.has_pending_output()) return;

  const Instant start_time = Clock::now();
  const auto& cancel_signals = signals_.get_cancel_signals();
  const std::size_t max_cancel_count = std::max<std::size_t>(1, cancel_signals.size());
  const auto is_finished = [&] {
    return !streams_.has_pending_output() || cancel_signals.size() > max_cancel_count;
  };
  const auto compute_abandon_time = [&]() -> std::optional<Instant> {
    const Instant stall_time =
        std::max(start_time, streams_.get_last_activity_time()) + kStalledReaderTimeout;
    if (signals_.is_cancelled()) return stall_time;
    if (exit.status == 0 || !deadline_) return std::nullopt;
    return std::max(*deadline_, stall_time);
  };
  loop_.run_until(is_finished, compute_abandon_time);
  streams_.abandon_pending_output();
}

}  // namespace retry
