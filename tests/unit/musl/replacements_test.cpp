// These tests cover src/musl in a release build, and the C library in any other build.
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <thread>

#include "support/random_generator.h"
#include "support/testing.h"

namespace retry::test {
namespace {

TEST_CASE("memchr: finds the first match at any alignment without reading the next page") {
  const auto page_size = static_cast<std::size_t>(::sysconf(_SC_PAGESIZE));
  auto* memory = static_cast<char*>(
      ::mmap(nullptr, 2 * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  char* end = memory + page_size;
  REQUIRE(::mprotect(end, page_size, PROT_NONE) == 0);
  std::size_t mismatch_count = 0;
  for (std::size_t size = 1; size < 400; ++size) {
    char* start = end - size;
    if (std::memchr(start, '\xfe', size) != nullptr) ++mismatch_count;
    start[-1] = end[-1] = '\xfe';
    for (std::size_t index = 0; index < size; ++index) {
      start[index] = '\xfe';
      if (std::memchr(start, '\xfe', index) != nullptr) ++mismatch_count;
      if (std::memchr(start, '\xfe', size) != start + index) ++mismatch_count;
      start[index] = 0;
    }
    start[-1] = 0;
  }
  CHECK(mismatch_count == 0);
  ::munmap(memory, 2 * page_size);
}

TEST_CASE("operator new: preserves block contents across sizes and cross-thread frees") {
  RandomGenerator random(5);
  std::vector<std::string> blocks(300);
  std::size_t mismatch_count = 0;
  const auto reallocate_blocks = [&] {
    for (int iteration = 0; iteration < 5000; ++iteration) {
      const std::size_t index = random.next_integer(blocks.size() - 1);
      const auto fill_byte = static_cast<char>(index);
      if (blocks[index].find_first_not_of(fill_byte) != std::string::npos) ++mismatch_count;
      std::string(random.next_integer(std::size_t{1} << random.next_integer(14)), fill_byte)
          .swap(blocks[index]);
    }
  };
  reallocate_blocks();
  std::thread(reallocate_blocks).join();
  reallocate_blocks();
  CHECK(mismatch_count == 0);
}

}  // namespace
}  // namespace retry::test
