#include "os/fs/directory.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <memory>

namespace retry {

namespace {

// Closes `directory`, which may be null if opening it has just failed.
OsResult<std::vector<std::string>> read_entry_names(DIR* directory, std::size_t max_count) {
  if (directory == nullptr) return make_os_error("opendir", errno);
  const std::unique_ptr<DIR, int (*)(DIR*)> stream(directory, ::closedir);
  std::vector<std::string> names;
  while (true) {
    errno = 0;
    const dirent* entry = ::readdir(stream.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
    if (names.size() > max_count) return make_os_error("readdir", EOVERFLOW);
  }
  if (errno != 0) return make_os_error("readdir", errno);
  return names;
}

}  // namespace

OsResult<std::vector<std::string>> list_directory(const std::string& directory,
                                                  std::size_t max_count) {
  return read_entry_names(::opendir(directory.c_str()), max_count);
}

OsResult<std::vector<std::string>> list_directory(int fd) {
  const int stream_fd = ::openat(fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (stream_fd < 0) return make_os_error("openat", errno, fd);
  DIR* const directory = ::fdopendir(stream_fd);
  auto names = read_entry_names(directory, SIZE_MAX);
  if (directory == nullptr) ::close(stream_fd);
  return names;
}

// std::filesystem::create_directories would use mode 0777.
OsResult<> create_private_directories(const std::string& path) {
  std::filesystem::path prefix;
  for (const auto& component : std::filesystem::path{path}) {
    prefix /= component;
    if (prefix.has_relative_path() && ::mkdir(prefix.c_str(), 0700) != 0 && errno != EEXIST) {
      return make_os_error("mkdir", errno);
    }
  }
  return {};
}

}  // namespace retry
