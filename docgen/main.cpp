// Regenerates the option lists of the manual and the shell completions from the option table.
//
// With --check, it modifies no file and exits with 1 if one is out of date. It exits with 2 after
// any other error.
#include <algorithm>
#include <array>
#include <exception>
#include <print>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "docgen/reference.h"
#include "os/file_descriptor.h"
#include "os/fs/file.h"
#include "os/fs/path.h"
#include "util/error.h"

namespace retry {
namespace {

constexpr int kExitOutOfDate = 1;
constexpr int kExitError = 2;

// A file with one generated section.
struct GeneratedFile {
  const char* path;  // Relative to the source directory.
  std::string (*generate_section)();
};

constexpr std::array kGeneratedFiles{
    GeneratedFile{"man/retry.1", generate_manual_options},
    GeneratedFile{"completions/retry.bash", generate_bash_options},
    GeneratedFile{"completions/_retry", generate_zsh_options},
    GeneratedFile{"completions/retry.fish", generate_fish_options},
};

// Returns `text` with `section` in place of the lines between the "BEGIN GENERATED" line and the
// "END GENERATED" line.
ParseResult<std::string> replace_generated_section(std::string text, const std::string& section) {
  const std::size_t begin_line_end = text.find('\n', text.find("BEGIN GENERATED"));
  const std::size_t end_marker = text.find("END GENERATED", begin_line_end);
  if (end_marker == std::string::npos) {
    return std::unexpected{"expected a BEGIN GENERATED line followed by an END GENERATED line"};
  }
  return text.replace(begin_line_end + 1, text.rfind('\n', end_marker) - begin_line_end, section);
}

void overwrite_file(const std::string& path, std::string_view text) {
  const FileDescriptor file = value_or_throw(open_file_for_writing(path), "cannot open", path);
  value_or_throw(truncate_file(file.get()), "cannot truncate", path);
  value_or_throw(write_all(file.get(), text), "cannot write", path);
}

// Returns the exit status. `arguments` excludes the program name.
int run_docgen(std::span<const std::string_view> arguments) {
  const bool is_check = !arguments.empty() && arguments.front() == "--check";
  if (is_check) arguments = arguments.subspan(1);
  if (arguments.size() != 1 || arguments.front().starts_with('-')) {
    throw Error{"usage: docgen [--check] SOURCE_DIRECTORY"};
  }

  int exit_status = 0;
  for (const GeneratedFile& file : kGeneratedFiles) {
    const std::string path = std::string{arguments.front()} + "/" + file.path;
    const std::string actual = value_or_throw(read_file(path), "cannot read", path);
    const auto expected = replace_generated_section(actual, file.generate_section());
    if (!expected) throw Error{path + ": " + expected.error()};
    if (actual == *expected) continue;
    if (is_check) {
      std::println(stderr, "docgen: {} differs from the option table; run scripts/generate", path);
      exit_status = kExitOutOfDate;
    } else {
      overwrite_file(path, *expected);
    }
  }
  return exit_status;
}

}  // namespace
}  // namespace retry

int main(int argc, char** argv) try {
  return retry::run_docgen(std::vector<std::string_view>(argv + std::min(argc, 1), argv + argc));
} catch (const std::exception& error) {
  std::fprintf(stderr, "docgen: %s\n", error.what());
  return retry::kExitError;
}
