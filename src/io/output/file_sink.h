#pragma once

#include <functional>

#include "io/output/output_file.h"
#include "io/output/output_sink.h"

// Sinks that buffer stdout in a file. The command writes that file directly, so it can seek as it
// could in the final destination.

namespace retry {

// Buffers stdout in the temporary file with which `file` is replaced atomically.
class AtomicFileSink : public OutputSink {
 public:
  AtomicFileSink(Writer& writer, OutputFile& file, SpoolLimit limit);

  Buffer get_buffer() override { return BufferFile{file_.get_fd()}; }
  // The data is already in its final file, which OutputFile::commit renames.
  void commit(RunResult result) override { is_committed_ = result != RunResult::unknown; }
  void discard() override { file_.clear(); }
  std::optional<RetryBlocker> get_retry_blocker() const override;
  OsResult<> check_buffer_space() const override;

 private:
  OutputFile& file_;
  SpoolLimit limit_;
  bool is_committed_ = false;
};

// Creates a staging file for the regular file `target_fd`. The result is empty if /proc is missing
// or no directory has enough free space.
FileDescriptor create_staging_file(int target_fd);

// Buffers stdout in a staging file, and on commit copies that to the writer's file at its offset.
class StagedFileSink : public OutputSink {
 public:
  // `prepare_target` is called just before the copy.
  StagedFileSink(Writer& writer, FileDescriptor staging_file, SpoolLimit limit, CommitPolicy policy,
                 std::function<void()> prepare_target);

  Buffer get_buffer() override;
  // Does nothing for RunResult::unknown, because the command may still seek in the file.
  void commit(RunResult result) override;
  void discard() override { staging_file_.reset(); }
  std::optional<RetryBlocker> get_retry_blocker() const override;
  OsResult<> check_buffer_space() const override;
  // Copies what leftover processes have written since commit(), and sets the target's offset.
  OsResult<> finish_commit() override;

 private:
  FileDescriptor staging_file_;
  SpoolLimit limit_;
  CommitPolicy policy_;
  std::function<void()> prepare_target_;
  unsigned initial_mode_;
  std::optional<std::uint64_t> committed_size_;  // std::nullopt before commit
};

}  // namespace retry
