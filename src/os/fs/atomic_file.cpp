#include "os/fs/atomic_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <cstdio>
#include <format>
#include <map>

#include "os/fs/path.h"
#include "os/random_bytes.h"
#include "os/scratch_buffer.h"

namespace retry {

namespace {

using ExtendedAttributes = std::map<std::string, std::string>;

// Omits the attributes that apply only to the file's current contents.
OsResult<ExtendedAttributes> read_extended_attributes(const std::string& path) {
  // XATTR_LIST_MAX and XATTR_SIZE_MAX.
  constexpr std::size_t kMaxSize = std::size_t{64} << 10U;
  std::string names(kMaxSize, '\0');
  const IoResult list_size =
      to_io_result(::listxattr(path.c_str(), names.data(), names.size()), "listxattr");
  if (!list_size && list_size.error().code != ENOTSUP) return std::unexpected{list_size.error()};

  char* const buffer = get_scratch_buffer().data();
  ExtendedAttributes attributes;
  for (std::size_t offset = 0; offset < list_size.value_or(0);
       offset = names.find('\0', offset) + 1) {
    const std::string name = &names[offset];
    if (name == "security.capability" || name == "security.ima" || name == "security.evm") continue;
    const IoResult size =
        to_io_result(::getxattr(path.c_str(), name.c_str(), buffer, kMaxSize), "getxattr");
    if (!size) return std::unexpected{size.error()};
    attributes[name] = {buffer, *size};
  }
  return attributes;
}

OsResult<> copy_extended_attributes(const std::string& source_path, int fd) {
  // `fd` may have inherited an ACL from its directory that the source does not have.
  constexpr const char* kAclName = "system.posix_acl_access";
  const IoResult acl_size = to_io_result(::fgetxattr(fd, kAclName, nullptr, 0), "fgetxattr", fd);
  if (!acl_size && !acl_size.error().is_one_of({ENODATA, ENOTSUP})) {
    return std::unexpected{acl_size.error()};
  }
  if (acl_size.value_or(0) > 0 && ::fremovexattr(fd, kAclName) != 0) {
    return make_os_error("fremovexattr", errno, fd);
  }

  const auto attributes = read_extended_attributes(source_path);
  if (!attributes) return std::unexpected{attributes.error()};
  char* const buffer = get_scratch_buffer().data();
  for (const auto& [name, value] : *attributes) {
    // Skip an equal value: an SELinux label is usually equal, and setting it may be denied.
    const IoResult size =
        to_io_result(::fgetxattr(fd, name.c_str(), buffer, value.size() + 1), "fgetxattr", fd);
    if (size && value == std::string_view{buffer, *size}) continue;
    if (::fsetxattr(fd, name.c_str(), value.data(), value.size(), 0) != 0) {
      return make_os_error("fsetxattr", errno, fd);
    }
  }
  return {};
}

OsResult<std::string> generate_temporary_path(const std::string& target_path) {
  return get_random_value<std::uint64_t>().transform([&target_path](std::uint64_t suffix) {
    return std::format("{}.retry-{:016x}", get_parent_directory(target_path), suffix);
  });
}

}  // namespace

OsResult<AtomicFile> AtomicFile::create(const std::string& target_path) {
  // An existing target may be private, and its mode is not copied until commit().
  const mode_t mode = file_exists(target_path) ? 0600 : 0666;

  // An O_TMPFILE file leaves nothing behind even after SIGKILL, but linking it requires /proc.
  if (auto file = open_file(get_parent_directory(target_path), O_TMPFILE | O_RDWR, mode);
      file && file_exists(get_descriptor_path(file->get()))) {
    return AtomicFile{target_path, *std::move(file), ""};
  }

  return generate_temporary_path(target_path).and_then([&](const std::string& path) {
    return open_file(path, O_RDWR | O_CREAT | O_EXCL, mode).transform([&](FileDescriptor file) {
      return AtomicFile{target_path, std::move(file), path};
    });
  });
}

AtomicFile::AtomicFile(std::string target_path, FileDescriptor file, std::string temporary_path)
    : target_path_(std::move(target_path)),
      file_(std::move(file)),
      temporary_path_(std::move(temporary_path)) {}

AtomicFile::AtomicFile(AtomicFile&& other) noexcept
    : target_path_(std::move(other.target_path_)),
      file_(std::move(other.file_)),
      temporary_path_(std::exchange(other.temporary_path_, {})) {}

AtomicFile::~AtomicFile() {
  if (!temporary_path_.empty()) ::unlink(temporary_path_.c_str());
}

OsResult<AtomicFile::CommitStatus> AtomicFile::commit() {
  if (const auto copied = copy_target_metadata(); !copied) {
    // On a failing or full disk, writing the target in place would risk its old contents.
    if (copied.error().is_one_of({EIO, ENOSPC, EDQUOT, ENOMEM})) {
      return std::unexpected{copied.error()};
    }
    return CommitStatus::not_replaceable;
  }
  if (::fsync(get_fd()) != 0) return make_os_error("fsync", errno, get_fd());
  if (const auto linked = link_temporary_file(); !linked) return std::unexpected{linked.error()};

  if (::rename(temporary_path_.c_str(), target_path_.c_str()) != 0) {
    // EBUSY is for a bind mount, and EPERM for another user's file in a sticky directory.
    if (errno == EBUSY || errno == EPERM) return CommitStatus::not_replaceable;
    return make_os_error("rename", errno);
  }
  temporary_path_.clear();
  return CommitStatus::replaced;
}

OsResult<> AtomicFile::copy_target_metadata() const {
  const int fd = get_fd();
  struct stat target{};
  if (::stat(target_path_.c_str(), &target) != 0) {
    if (errno == ENOENT) return {};
    return make_os_error("stat", errno);
  }
  struct stat temporary{};
  if (::fstat(fd, &temporary) != 0) return make_os_error("fstat", errno, fd);

  // Only root may change the owner, so that is optional. The group is required: with another group,
  // the same mode would grant access to other users.
  const bool has_same_owner =
      target.st_uid == temporary.st_uid || ::fchown(fd, target.st_uid, target.st_gid) == 0;
  if (target.st_gid != temporary.st_gid &&
      ::fchown(fd, static_cast<uid_t>(-1), target.st_gid) != 0) {
    return make_os_error("fchown", errno, fd);
  }

  if (const auto copied = copy_extended_attributes(target_path_, fd); !copied) return copied;

  // The set-user-ID and set-group-ID bits must not be copied to a file with another owner.
  const mode_t mode = target.st_mode & (has_same_owner ? 07777 : 0777);
  if (::fchmod(fd, mode) != 0 && (temporary.st_mode & 07777) != mode) {
    return make_os_error("fchmod", errno, fd);
  }
  return {};
}

// Links an O_TMPFILE file into the target's directory, because rename(2) needs a source path.
OsResult<> AtomicFile::link_temporary_file() {
  if (!temporary_path_.empty()) return {};
  const auto path = generate_temporary_path(target_path_);
  if (!path) return std::unexpected{path.error()};
  const std::string source = get_descriptor_path(get_fd());
  if (::linkat(AT_FDCWD, source.c_str(), AT_FDCWD, path->c_str(), AT_SYMLINK_FOLLOW) != 0) {
    return make_os_error("linkat", errno, get_fd());
  }
  temporary_path_ = *path;
  return {};
}

}  // namespace retry
