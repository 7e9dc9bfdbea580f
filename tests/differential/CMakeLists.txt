add_library(differential_common STATIC combination.cpp syscalls.cpp)
target_include_directories(differential_common PUBLIC ..)
target_link_libraries(differential_common PUBLIC retry_util)

add_executable(differential_command command.cpp)
target_link_libraries(differential_command PRIVATE differential_common)

add_library(differential STATIC
  caller.cpp comparison.cpp intended_differences.cpp sample.cpp streams.cpp)
target_link_libraries(differential PUBLIC differential_common retry_backoff Threads::Threads)
target_compile_definitions(differential PRIVATE
  RETRY_PROGRAM="$<TARGET_FILE:retry>"
  COMMAND_PROGRAM="$<TARGET_FILE:differential_command>"
  COMPARE_PROGRAM="${CMAKE_CURRENT_BINARY_DIR}/compare")
add_dependencies(differential retry differential_command)

add_executable(compare compare.cpp)
target_link_libraries(compare PRIVATE differential)

add_executable(differential_tests differential_test.cpp)
target_link_libraries(differential_tests PRIVATE retry_catch differential)
add_dependencies(differential_tests compare)
# Each run has its own watchdog, so TIMEOUT only has to be long enough for scripts/stress.
add_catch_tests(differential TIMEOUT 3600)
