#pragma once

#ifdef __x86_64__
#include <cpuid.h>
#include <immintrin.h>

namespace retry {

// CPUID is slow in a virtual machine, so callers cache the result. __builtin_cpu_supports would
// execute it at every start-up.
[[gnu::target("xsave")]] inline bool has_avx2() {
  unsigned eax = 0;
  unsigned ebx = 0;
  unsigned ecx = 0;
  unsigned edx = 0;
  constexpr unsigned kXmmAndYmmState = 0b110;  // set in XCR0 if the kernel saves these registers
  return __get_cpuid(1, &eax, &ebx, &ecx, &edx) != 0 && (ecx & bit_OSXSAVE) != 0 &&
         (_xgetbv(0) & kXmmAndYmmState) == kXmmAndYmmState &&
         __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 && (ebx & bit_AVX2) != 0;
}

}  // namespace retry
#endif
