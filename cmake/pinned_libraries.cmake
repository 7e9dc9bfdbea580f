# Defines the same targets and variables as libraries.cmake, and program_libraries, from the sources
# that scripts/musl.sh has extracted to RETRY_PINNED_SOURCES. The compiler is Zig's Clang, and the
# C library is musl.
set(sources_directory ${RETRY_PINNED_SOURCES})

set(CMAKE_LINK_DEPENDS_USE_LINKER OFF) # Zig's linker rejects --dependency-file.
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
set(CMAKE_STRIP "") # The host's strip cannot read a program for another architecture.
enable_language(C)
add_compile_options(-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=)

set(link_statically ON)
set(program_libraries retry_musl)
set(program_link_options -s -Wl,-T,${CMAKE_CURRENT_LIST_DIR}/cold_sections.ld)

# add_pinned_library(<name> <include directory> [<source>...])
#
# Adds the target retry::<name>, which is header-only if there is no <source>.
function(add_pinned_library name include_directory)
  if(ARGN)
    add_library(pinned_${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
    # These libraries reuse file-local names, so a unity build would not compile.
    set_target_properties(pinned_${name} PROPERTIES UNITY_BUILD OFF)
    target_compile_options(pinned_${name} PRIVATE -w -DNDEBUG)
    target_include_directories(pinned_${name} SYSTEM PUBLIC ${include_directory})
  else()
    add_library(pinned_${name} INTERFACE)
    target_include_directories(pinned_${name} SYSTEM INTERFACE ${include_directory})
  endif()
  add_library(retry::${name} ALIAS pinned_${name})
endfunction()

add_pinned_library(cli11 ${sources_directory}/cli11/include)
# Each validator is a global object that is constructed at start-up, and retry uses none.
target_compile_definitions(pinned_cli11 INTERFACE CLI11_DISABLE_EXTRA_VALIDATORS=1)
add_pinned_library(json ${sources_directory}/json/include)

set(hiredis_sources alloc.c async.c hiredis.c net.c read.c sds.c)
list(TRANSFORM hiredis_sources PREPEND ${sources_directory}/hiredis/)
add_pinned_library(hiredis ${sources_directory} ${hiredis_sources})

file(GLOB mbedtls_sources ${sources_directory}/mbedtls/library/*.c)
add_pinned_library(mbedtls ${sources_directory}/mbedtls/include ${mbedtls_sources})
# Debian's package of this version disables the same optimization as defective.
target_compile_definitions(pinned_mbedtls PRIVATE MBEDTLS_ALIGNMENT_DISABLE_EFFICENT_UNALIGNED_ACCESS)
# Mbed TLS calls getrandom only on glibc and Midipix, and otherwise requires /dev/random.
set_source_files_properties(${sources_directory}/mbedtls/library/entropy_poll.c
                            PROPERTIES COMPILE_DEFINITIONS __midipix__)

# Only the files that RE2 needs in order to link, on either architecture.
set(abseil_sources
    base/internal/cycleclock base/internal/low_level_alloc base/internal/raw_logging
    base/internal/spinlock base/internal/spinlock_wait base/internal/sysinfo
    base/internal/thread_identity base/internal/tracing base/internal/unscaledcycleclock
    base/throw_delegate
    container/internal/hashtablez_sampler container/internal/raw_hash_set
    debugging/internal/address_is_readable debugging/stacktrace
    hash/internal/city hash/internal/hash
    numeric/int128
    strings/ascii strings/internal/str_format/arg strings/internal/str_format/bind
    strings/internal/str_format/extension strings/internal/str_format/float_conversion
    strings/internal/str_format/output strings/internal/str_format/parser strings/numbers
    synchronization/internal/create_thread_identity synchronization/internal/futex_waiter
    synchronization/internal/kernel_timeout synchronization/internal/per_thread_sem
    synchronization/internal/waiter_base synchronization/mutex
    time/clock time/duration time/time)
list(TRANSFORM abseil_sources REPLACE .+ ${sources_directory}/abseil/absl/\\0.cc)
add_pinned_library(abseil ${sources_directory}/abseil ${abseil_sources})

file(GLOB re2_sources ${sources_directory}/re2/re2/*.cc)
add_pinned_library(re2 ${sources_directory}/re2 ${re2_sources} ${sources_directory}/re2/util/rune.cc
                   ${sources_directory}/re2/util/strutil.cc)
target_link_libraries(pinned_re2 PUBLIC retry::abseil Threads::Threads)
# retry disables RE2's logging at run time. Compiling it out avoids Abseil's logging library.
target_compile_definitions(pinned_re2 PRIVATE STRIP_LOG=1 ABSL_MIN_LOG_LEVEL=4)

if(RETRY_TESTS)
  add_subdirectory(${sources_directory}/catch2 catch2 EXCLUDE_FROM_ALL SYSTEM)
  target_compile_options(Catch2 PRIVATE -w)
  get_directory_property(Catch2_VERSION_MAJOR DIRECTORY ${sources_directory}/catch2
                         DEFINITION Catch2_VERSION_MAJOR)
endif()

# The license of everything in the static program. The copies in the build directory make it
# installable without the sources.
set(zig_directory ${sources_directory}/../zig)
set(licenses ${sources_directory}/abseil/LICENSE ${sources_directory}/cli11/LICENSE ${sources_directory}/hiredis/COPYING
             ${sources_directory}/json/LICENSE.MIT ${sources_directory}/mbedtls/LICENSE ${sources_directory}/re2/LICENSE
             ${zig_directory}/LICENSE ${zig_directory}/lib/zig/libc/musl/COPYRIGHT ${zig_directory}/lib/zig/libcxx/LICENSE.TXT)
include(GNUInstallDirs)
foreach(license IN LISTS licenses)
  cmake_path(GET license PARENT_PATH directory)
  cmake_path(GET directory FILENAME library)
  configure_file(${license} licenses/${library} COPYONLY NO_SOURCE_PERMISSIONS)
  install(FILES ${PROJECT_BINARY_DIR}/licenses/${library}
          DESTINATION ${CMAKE_INSTALL_DOCDIR}/licenses)
endforeach()

# Zig enables the function std::unexpected of C++98, which conflicts with the class of C++23.
add_compile_options(-U_LIBCPP_ENABLE_CXX17_REMOVED_UNEXPECTED_FUNCTIONS)
