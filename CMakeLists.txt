cmake_minimum_required(VERSION 4.4)
project(retry VERSION 2.0.0 LANGUAGES CXX
        DESCRIPTION "Rerun a failing command under a backoff policy")

# Releases, lint and fuzzing use Clang. The oldest of those is Zig's Clang 20.
if(NOT (CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
   AND NOT (CMAKE_CXX_COMPILER_ID STREQUAL Clang
            AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 20))
  message(FATAL_ERROR "retry requires GCC 16 or Clang 20, or later; found "
                      "${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

option(RETRY_STATIC "Link statically if the static libraries exist, which halves the start-up time" ON)
option(RETRY_WERROR "Treat warnings as errors" OFF)
option(RETRY_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(RETRY_TESTS "Build the tests and the benchmarks" OFF)
option(RETRY_FUZZ "Build the libFuzzer targets; requires Clang and RETRY_SANITIZE" OFF)
set(RETRY_PINNED_SOURCES "" CACHE PATH "Directory of the library sources for a release")

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target as one translation unit")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
# A static library is compiled without waiting for the libraries that it depends on.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion
                    -ffunction-sections -fdata-sections $<$<BOOL:${RETRY_WERROR}>:-Werror>)
add_compile_options(-UNDEBUG) # Assertions are enabled in every build type.
add_link_options(-Wl,--gc-sections)
if(RETRY_SANITIZE)
  # The vptr check opens a pipe, so it reports false positives in tests that exhaust descriptors.
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize=vptr
                      -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=address,undefined)
endif()

if(RETRY_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()

find_package(Threads REQUIRED)
if(RETRY_PINNED_SOURCES)
  include(cmake/pinned_libraries.cmake)
else()
  include(cmake/libraries.cmake)
endif()
include(cmake/precompiled_headers.cmake)

add_subdirectory(src)
# The definition of memchr must not follow musl's declaration, which lacks noexcept.
set_target_properties(retry_musl PROPERTIES UNITY_BUILD OFF)

add_executable(retry src/main.cpp)
target_link_libraries(retry PRIVATE retry_cli ${program_libraries})
target_link_options(retry PRIVATE ${program_link_options})

include(cmake/packaging.cmake)

if(RETRY_TESTS OR RETRY_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
if(RETRY_TESTS)
  enable_testing()
  include(cmake/discover_tests.cmake)
  add_subdirectory(bench)
  add_subdirectory(docgen)
  add_subdirectory(tests)
endif()
