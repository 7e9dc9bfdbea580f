#pragma once

#include <optional>
#include <vector>

#include "tools/curl/curl_command.h"

#include "tools/staging/call_staging.h"

namespace retry {

// Returns what curl does with an existing output file, or std::nullopt if it overwrites or
// continues the file.
std::optional<ConflictPolicy> get_conflict_policy(const CurlOperation& operation);

// Returns the request that stages the files of `operation`, or std::nullopt if staging would change
// the result. The operation must have a conflict policy.
std::optional<StagingRequest> make_staging_request(const CurlOperation& operation);

// Returns the names of the files that `operation` saves, as far as its arguments determine them.
std::vector<ExpectedName> list_expected_names(const CurlOperation& operation);

// Returns true if adding --output-dir would change more than the location of the files.
bool depends_on_output_directory(const CurlOperation& operation);

// Returns true if `operation` consists of exactly one transfer.
bool is_single_transfer(const CurlOperation& operation);

// Returns the paths of the files that `operation` may save, as far as its arguments determine them.
std::vector<std::string> list_output_paths(const CurlOperation& operation);
// Returns false only if none of the output files of `operation` exists.
bool may_have_existing_output(const CurlOperation& operation);

// Returns true if curl appends to an output file.
bool resumes_file(const CurlOperation& operation);
// Returns true if a partial file of `operation` is not a prefix that the same command can continue.
bool has_unusable_prefix(const CurlOperation& operation);

}  // namespace retry
