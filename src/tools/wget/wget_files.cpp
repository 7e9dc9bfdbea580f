#include "tools/wget/wget_files.h"

#include <algorithm>

#include "os/fs/descriptor_path.h"
#include "os/fs/path.h"
#include "tools/url.h"
#include "util/percent_encoding.h"

namespace retry {

namespace {

// wget shortens a name that is close to the file system's limit.
constexpr std::size_t kMaxPredictableNameBytes = 200;

constexpr RepeatHazard kNumberedWgetHazard{
    "wget would not overwrite them, and retry cannot stage this command", "-O FILE or -c",
    RepeatHazard::Scope::all_files};
constexpr RepeatHazard kSkippingWgetHazard{"-nc would keep it, and retry cannot stage this command",
                                           "-O FILE, -c or -N"};
// wget follows the links of a file that it skips only if the name ends in .html.
constexpr RepeatHazard kSkippingRecursionHazard{"wget would skip them and miss their links",
                                                "-r without -nc", RepeatHazard::Scope::all_files};
// BusyBox fails on a complete file. wget2 saves a second file if the server ignores ranges.
constexpr RepeatHazard kMultipleResumeHazard{"this wget cannot continue several files",
                                             "one URL in each call",
                                             RepeatHazard::Scope::all_files};
constexpr RepeatHazard kTimestampWgetHazard{"-N would keep it, and retry cannot stage this command",
                                            "-O FILE, or -r without -N"};
constexpr RepeatHazard kPrefixWgetHazard{"-c would append to data that is not a prefix of the body",
                                         "-c with a plain download, or no -c",
                                         RepeatHazard::Scope::all_files};

// Returns the last segment and the query of `url`, without decoding them.
std::string get_encoded_name(const WgetCommand& command, std::string_view url) {
  const UrlParts parts = split_url(url);
  std::string name{parts.last_segment.empty() ? command.default_page : parts.last_segment};
  if (parts.query) name.append("?").append(*parts.query);
  return name;
}

std::string get_decoded_name(const WgetCommand& command, std::string_view url) {
  std::string name;
  for (const char character : percent_decode(get_encoded_name(command, url))) {
    if (character == '/') {
      name += "%2F";
    } else {
      name += character;
    }
  }
  return name;
}

bool is_plain_name(std::string_view name) {
  return name.size() <= kMaxPredictableNameBytes && name != "." && name != ".." &&
         std::ranges::none_of(name, [](unsigned char byte) { return byte < ' ' || byte == 0x7f; });
}

// Returns true if the URLs determine every name that wget tests for.
bool are_names_known(const WgetCommand& command) {
  const auto is_predictable = [&command](const std::string& url) {
    const bool is_ftp_pattern = !is_http_url(url) && url.find_first_of("*?[") != std::string::npos;
    return !is_ftp_pattern && is_plain_name(get_decoded_name(command, url));
  };
  return !command.has_unknown_urls && !command.has_custom_names &&
         !command.uses_content_disposition && !command.trusts_server_names &&
         std::ranges::all_of(command.urls, is_predictable);
}

// Returns the existing files that wget must find under `policy`.
VisibleFiles get_visible_files(const WgetCommand& command, ConflictPolicy policy) {
  const bool may_skip_files = policy == ConflictPolicy::keep_existing ||
                              policy == ConflictPolicy::overwrite_if_newer ||
                              command.compares_timestamps;
  if (may_skip_files && (follows_links(command) || creates_directories(command)))
    return VisibleFiles::whole_tree;
  // Otherwise an existing file only changes a name, which is corrected when the file is published.
  // That cannot reproduce the numbering of -E, or the links of -k.
  const bool needs_exact_names =
      may_skip_files || command.adjusts_extension || command.converts_links;
  return needs_exact_names && !are_names_known(command) ? VisibleFiles::whole_directory
                                                        : VisibleFiles::expected_names;
}

// Adds a staging request to `plan` if `can_stage` is true.
WgetFilePlan add_staging(WgetFilePlan plan, const WgetCommand& command, ConflictPolicy policy,
                         bool can_stage) {
  if (can_stage) {
    plan.staging_request = {.directory = command.directory_prefix,
                            .policy = policy,
                            .backup_count = command.backup_count,
                            .visible_files = get_visible_files(command, policy)};
  }
  return plan;
}

// Returns the plan for a command that cannot continue or update its own files. It can still be
// staged while none of its files exists, and then each attempt starts from the beginning.
WgetFilePlan plan_first_download(const WgetCommand& command, const RepeatHazard& hazard) {
  WgetFilePlan plan = add_staging(make_unrecoverable_plan(hazard), command,
                                  ConflictPolicy::keep_existing, !command.converts_links);
  if (plan.staging_request) {
    plan.staging_request->policy =
        command.backup_count > 0 ? ConflictPolicy::rotate_backups : ConflictPolicy::add_number;
    plan.staging_request->requires_absent_files = true;
  }
  return plan;
}

bool changes_saved_data(const WgetCommand& command) {
  return command.saves_headers || command.converts_links;
}

WgetFilePlan plan_output_document(const WgetCommand& command) {
  // With these options, wget2 1.99 writes to another file than that of -O.
  if (command.variant == WgetVariant::wget2 &&
      (command.uses_content_disposition || command.adjusts_extension))
    return make_unrecoverable_plan(kNumberedWgetHazard);
  if (writes_downloads_to_stdout(command)) return {};
  if (command.variant == WgetVariant::gnu && command.keeps_existing_files &&
      !command.converts_links) {
    return {.recovery = WgetRecovery::overwrite_document, .hazard = kSkippingWgetHazard};
  }
  if (command.variant == WgetVariant::wget2 && command.keeps_existing_files) {
    return make_unrecoverable_plan(kSkippingWgetHazard);
  }
  if (command.continues && (!is_single_transfer(command) || changes_saved_data(command))) {
    return {.recovery = WgetRecovery::empty_document, .hazard = kPrefixWgetHazard};
  }
  if (command.variant == WgetVariant::wget2 && command.compares_timestamps) {
    return make_unrecoverable_plan(kTimestampWgetHazard);
  }
  return {};
}

WgetFilePlan plan_timestamping(const WgetCommand& command) {
  // These options would read, extend or remove a placeholder.
  const bool can_use_placeholders = !follows_links(command) && !creates_directories(command) &&
                                    !command.continues && !command.converts_links &&
                                    !command.deletes_after && !command.unlinks;
  if (command.backup_count > 0) {
    // wget2 1.99 makes no backup of a file that -N updates.
    return can_use_placeholders && command.variant == WgetVariant::gnu
               ? add_staging(make_unrecoverable_plan(kNumberedWgetHazard), command,
                             ConflictPolicy::rotate_backups, true)
               : plan_first_download(command, kNumberedWgetHazard);
  }
  return add_staging({.recovery = WgetRecovery::recheck_timestamps, .hazard = kTimestampWgetHazard},
                     command, ConflictPolicy::overwrite_if_newer, can_use_placeholders);
}

WgetFilePlan plan_continuation(const WgetCommand& command) {
  const bool saves_second_file = command.deletes_after || (command.variant == WgetVariant::wget2 &&
                                                           command.uses_content_disposition);
  if (changes_saved_data(command) || command.backup_count > 0 || saves_second_file) {
    return plan_first_download(command, kPrefixWgetHazard);
  }
  if (command.variant == WgetVariant::gnu || is_single_transfer(command)) return {};
  return plan_first_download(command, kMultipleResumeHazard);
}

}  // namespace

bool follows_links(const WgetCommand& command) {
  return command.is_recursive || command.gets_page_requisites;
}

bool creates_directories(const WgetCommand& command) {
  return command.forces_directories == true ||
         (follows_links(command) && command.allows_directories != false);
}

WgetFilePlan make_unrecoverable_plan(const RepeatHazard& hazard) {
  return {.recovery = WgetRecovery::impossible, .hazard = hazard};
}

WgetFilePlan plan_wget_files(const WgetCommand& command) {
  if (command.is_spider) return {};
  if (command.output_document) return plan_output_document(command);
  const WgetFilePlan numbered_plan = make_unrecoverable_plan(kNumberedWgetHazard);
  if (command.variant == WgetVariant::busybox) {
    return command.continues ? plan_continuation(command)
                             : add_staging(numbered_plan, command, ConflictPolicy::fail, true);
  }

  // -k overrides -nc for GNU wget, and -c does so for wget2.
  const bool is_gnu = command.variant == WgetVariant::gnu;
  if (command.keeps_existing_files && !(is_gnu ? command.converts_links : command.continues)) {
    // With -E, GNU wget tests only for the name without the added extension.
    const bool may_overwrite = is_gnu && command.adjusts_extension;
    return add_staging(
        make_unrecoverable_plan(follows_links(command) ? kSkippingRecursionHazard
                                                       : kSkippingWgetHazard),
        command, may_overwrite ? ConflictPolicy::overwrite_if_newer : ConflictPolicy::keep_existing,
        !command.deletes_after && !(command.converts_links && follows_links(command)) &&
            !command.compares_timestamps && command.backup_count == 0);
  }
  const bool overwrites = is_gnu ? creates_directories(command)
                                 : follows_links(command) && command.allows_directories != false;
  // --start-pos appends wherever wget would otherwise overwrite.
  if (command.has_start_position &&
      (overwrites || command.compares_timestamps || command.backup_count > 0)) {
    return plan_first_download(command, kNumberedWgetHazard);
  }
  if (command.compares_timestamps) return plan_timestamping(command);
  if (command.continues && !command.has_start_position) return plan_continuation(command);
  if (command.backup_count > 0 && (is_gnu || !overwrites)) {
    return add_staging(numbered_plan, command, ConflictPolicy::rotate_backups,
                       !follows_links(command));
  }
  if (overwrites) return {};
  // Converted links would refer to names that may change when the files are published. With several
  // start URLs, wget saves a URL a second time if its first download has failed.
  return add_staging(
      numbered_plan, command, ConflictPolicy::add_number,
      !follows_links(command) || (!command.converts_links && command.urls.size() <= 1));
}

bool may_change_file_name(const WgetCommand& command) {
  return !command.output_document && (command.uses_content_disposition ||
                                      command.adjusts_extension || command.trusts_server_names);
}

bool can_compare_sizes(const WgetCommand& command) {
  return command.variant == WgetVariant::gnu && !(command.continues && changes_saved_data(command));
}

std::vector<ExpectedName> list_expected_names(const WgetCommand& command) {
  std::vector<ExpectedName> names;
  if (creates_directories(command)) return names;
  for (const std::string& url : command.urls) {
    // The variants decode different parts of a URL.
    const std::string encoded_name = get_encoded_name(command, url);
    const std::string decoded_name = get_decoded_name(command, url);
    if (!is_plain_name(decoded_name)) continue;
    names.push_back({decoded_name});
    if (encoded_name != decoded_name && !encoded_name.contains('/'))
      names.push_back({encoded_name});
    if (command.adjusts_extension) {
      names.insert(names.end(), {{decoded_name, ".html"}, {decoded_name, ".css"}});
    }
  }
  return names;
}

bool is_single_transfer(const WgetCommand& command) {
  return command.urls.size() == 1 && !command.has_unknown_urls && !follows_links(command) &&
         is_http_url(command.urls.front());
}

bool writes_downloads_to_stdout(const WgetCommand& command) {
  return command.output_document &&
         (command.output_document == "-" || is_stdout_path(*command.output_document));
}

}  // namespace retry
