# Parsing the standard headers takes longer than parsing most components, so they are precompiled.
set(standard_headers <algorithm> <array> <chrono> <deque> <expected> <filesystem> <format>
    <functional> <list> <map> <memory> <optional> <ranges> <span> <string> <unordered_set>
    <variant> <vector>)

# Optimizing the implementation of std::format takes about 4 s in every translation unit that calls
# it. libstdc++ 16 declares it `extern template` only for C++20, so these files do that for C++23.
set(format_template [[
#include <format>
#if _GLIBCXX_RELEASE == 16
namespace std::__format {
@keywords@ _Sink_iter<char> __do_vformat_to<char, 1>(_Sink_iter<char>, string_view, format_context&);
}
#endif
]])
set(keywords "extern template")
file(CONFIGURE OUTPUT generated/extern_format.h CONTENT "${format_template}" @ONLY)
set(keywords template)
file(CONFIGURE OUTPUT generated/format_instantiation.cpp CONTENT "${format_template}" @ONLY)
add_library(retry_format_instantiation STATIC
            ${PROJECT_BINARY_DIR}/generated/format_instantiation.cpp)

file(CONFIGURE OUTPUT generated/empty.cpp CONTENT "")
add_library(retry_standard_headers OBJECT ${PROJECT_BINARY_DIR}/generated/empty.cpp)
target_precompile_headers(retry_standard_headers PRIVATE ${standard_headers}
                          ${PROJECT_BINARY_DIR}/generated/extern_format.h)

# -Os compiles much faster than -O3, and only retry_match processes data byte by byte. GCC accepts a
# precompiled header only if it has the same setting of -Os.
set(optimize_for_size $<$<CONFIG:Release>:-Os>)
target_compile_options(retry_standard_headers PRIVATE ${optimize_for_size})
target_compile_options(retry_format_instantiation PRIVATE ${optimize_for_size})

# Applies the options above to `target`. A release disables precompiled headers, and so uses -O3.
function(apply_build_time_options target)
  if(CMAKE_DISABLE_PRECOMPILE_HEADERS OR target STREQUAL retry_match)
    return()
  endif()
  target_compile_options(${target} PRIVATE ${optimize_for_size})
  target_precompile_headers(${target} REUSE_FROM retry_standard_headers)
  target_link_libraries(${target} PRIVATE retry_format_instantiation)
endfunction()
