# Compiled in every test build, so that a change to a parser's interface causes a compile error.
add_library(fuzz_targets OBJECT patterns.cpp targets.cpp)
target_include_directories(fuzz_targets PRIVATE ..)
target_link_libraries(fuzz_targets PUBLIC retry_cli retry::json retry::re2)

if(RETRY_FUZZ)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
endif()
