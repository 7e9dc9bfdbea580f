#pragma once

#include <optional>
#include <vector>

#include "tools/repeat_hazard.h"
#include "tools/staging/call_staging.h"
#include "tools/wget/wget_command.h"

namespace retry {

// How a later attempt can handle the files of an earlier one, if they are not staged.
enum class WgetRecovery {
  automatic,  // wget saves no file, or overwrites or continues it.
  // With -N, a partial file is newer than the server's. GNU wget can also compare sizes. If that is
  // not sufficient, later attempts download everything into a staging directory.
  recheck_timestamps,
  // With -nc, wget refuses the file of -O that an earlier attempt has created.
  overwrite_document,
  // With -c, wget would continue the file of -O from a wrong offset, so retry empties it first.
  empty_document,
  impossible,
};

// How a wget command treats files.
struct WgetFilePlan {
  std::optional<StagingRequest> staging_request{};  // Set if staging is useful and possible.
  WgetRecovery recovery = WgetRecovery::automatic;
  RepeatHazard hazard{};  // Applies if `recovery` is not sufficient.
};

WgetFilePlan plan_wget_files(const WgetCommand& command);
WgetFilePlan make_unrecoverable_plan(const RepeatHazard& hazard);

// Returns true if --no-if-modified-since makes `command` detect a partial file of known size.
bool can_compare_sizes(const WgetCommand& command);

// Returns the names of the files that `command` saves, as far as its URLs determine them.
std::vector<ExpectedName> list_expected_names(const WgetCommand& command);

// Returns true if the name of a file depends on the response, and so may differ for an error page.
bool may_change_file_name(const WgetCommand& command);
bool follows_links(const WgetCommand& command);
bool creates_directories(const WgetCommand& command);
// Returns true if `command` downloads exactly one HTTP resource.
bool is_single_transfer(const WgetCommand& command);
// Returns true if `command` writes its downloads to stdout.
bool writes_downloads_to_stdout(const WgetCommand& command);

}  // namespace retry
