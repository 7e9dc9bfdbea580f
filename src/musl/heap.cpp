// Replaces the global operator new and operator delete. musl's malloc calls mmap(2) and munmap(2)
// for the first few blocks of each size class, which dominates the allocation cost of a short run.
// Small blocks are therefore allocated from a static arena until it is exhausted, and are reused
// through free lists.
#include <array>
#include <atomic>
#include <bit>
#include <cassert>
#include <cstdlib>
#include <functional>
#include <new>

namespace {

// Precedes each block in the arena. Its size is the arena's allocation unit.
struct alignas(__STDCPP_DEFAULT_NEW_ALIGNMENT__) BlockHeader {
  std::size_t size_class;  // the block has 2^size_class units, including this header
  BlockHeader* next_free;
};

// musl calls mmap at start-up if the program's thread-local variables exceed 112 bytes. The
// libraries use 27 bytes, and `free_lists` uses 8 for each size class.
constexpr std::size_t kSizeClassCount = 10;
constexpr std::size_t kMaxBlockSize =
    (sizeof(BlockHeader) << (kSizeClassCount - 1)) - sizeof(BlockHeader);

// The pages of the arena use no physical memory until they are written.
std::array<BlockHeader, std::size_t{16} << 10U> arena;
std::atomic<std::size_t> used_unit_count;
// The free lists are thread-local, so there is no lock that a child could inherit from fork(2).
thread_local std::array<BlockHeader*, kSizeClassCount> free_lists;

// Returns a block of at least `size` bytes, or nullptr if the arena is exhausted.
void* allocate_from_arena(std::size_t size) {
  assert(size <= kMaxBlockSize);
  const auto size_class = static_cast<std::size_t>(
      std::bit_width((size + sizeof(BlockHeader) - 1) / sizeof(BlockHeader)));
  if (BlockHeader* block = free_lists[size_class]) {
    free_lists[size_class] = block->next_free;
    return block + 1;
  }
  const std::size_t unit_count = std::size_t{1} << size_class;
  const std::size_t start_index =
      used_unit_count < arena.size() ? used_unit_count.fetch_add(unit_count) : arena.size();
  if (start_index + unit_count >= arena.size()) return nullptr;
  arena[start_index].size_class = size_class;
  return &arena[start_index + 1];
}

}  // namespace

void* operator new(std::size_t size) {
  void* block = size <= kMaxBlockSize ? allocate_from_arena(size) : nullptr;
  if (block == nullptr) block = std::malloc(size);
  if (block == nullptr) throw std::bad_alloc{};
  return block;
}

void operator delete(void* block) noexcept {
  const std::less<const void*> is_before;
  if (is_before(block, arena.data()) || is_before(&arena.back(), block)) {
    std::free(block);
    return;
  }
  BlockHeader* header = static_cast<BlockHeader*>(block) - 1;
  header->next_free = free_lists[header->size_class];
  free_lists[header->size_class] = header;
}

void operator delete(void* block, std::size_t /*size*/) noexcept { operator delete(block); }
