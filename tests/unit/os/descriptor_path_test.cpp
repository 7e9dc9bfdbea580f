#include "os/fs/descriptor_path.h"

#include "support/testing.h"

namespace retry::test {

namespace {

TEST_CASE("contains_descriptor_path: finds a path inside an argument") {
  for (const int fd : {63, 11}) {
    CHECK(contains_descriptor_path("a=@/dev/fd/63;b=/proc/self/fd/11", fd));
  }
  CHECK_FALSE(contains_descriptor_path("/dev/fd/ /dev/fd/99999999999999", 9));
}

}  // namespace

}  // namespace retry::test
