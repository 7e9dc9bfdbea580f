#include "io/output/output_capture.h"

#include <algorithm>

#include "io/spool.h"
#include "os/fs/file.h"

namespace retry {

void OutputCapture::append(std::string_view bytes) {
  if (error_code_ != 0 || limit_ == 0U) return;
  if (!ring_file_) {
    auto file = create_spool_file();
    error_code_ = get_error_code(file);
    if (!file) return;
    ring_file_ = *std::move(file);
  }
  // Use half of the default limit, because copy_to_file needs the same space again.
  if (!limit_) {
    limit_ = std::max<std::uint64_t>(1, compute_default_spool_limit(ring_file_.get(), 0) / 2);
  }

  while (!bytes.empty() && error_code_ == 0) {
    const std::uint64_t offset = total_size_ % *limit_;
    if (offset == 0) value_or_throw(seek_to(ring_file_.get(), 0));
    const IoResult written = write_some(ring_file_.get(), bytes.substr(0, *limit_ - offset));
    error_code_ = get_error_code(written);
    total_size_ += written.value_or(0);
    bytes.remove_prefix(written.value_or(0));
  }
}

TemporaryFile OutputCapture::copy_to_file() const {
  constexpr std::string_view kOperation = "cannot capture";
  constexpr std::string_view kOperand = "the attempt's output";
  if (error_code_ != 0) throw Error{kOperation, kOperand, error_code_};
  TemporaryFile file = value_or_throw(TemporaryFile::create(list_temporary_directories()),
                                      "cannot create", "a temporary file");
  const std::uint64_t limit = limit_.value_or(0);
  for (std::uint64_t position = total_size_ - std::min(total_size_, limit);
       position < total_size_;) {
    const std::string_view bytes = value_or_throw(
        read_at(ring_file_.get(), position % limit, total_size_ - position), kOperation, kOperand);
    if (bytes.empty()) throw Error{kOperation, kOperand, ENODATA};
    value_or_throw(write_all(file.get_fd(), bytes), kOperation, kOperand);
    position += bytes.size();
  }
  return file;
}

}  // namespace retry
