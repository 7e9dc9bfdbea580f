#pragma once

#include <string>
#include <string_view>

namespace retry {

// A reason why repeating a download could give a wrong result once the tool has saved data.
struct RepeatHazard {
  enum class Scope { partial_files, all_files };

  // Returns the text for ToolResult::retry_blocker.
  std::string format() const {
    const char* subject = scope == Scope::all_files ? "which files the attempt saved"
                                                    : "that the attempt left no partial file";
    return std::string{"cannot verify "}
        .append(subject)
        .append(": ")
        .append(cause)
        .append("; use ")
        .append(remedy);
  }

  std::string_view cause;
  std::string_view remedy;
  // With Scope::all_files, the tool would also not overwrite a complete file.
  Scope scope = Scope::partial_files;
};

inline constexpr RepeatHazard kXargsHazard{"xargs supplies arguments that retry does not see",
                                           "xargs retry -a ..., with xargs outside"};

}  // namespace retry
