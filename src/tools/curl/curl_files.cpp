#include "tools/curl/curl_files.h"

#include <algorithm>
#include <set>

#include "os/fs/path.h"
#include "tools/url.h"

namespace retry {

namespace {

// Returns true if the URLs of `operation` are not literal.
bool has_url_patterns(const CurlOperation& operation) {
  const auto has_glob = [](std::string_view url) {
    if (const std::size_t offset = url.find("://["); offset != std::string_view::npos) {
      url.remove_prefix(offset + 4);  // an IPv6 address
    }
    return url.find_first_of("[{") != std::string_view::npos;
  };
  return operation.has_unknown_urls ||
         (operation.expands_globs && std::ranges::any_of(operation.urls, has_glob));
}

}  // namespace

std::optional<ConflictPolicy> get_conflict_policy(const CurlOperation& operation) {
  if (!operation.writes_files()) return std::nullopt;
  const bool uses_header_name = operation.uses_remote_header_name && operation.uses_remote_name;
  if (operation.overwrites_files == false && !resumes_file(operation))
    return ConflictPolicy::add_number;
  if (uses_header_name && operation.overwrites_files != true) return ConflictPolicy::fail;
  if (!operation.skips_existing) return std::nullopt;
  // --skip-existing tests only the name in the URL.
  return uses_header_name ? ConflictPolicy::overwrite : ConflictPolicy::keep_existing;
}

std::optional<StagingRequest> make_staging_request(const CurlOperation& operation) {
  std::set<std::string> subdirectories;
  if (operation.uses_remote_name) subdirectories.insert("");
  for (const std::string& path : operation.output_paths) {
    if (path.starts_with("/dev/") || path.starts_with("/proc/")) return std::nullopt;
    subdirectories.insert(path.substr(0, path.rfind('/') + 1));
  }
  if (subdirectories.size() != 1) return std::nullopt;
  const std::string& subdirectory = *subdirectories.begin();
  // A pattern makes the names unknown, and `#1` inserts a part of the URL into a path.
  if (has_url_patterns(operation) && subdirectory.contains('#')) return std::nullopt;
  const bool may_test_any_name =
      (has_url_patterns(operation) &&
       (operation.skips_existing || operation.uses_remote_header_name)) ||
      (operation.overwrites_files == false && operation.uses_remote_header_name);
  return StagingRequest{.directory = operation.output_directory,
                        .subdirectory = subdirectory,
                        .policy = get_conflict_policy(operation).value_or(ConflictPolicy::fail),
                        .visible_files = may_test_any_name ? VisibleFiles::whole_directory
                                                           : VisibleFiles::expected_names};
}

std::vector<ExpectedName> list_expected_names(const CurlOperation& operation) {
  std::vector<ExpectedName> names;
  const auto add_name = [&](const std::string& name) {
    names.push_back({name});
    if (operation.overwrites_files != false) return;
    // Newer versions number NAME.EXTENSION as NAME-1.EXTENSION.
    for (std::size_t offset = name.find('.', 1); offset != std::string::npos;
         offset = name.find('.', offset + 1)) {
      names.push_back({name.substr(0, offset), name.substr(offset), '-'});
    }
  };
  for (const std::string& path : operation.output_paths) add_name(get_file_name(path));
  if (!operation.uses_remote_name) return names;
  for (const std::string& url : operation.urls) {
    // Newer versions ignore trailing slashes, and have a default name.
    std::string_view path = split_url(url).path;
    path = path.substr(0, path.find_last_not_of('/') + 1);
    path = path.substr(path.find_last_of("/\\") + 1);
    add_name(path.empty() ? "curl_response" : std::string{path});
  }
  return names;
}

bool depends_on_output_directory(const CurlOperation& operation) {
  // With -J, curl 7 applies -R and --remove-on-error to the name in its working directory.
  return operation.write_out.contains("filename_effective") ||
         operation.write_out.contains("%{json}") ||
         (operation.uses_remote_header_name &&
          (operation.sets_file_time || operation.removes_on_error));
}

bool is_single_transfer(const CurlOperation& operation) {
  return operation.urls.size() == 1 && !has_url_patterns(operation);
}

std::vector<std::string> list_output_paths(const CurlOperation& operation) {
  std::vector<std::string> paths = operation.output_paths;
  if (operation.uses_remote_name) {
    for (const ExpectedName& name : list_expected_names(operation))
      paths.push_back(name.stem + name.extension);
  }
  if (!operation.output_directory.empty()) {
    for (std::string& path : paths) path.insert(0, operation.output_directory + '/');
  }
  return paths;
}

bool may_have_existing_output(const CurlOperation& operation) {
  return has_url_patterns(operation) ||
         std::ranges::any_of(list_output_paths(operation), file_exists);
}

bool resumes_file(const CurlOperation& operation) {
  return operation.writes_files() && operation.resume_offset.value_or("0") != "0";
}

bool has_unusable_prefix(const CurlOperation& operation) {
  return resumes_file(operation) && !operation.skips_existing &&
         (operation.resume_offset != "-" || operation.shows_headers || operation.has_range ||
          operation.is_raw || (operation.has_request_data && !operation.sends_data_in_query));
}

}  // namespace retry
