#include "os/os_error.h"

#include <cstring>
#include <format>
#include <memory>

#include "os/fs/path.h"
#include "support/testing.h"
#include "unit/os/file_system_fixture.h"

namespace retry::test {
namespace {

// Returns the Error that `function` throws, and fails the test if it throws none.
template <class Function>
Error catch_fatal_error(Function function) {
  try {
    function();
  } catch (const Error& error) {
    return error;
  }
  FAIL("expected an exception of type Error");
  std::unreachable();
}

TEST_CASE("to_io_result: returns a byte count regardless of errno") {
  errno = EIO;
  const IoResult result = to_io_result(GENERATE(0, 3), "read", 5);
  CHECK(result.has_value());
  CHECK(get_error_code(result) == 0);
  CHECK_FALSE(has_failed(result));
  CHECK(to_io_result(3, "read") == 3U);
}

TEST_CASE("to_os_result: records the operation, errno and descriptor of a failure") {
  errno = EBADF;
  const OsResult<> result = to_os_result(-1, "fsync", 5);
  REQUIRE_FALSE(result.has_value());
  CHECK(std::string{result.error().operation} == "fsync");
  CHECK(result.error().code == EBADF);
  CHECK(result.error().fd == 5);
  CHECK(result.error().is_one_of({EIO, EBADF}));
  CHECK_FALSE(result.error().is_one_of({EIO}));
  CHECK(to_os_result(0, "fsync").has_value());
}

TEST_CASE("would_block, has_failed: distinguish EAGAIN from other errors") {
  CHECK(would_block(make_os_error("write", EAGAIN)));
  CHECK_FALSE(has_failed(make_os_error("write", EAGAIN)));
  CHECK_FALSE(would_block(make_os_error("write", EPIPE)));
  CHECK(has_failed(make_os_error("write", EPIPE)));
}

TEST_CASE_METHOD(FileSystemFixture, "OsResult: keeps the error code after errno changes") {
  const auto result = open_file_for_reading(get_path("missing"));
  errno = 0;
  CHECK(get_error_code(result) == ENOENT);
}

TEST_CASE("value_or_throw: returns the value of a successful result") {
  CHECK(value_or_throw(OsResult<int>{7}) == 7);
  CHECK(*value_or_throw(OsResult<std::unique_ptr<int>>{std::make_unique<int>(7)}, "cannot read",
                        "stdin") == 7);
  CHECK_NOTHROW(value_or_throw(OsResult<>{}));
}

TEST_CASE("value_or_throw: names the system call and its descriptor, if any") {
  const Error with_fd =
      catch_fatal_error([] { value_or_throw<int>(make_os_error("fstat", EBADF, 0)); });
  CHECK(with_fd.what() ==
        std::format("fstat failed on file descriptor 0: {}", std::strerror(EBADF)));
  CHECK(with_fd.get_code() == EBADF);

  const Error without_fd =
      catch_fatal_error([] { value_or_throw<void>(make_os_error("mkdir", EACCES)); });
  CHECK(without_fd.what() == std::format("mkdir failed: {}", std::strerror(EACCES)));
  CHECK(without_fd.get_code() == EACCES);
}

TEST_CASE("value_or_throw: names the given operation and operand instead of the system call") {
  const Error error = catch_fatal_error(
      [] { value_or_throw<int>(make_os_error("write", EPIPE, 1), "cannot write", "stdout"); });
  CHECK(error.what() == std::format("cannot write stdout: {}", std::strerror(EPIPE)));
  CHECK(error.get_code() == EPIPE);
}

}  // namespace
}  // namespace retry::test
