// Replaces memchr with an SSE2 implementation. musl's reads 8 bytes at a time, and would account
// for most of the time spent on scanning output.
#ifdef __SSE2__
#include <emmintrin.h>

#include <bit>
#include <cstddef>
#include <cstdint>

namespace {

constexpr std::size_t kVectorSize = 16;
constexpr std::size_t kStrideSize = 8 * kVectorSize;

__m128i compare_bytes(const char* aligned_address, __m128i needle) {
  return _mm_cmpeq_epi8(_mm_load_si128(reinterpret_cast<const __m128i*>(aligned_address)), needle);
}

bool stride_contains(const char* aligned_address, __m128i needle) {
  __m128i matches = _mm_setzero_si128();
  for (std::size_t offset = 0; offset < kStrideSize; offset += kVectorSize) {
    matches = _mm_or_si128(matches, compare_bytes(aligned_address + offset, needle));
  }
  return _mm_movemask_epi8(matches) != 0;
}

}  // namespace

// `size` may extend past the first match into unmapped memory. Each vector and each stride is
// aligned to its own size and includes a byte that memchr must read, so no load accesses another
// page.
extern "C" void* memchr(const void* bytes, int byte, std::size_t size) noexcept {
  const auto* start = static_cast<const char*>(bytes);
  const auto address = reinterpret_cast<std::uintptr_t>(bytes);
  const __m128i needle = _mm_set1_epi8(static_cast<char>(byte));
  for (std::size_t offset = 0; offset < size;) {
    if ((address + offset) % kStrideSize == 0 && !stride_contains(start + offset, needle)) {
      offset += kStrideSize;
      continue;
    }
    const std::size_t misalignment = (address + offset) % kVectorSize;
    const __m128i matches = compare_bytes(start + offset - misalignment, needle);
    const unsigned match_mask = static_cast<unsigned>(_mm_movemask_epi8(matches)) >> misalignment;
    offset += match_mask != 0 ? static_cast<std::size_t>(std::countr_zero(match_mask))
                              : kVectorSize - misalignment;
    if (match_mask != 0 && offset < size) return const_cast<char*>(start + offset);
  }
  return nullptr;
}
#endif
