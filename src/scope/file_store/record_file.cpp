#include "scope/file_store/record_file.h"

#include <format>

#include "os/fs/path.h"
#include "os/ipc/pipe.h"
#include "scope/record_format.h"

namespace retry {
namespace {

std::string format_part_reference(int part_index) {
  return std::format(R"({{"version":{},"part":{}}})", kRecordVersion, part_index);
}

}  // namespace

RecordFile::RecordFile(const FileDescriptor& file, std::string path_prefix)
    : file_(file),
      path_prefix_(std::move(path_prefix)),
      lock_(value_or_throw(FileLock::acquire(file), "cannot lock", "the scope record")) {
  auto text = read_all(file.get(), kMaxRecordBytes + 1);
  if (!text) throw Error{"cannot read", "the scope record", text.error().code};
  file_size_ = text->size();
  text_ = std::move(*text);
  for (const int part_index : {0, 1}) {
    if (text_.starts_with(format_part_reference(part_index))) part_index_ = part_index;
  }
  if (!part_index_) return;
  // If the part file is missing or empty, `text_` remains the reference, which decodes as corrupt.
  text = read_file(get_part_path(*part_index_), kMaxRecordBytes + 1);
  if (!text && text.error().code != ENOENT)
    throw Error{"cannot read", "the scope record", text.error().code};
  if (text && !text->empty()) text_ = std::move(*text);
}

void RecordFile::replace_text(const std::string& text) {
  const bool is_large = text.size() >= kPageBytes;
  const int part_index = part_index_ == 0 ? 1 : 0;
  if (is_large)
    value_or_throw(rewrite_private_file(get_part_path(part_index), text), "cannot write",
                   "the scope record");
  value_or_throw(
      overwrite_atomically(file_, file_size_, is_large ? format_part_reference(part_index) : text),
      "cannot write", "the scope record");
  if (is_large || !part_index_) return;
  for (const int unused_index : {0, 1}) std::ignore = remove_file(get_part_path(unused_index));
}

}  // namespace retry
