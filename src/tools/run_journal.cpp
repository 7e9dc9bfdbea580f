#include "tools/run_journal.h"

#include <cassert>
#include <utility>

#include "os/fs/file.h"
#include "os/fs/path.h"
#include "os/fs/temporary_file.h"
#include "os/process/process.h"
#include "util/number.h"

namespace retry {

// In the file, a record is its number of fields, its kind and its fields, each followed by NUL.

OsResult<RunJournal> RunJournal::open_shared(const std::string& path) {
  return open_file_for_updating(path).transform([](FileDescriptor file) {
    RunJournal journal;
    journal.file_ = std::move(file);
    return journal;
  });
}

OsResult<std::string> RunJournal::share_with_children() {
  assert(records_.empty() && !file_);
  if (!proc::is_usable()) return make_os_error("readlink", ENOENT);
  auto file = create_memory_file().and_then([](const FileDescriptor& memory_file) {
    return open_file_for_updating(get_descriptor_path(memory_file.get()));
  });
  if (!file) return std::unexpected{file.error()};
  file_ = *std::move(file);
  return get_shared_descriptor_path(file_.get());
}

void RunJournal::add_record(std::string_view kind, const Fields& fields) {
  if (!file_) {
    records_.push_back({std::string{kind}, fields});
    return;
  }
  std::string text = std::to_string(fields.size()) + '\0' + std::string{kind} + '\0';
  for (const std::string& field : fields) {
    assert(!field.contains('\0'));
    text.append(field) += '\0';
  }
  value_or_throw(write_all(file_.get(), text), "cannot write", "the run's journal");
}

std::vector<RunJournal::Fields> RunJournal::list_records(std::string_view kind) {
  if (file_) read_new_records();
  std::vector<Fields> result;
  for (const Record& record : records_) {
    if (record.kind == kind) result.push_back(record.fields);
  }
  return result;
}

std::optional<RunJournal::Fields> RunJournal::find_record(std::string_view kind,
                                                          std::string_view key) {
  if (file_) read_new_records();
  for (const Record& record : records_) {
    if (record.kind == kind && record.fields.at(0) == key) return record.fields;
  }
  return std::nullopt;
}

std::vector<RunJournal::Fields> RunJournal::remove_records(std::string_view kind) {
  std::vector<Fields> removed_records = list_records(kind);
  std::erase_if(records_, [kind](const Record& record) { return record.kind == kind; });
  if (file_ && !removed_records.empty()) {
    value_or_throw(truncate_file(file_.get()));
    read_offset_ = 0;
    for (const Record& record : std::exchange(records_, {})) add_record(record.kind, record.fields);
  }
  return removed_records;
}

void RunJournal::read_new_records() {
  std::string text;
  while (true) {
    const auto chunk = value_or_throw(read_at(file_.get(), read_offset_ + text.size()));
    if (chunk.empty()) break;
    text += chunk;
  }

  std::string_view remainder = text;
  const auto consume_string = [&remainder]() -> std::optional<std::string> {
    const std::size_t end = remainder.find('\0');
    if (end == std::string_view::npos) return std::nullopt;
    std::string string{remainder.substr(0, end)};
    remainder.remove_prefix(end + 1);
    return string;
  };
  // An incomplete record is still being written, and is read by a later call.
  while (true) {
    const std::size_t size_before = remainder.size();
    const auto field_count = parse_integer<std::size_t>(consume_string().value_or(""));
    auto kind = consume_string();
    if (!field_count || !kind) return;
    Record record{*std::move(kind), {}};
    while (record.fields.size() < *field_count) {
      auto field = consume_string();
      if (!field) return;
      record.fields.push_back(*std::move(field));
    }
    records_.push_back(std::move(record));
    read_offset_ += size_before - remainder.size();
  }
}

}  // namespace retry
