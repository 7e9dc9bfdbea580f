#pragma once

#include <map>
#include <string>
#include <vector>

#include "tools/curl/curl_command.h"
#include "tools/report_file.h"

namespace retry {

// Adds options to a curl command. The user's own arguments keep their order.
class CurlEditor {
 public:
  using Options = std::vector<std::string>;  // Long options and their values.

  // Both arguments must outlive the editor, which must outlive curl's process.
  CurlEditor(const ToolCall& call, const CurlCommand& command);

  // Adds options before the user's, so that a config file can override them.
  void prepend_options(const Options& options);
  // Adds options that override the user's in the operation at `operation_index`.
  void append_options(std::size_t operation_index, const Options& options);
  void set_working_directory(std::string path) { working_directory_ = std::move(path); }

  // Replaces each config file that receives options by an edited copy. Throws Error if that fails.
  Command make_command();

 private:
  std::string get_config_path(std::size_t config_index);

  const ToolCall& call_;
  const CurlCommand& command_;
  Options leading_options_;
  std::map<std::size_t, Options> argv_insertions_;  // by index in argv
  // By index in CurlCommand::config_files, and then by byte offset.
  std::map<std::size_t, std::map<std::size_t, std::string>> config_insertions_;
  std::vector<ReportFile> config_copies_;
  std::string working_directory_;
};

}  // namespace retry
