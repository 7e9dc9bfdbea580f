#include "os/fs/path.h"

#include <filesystem>

#include "support/testing.h"
#include "unit/os/file_system_fixture.h"

namespace retry::test {
namespace {

TEST_CASE("get_parent_directory, get_file_name: split a path at its last slash") {
  const auto [path, directory, file_name] = GENERATE(table<std::string, std::string, std::string>({
      {"/a/b/file", "/a/b/", "file"},
      {"a/file.txt", "a/", "file.txt"},
      {"/file", "/", "file"},
      {"file", "./", "file"},
      {"../.hidden", "../", ".hidden"},
      {"a/..", "a/", ".."},
      {"a/b/", "a/b/", ""},
      {"/", "/", ""},
      {"", "./", ""},
  }));
  CAPTURE(path);
  CHECK(get_parent_directory(path) == directory);
  CHECK(get_file_name(path) == file_name);
}

TEST_CASE_METHOD(FileSystemFixture, "follow_symlink: resolves a relative, missing target") {
  std::filesystem::create_symlink("missing/target", get_path("link"));
  CHECK(value_or_throw(follow_symlink(get_path("link"))) == get_path("missing/target"));
}

TEST_CASE_METHOD(FileSystemFixture, "follow_symlink: returns an absolute target unchanged") {
  const std::string target = std::filesystem::absolute(get_path("target"));
  std::filesystem::create_symlink(target, get_path("link"));
  CHECK(value_or_throw(follow_symlink(get_path("link"))) == target);
}

TEST_CASE_METHOD(FileSystemFixture, "follow_symlink: follows only the first link of a chain") {
  std::filesystem::create_symlink("second", get_path("first"));
  std::filesystem::create_symlink("third", get_path("second"));
  CHECK(value_or_throw(follow_symlink(get_path("first"))) == get_path("second"));
}

TEST_CASE_METHOD(FileSystemFixture, "follow_symlink: fails if the path is not a symbolic link") {
  CHECK(get_error_code(follow_symlink(create_file("file", ""))) == EINVAL);
  CHECK(get_error_code(follow_symlink(get_path("missing"))) == ENOENT);
}

}  // namespace
}  // namespace retry::test
