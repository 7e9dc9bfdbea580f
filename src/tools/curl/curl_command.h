#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/tool_adapter.h"

namespace retry {

// Where options can be added to a curl command.
struct CurlPosition {
  // If set, `offset` is a byte offset in this element of CurlCommand::config_files. Otherwise it is
  // an index in argv.
  std::optional<std::size_t> config_index{};
  std::size_t offset = 0;
};

// A config file that -K names on the command line.
struct CurlConfigFile {
  std::string text{};
  std::string path{};
  std::size_t argument_index = 0;  // The element of argv that ends in `path`.
};

// The options of one operation that affect its files or its exit status. --next starts another.
struct CurlOperation {
  bool writes_files() const { return !output_paths.empty() || uses_remote_name; }

  CurlPosition end{};  // An option that is added here overrides the user's.
  std::vector<std::string> urls{};
  std::size_t output_count = 0;             // The number of URLs that have their own output option.
  std::vector<std::string> output_paths{};  // The values of -o, except for stdout.
  std::string output_directory{};
  std::optional<std::string> header_file{};
  std::optional<std::string> time_condition{};
  std::optional<std::string> etag_compare_file{};
  std::optional<std::string> etag_save_file{};
  std::optional<std::string> resume_offset{};
  std::string write_out{};
  std::optional<bool> fails_on_http_error{};
  std::optional<bool> overwrites_files{};
  bool fails_with_body = false;
  bool uses_remote_name = false;
  bool uses_remote_name_for_all = false;
  bool uses_remote_header_name = false;
  bool names_stdout = false;
  bool skips_existing = false;
  bool sets_file_time = false;
  bool removes_on_error = false;
  bool shows_headers = false;
  bool has_range = false;
  bool is_raw = false;
  bool retries = false;
  bool has_request_data = false;
  bool sends_data_in_query = false;
  bool decompresses = false;
  bool expands_globs = true;
  bool has_unknown_urls = false;
};

// A curl command, merged with its config files.
struct CurlCommand {
  std::vector<CurlOperation> operations{};  // Never empty.
  std::vector<CurlConfigFile> config_files{};
  std::optional<bool> fails_early{};
  bool is_parallel = false;
  bool disables_default_config = false;
  // An option other than -o, --output-dir, -D and -K may name a file by a relative path.
  bool may_use_relative_path = false;
  bool has_unknown_option = false;
  bool has_unread_config = false;
  bool lacks_last_value = false;
};

CurlCommand parse_curl_command(const ToolCall& call);

}  // namespace retry
