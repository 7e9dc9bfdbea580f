#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/tool_adapter.h"

namespace retry {

// The programs that are installed under the name wget.
enum class WgetVariant { gnu, wget2, busybox };

// The options of a wget command and its config files that affect its files or its log.
struct WgetCommand {
  bool operator==(const WgetCommand&) const = default;

  WgetVariant variant = WgetVariant::gnu;
  std::size_t options_end_index = 0;  // An option that is added here overrides the user's.
  std::vector<std::string> urls{};    // Includes those of a readable --input-file.
  std::optional<std::string> input_file{};
  std::optional<std::string> output_document{};
  std::string directory_prefix{};
  std::string default_page = "index.html";
  std::optional<std::string> log_file{};
  std::optional<bool> forces_directories{};
  std::optional<bool> allows_directories{};
  unsigned backup_count = 0;

  bool adjusts_extension = false;
  bool appends_to_log = false;
  bool compares_timestamps = false;
  bool continues = false;
  bool converts_links = false;
  bool decompresses = false;
  bool deletes_after = false;
  bool gets_page_requisites = false;
  bool has_custom_names = false;  // An option changes how a URL is mapped to a name.
  bool has_site_statistics = false;
  bool has_start_position = false;
  bool has_unknown_urls = false;
  bool is_background = false;
  bool is_quiet = false;
  bool is_recursive = false;
  bool is_spider = false;
  bool keeps_existing_files = false;
  // An option other than -i, -o, -a and -P may name a file by a relative path.
  bool may_use_relative_path = false;
  bool prints_debug_log = false;
  bool prints_headers = false;
  bool saves_error_pages = false;
  bool saves_headers = false;
  bool shows_progress = false;
  bool tries_once = false;
  bool trusts_server_names = false;
  bool unlinks = false;
  bool uses_content_disposition = false;

  bool has_unknown_option = false;
  bool has_unread_config = false;  // Also set if the program is none of the variants.
  bool lacks_last_value = false;
};

WgetCommand parse_wget_command(const ToolCall& call);

}  // namespace retry
