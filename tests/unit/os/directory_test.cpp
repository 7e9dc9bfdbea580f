#include "os/fs/directory.h"

#include <filesystem>

#include "support/testing.h"
#include "unit/os/file_system_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(FileSystemFixture, "create_private_directories: creates parents with mode 0700") {
  using std::filesystem::perms;
  REQUIRE(create_private_directories(get_path(GENERATE("a/b", "a//b/"))).has_value());
  for (const char* name : {"a", "a/b"}) {
    CAPTURE(name);
    const auto status = std::filesystem::status(get_path(name));
    CHECK(std::filesystem::is_directory(status));
    CHECK((status.permissions() & perms::all) == perms::owner_all);
  }
}

TEST_CASE_METHOD(FileSystemFixture, "create_private_directories: keeps an existing mode") {
  using std::filesystem::perms;
  std::filesystem::create_directory(get_path("a"));
  std::filesystem::permissions(get_path("a"), perms{0755});
  CHECK(create_private_directories(get_path("a")).has_value());
  CHECK(create_private_directories(get_path("a/b")).has_value());
  CHECK(std::filesystem::status(get_path("a")).permissions() == perms{0755});
}

TEST_CASE_METHOD(FileSystemFixture, "create_private_directories: fails below a regular file") {
  const auto result = create_private_directories(create_file("file", "") + "/a");
  REQUIRE(get_error_code(result) == ENOTDIR);
  CHECK(std::string{result.error().operation} == "mkdir");
}

}  // namespace
}  // namespace retry::test
