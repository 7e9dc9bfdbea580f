#include "os/process/procfs.h"

#include <unistd.h>

#include <algorithm>

#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("list_children, scan_for_children: list this process as a child of its parent") {
  REQUIRE(proc::is_usable());
  CHECK(proc::read_process_info(::getpid()).value().parent == ::getppid());
  CHECK(std::ranges::count(proc::list_children(::getppid()), ::getpid()) == 1);
  CHECK(std::ranges::count(proc::scan_for_children(::getppid()), ::getpid()) == 1);
}

}  // namespace
}  // namespace retry::test
