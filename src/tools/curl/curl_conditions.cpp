#include "tools/curl/curl_conditions.h"

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <format>
#include <tuple>

#include "os/fs/file.h"
#include "os/fs/file_status.h"
#include "os/fs/path.h"
#include "tools/curl/curl_files.h"
#include "util/strings.h"

namespace retry {

namespace {

// The fields of both kinds of record are a key and the value in the first attempt.
constexpr std::string_view kTimeConditionRecord = "curl-time-condition";
constexpr std::string_view kEtagRecord = "curl-etag";

// Its field is the path of an output file that a failed call has overwritten.
constexpr std::string_view kOverwrittenOutputRecord = "curl-overwritten";

// curl sends no condition for a file that does not exist.
constexpr const char* kAbsentConditionPath = "/dev/null/absent";
constexpr std::size_t kMaxEtagBytes = std::size_t{64} << 10U;

// Returns a value for -z that is equivalent to the current state of the file `path`.
std::string read_time_condition(const std::string& path) {
  using namespace std::chrono;
  const auto status = get_file_status(path);
  if (!status) return kAbsentConditionPath;
  const sys_seconds time{floor<seconds>(status->modification_time)};
  const year_month_day date{floor<days>(time)};
  const hh_mm_ss time_of_day{time - floor<days>(time)};
  return std::format("{:04}{:02}{:02} {:02}:{:02}:{:02} GMT", static_cast<int>(date.year()),
                     static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()),
                     time_of_day.hours().count(), time_of_day.minutes().count(),
                     time_of_day.seconds().count());
}

bool is_output_path(const CurlOperation& operation, const std::string& path) {
  const auto normalize = [](const std::string& text) {
    return std::filesystem::path{make_absolute_path(text).value_or(text)}.lexically_normal();
  };
  return std::ranges::contains(list_output_paths(operation), normalize(path), normalize);
}

std::string read_etag(const std::string& path) {
  const std::string text = is_regular_file(path) ? read_file(path, kMaxEtagBytes).value_or("") : "";
  return text.substr(0, text.find('\0'));
}

}  // namespace

std::vector<std::string> CurlConditions::restore_conditions(const CurlOperation& operation) {
  std::vector<std::string> arguments;
  bool has_lost_old_version = false;
  // Without -z, curl would also overwrite the newer files of the other transfers.
  if (operation.time_condition ? is_single_transfer(operation)
                               : operation.etag_compare_file.has_value()) {
    for (const std::string& path : list_output_paths(operation)) {
      conditional_outputs_.push_back({path, get_file_fingerprint(path)});
      has_lost_old_version |= journal_.find_record(kOverwrittenOutputRecord, path).has_value();
    }
  }
  if (const auto& condition = operation.time_condition) {
    // The value is a date or a path, after an optional operator. No file has the name of a date.
    const std::size_t operator_size = condition->find_first_of("+-=") == 0 ? 1 : 0;
    const std::string path = condition->substr(operator_size);
    if (operator_size == 0 && !get_conflict_policy(operation) && is_output_path(operation, path))
      watched_files_.push_back({path, get_file_fingerprint(path)});
    if (const auto value =
            find_original_value(operation, kTimeConditionRecord, path, read_time_condition)) {
      arguments = {"--time-cond", condition->substr(0, operator_size) + *value};
    }
  }
  if (const auto& path = operation.etag_save_file)
    watched_files_.push_back({*path, get_file_fingerprint(*path), true});
  if (const auto& path = operation.etag_compare_file) {
    if (const auto etag = find_original_value(operation, kEtagRecord, *path, read_etag)) {
      auto file = ReportFile::create(call_.program, *etag);
      arguments.insert(arguments.end(), {"--etag-compare", file ? file->get_path() : "/dev/null"});
      if (file) etag_files_.push_back(*std::move(file));
    }
  }
  // Status 304 would confirm a version that the file no longer has.
  if (has_lost_old_version && operation.time_condition)
    arguments.insert(arguments.end(), {"--time-cond", kAbsentConditionPath});
  if (has_lost_old_version && operation.etag_compare_file)
    arguments.insert(arguments.end(), {"--etag-compare", "/dev/null"});
  return arguments;
}

void CurlConditions::invalidate_outputs() {
  for (const WatchedFile& output : conditional_outputs_) {
    if (get_file_fingerprint(output.path) != output.fingerprint &&
        !journal_.find_record(kOverwrittenOutputRecord, output.path)) {
      journal_.add_record(kOverwrittenOutputRecord, {output.path});
    }
  }
  for (const auto& [path, fingerprint, holds_etag] : watched_files_) {
    if (call_.program.changes_directory || !is_regular_file(path) ||
        get_file_fingerprint(path) == fingerprint)
      continue;
    // If this fails, the file stays as bare curl leaves it.
    std::ignore = open_file_for_writing(path).and_then([holds_etag](const FileDescriptor& file) {
      return holds_etag ? truncate_file(file.get())
                        : set_modification_time(file.get(), std::chrono::seconds{1});
    });
  }
}

// Returns what `read_value` returned for `path` in the first attempt, if that has changed.
std::optional<std::string> CurlConditions::find_original_value(const CurlOperation& operation,
                                                               std::string_view kind,
                                                               const std::string& path,
                                                               Reader read_value) {
  // The URL is not a part of the key, because a shell line may sign it again in each attempt.
  const std::string key =
      make_absolute_path(path).value_or(path) + '\n' + join_strings(operation.output_paths, "\n");
  const std::string value = read_value(path);
  const auto record = journal_.find_record(kind, key);
  if (!record) journal_.add_record(kind, {key, value});
  return record && record->at(1) != value ? std::optional{record->at(1)} : std::nullopt;
}

}  // namespace retry
