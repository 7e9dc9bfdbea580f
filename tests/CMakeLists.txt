set(skip_marker TEST-SKIPPED) # printed by skip_unless()
if(RETRY_SANITIZE OR NOT RETRY_STATIC)
  set(test_filter "~[static]~[.]")
endif()

add_library(retry_catch OBJECT support/catch_main.cpp)
target_include_directories(retry_catch PUBLIC .)
target_compile_definitions(retry_catch PUBLIC RETRY_CATCH_VERSION=${Catch2_VERSION_MAJOR}
                                              RETRY_SKIP_MARK="${skip_marker}"
                                              RETRY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(retry_catch PUBLIC Catch2::Catch2)
# Optimizing the test code would only slow down the build.
target_compile_options(retry_catch PUBLIC -O0)
if(RETRY_PINNED_SOURCES) # Zig enables this sanitizer implicitly at -O0.
  target_compile_options(retry_catch PUBLIC -fno-sanitize=undefined)
endif()

function(add_suite name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE retry_catch retry_cli retry::json retry::re2)
  add_catch_tests(${name} TIMEOUT 300 FILTER "${test_filter}"
                  PROPERTIES SKIP_REGULAR_EXPRESSION ${skip_marker})
endfunction()

add_suite(unit)
target_link_libraries(unit_tests PRIVATE ${program_libraries})

add_executable(fake_command support/fake_command.cpp)
target_link_libraries(fake_command PRIVATE retry_os retry_util)

add_executable(delay_proxy support/delay_proxy.cpp)
target_link_libraries(delay_proxy PRIVATE retry_os)

add_suite(e2e)
add_dependencies(e2e_tests retry fake_command delay_proxy simulate)
target_compile_definitions(e2e_tests PRIVATE RETRY_BUILD_DIR="${PROJECT_BINARY_DIR}"
                                             RETRY_STATIC_BUILD=$<BOOL:${link_statically}>
                                             RETRY_CROSS_BUILD=$<BOOL:${CMAKE_CROSSCOMPILING}>)

add_subdirectory(differential)
add_subdirectory(tool_oracle)
