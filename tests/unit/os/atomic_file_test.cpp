#include "os/fs/atomic_file.h"

#include <filesystem>

#include "os/fs/path.h"
#include "support/testing.h"
#include "unit/os/file_system_fixture.h"

namespace retry::test {
namespace {

AtomicFile create_atomic_file(const std::string& target_path, std::string_view contents) {
  AtomicFile file = value_or_throw(AtomicFile::create(target_path));
  value_or_throw(write_all(file.get_fd(), contents));
  return file;
}

TEST_CASE_METHOD(FileSystemFixture, "AtomicFile: creates a missing target only on commit") {
  const std::string target_path = get_path("target");
  AtomicFile file = create_atomic_file(target_path, "new");
  CHECK_FALSE(file_exists(target_path));
  CHECK(value_or_throw(file.commit()) == AtomicFile::CommitStatus::replaced);
  CHECK(value_or_throw(read_file(target_path)) == "new");
  CHECK(count_entries() == 1);
}

TEST_CASE_METHOD(FileSystemFixture, "AtomicFile: replaces the target and preserves its mode") {
  constexpr std::filesystem::perms kMode{0750};
  const std::string target_path = create_file("target", "old contents");
  std::filesystem::permissions(target_path, kMode);
  const FileDescriptor old_file = value_or_throw(open_file_for_reading(target_path));

  AtomicFile file = create_atomic_file(target_path, "new");
  CHECK(value_or_throw(read_file(target_path)) == "old contents");
  CHECK(value_or_throw(file.commit()) == AtomicFile::CommitStatus::replaced);
  CHECK(value_or_throw(read_file(target_path)) == "new");
  CHECK(std::filesystem::status(target_path).permissions() == kMode);
  CHECK(value_or_throw(read_all(old_file.get(), 100)) == "old contents");
  CHECK(count_entries() == 1);
}

TEST_CASE_METHOD(FileSystemFixture, "AtomicFile: leaves the target unchanged without a commit") {
  const std::string target_path = create_file("target", "old");
  create_atomic_file(target_path, "new");
  CHECK(value_or_throw(read_file(target_path)) == "old");
  CHECK(count_entries() == 1);
}

TEST_CASE_METHOD(FileSystemFixture, "AtomicFile: create fails if the directory does not exist") {
  CHECK(get_error_code(AtomicFile::create(get_path("missing/target"))) == ENOENT);
}

TEST_CASE_METHOD(FileSystemFixture, "AtomicFile: removes the temporary file if commit fails") {
  const std::string target_path = get_path("target");
  std::filesystem::create_directory(target_path);
  const auto result = create_atomic_file(target_path, "new").commit();
  CHECK(get_error_code(result) == EISDIR);
  CHECK(count_entries() == 1);
}

}  // namespace
}  // namespace retry::test
