#include "os/fs/descriptor_path.h"

#include <array>

#include "util/number.h"

namespace retry {

namespace {

// For <(...), bash uses the first prefix and zsh the second.
constexpr std::array<std::string_view, 2> kDescriptorPrefixes{"/dev/fd/", "/proc/self/fd/"};

}  // namespace

std::optional<int> parse_descriptor_path(std::string_view path) {
  for (const std::string_view prefix : kDescriptorPrefixes) {
    if (path.starts_with(prefix)) return parse_integer<int>(path.substr(prefix.size()));
  }
  return std::nullopt;
}

bool is_stdout_path(std::string_view path) {
  return path == "/dev/stdout" || parse_descriptor_path(path) == 1;
}

bool contains_descriptor_path(std::string_view argument, int fd) {
  for (const std::string_view prefix : kDescriptorPrefixes) {
    for (auto start = argument.find(prefix); start != std::string_view::npos;
         start = argument.find(prefix, start + 1)) {
      const std::size_t end = argument.find_first_not_of("0123456789", start + prefix.size());
      if (parse_descriptor_path(argument.substr(start, end - start)) == fd) return true;
    }
  }
  return false;
}

}  // namespace retry
