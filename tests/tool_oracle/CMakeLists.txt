add_library(tool_oracle STATIC
  command.cpp comparison.cpp directory.cpp intended_differences.cpp options.cpp runner.cpp
  scenario.cpp server.cpp summary.cpp tools.cpp)
target_link_libraries(tool_oracle PUBLIC differential_common retry_backoff)
target_compile_definitions(tool_oracle PRIVATE
  RETRY_PROGRAM="$<TARGET_FILE:retry>"
  COMPARE_PROGRAM="${CMAKE_CURRENT_BINARY_DIR}/compare_tool")
add_dependencies(tool_oracle retry)

add_executable(compare_tool compare_tool.cpp)
target_link_libraries(compare_tool PRIVATE tool_oracle)

add_executable(tool_oracle_tests tool_oracle_test.cpp)
target_link_libraries(tool_oracle_tests PRIVATE retry_catch tool_oracle)
add_dependencies(tool_oracle_tests compare_tool)
# Each run has its own watchdog, so TIMEOUT only has to be long enough for a long run.
add_catch_tests(tool_oracle TIMEOUT 3600)
