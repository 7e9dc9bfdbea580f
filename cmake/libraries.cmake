# Finds the system's libraries. Defines the targets retry::cli11, retry::hiredis, retry::json,
# retry::mbedtls, retry::re2 and, for the tests, Catch2::Catch2. Sets link_statically and
# program_link_options.
include(CheckCXXSourceCompiles)
include(CMakePushCheckState)

find_package(PkgConfig REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
pkg_check_modules(re2 REQUIRED re2)
pkg_check_modules(hiredis REQUIRED hiredis)
# Debian 12's Mbed TLS has neither a pkg-config file nor a CMake package.
find_path(mbedtls_INCLUDE_DIRS mbedtls/ssl.h REQUIRED)
set(mbedtls_LDFLAGS mbedtls mbedx509 mbedcrypto)
set(mbedtls_STATIC_LDFLAGS ${mbedtls_LDFLAGS})

if(RETRY_TESTS)
  find_package(Catch2 REQUIRED)
endif()

set(link_statically OFF)
if(RETRY_STATIC AND NOT RETRY_SANITIZE)
  cmake_push_check_state(RESET)
  set(CMAKE_REQUIRED_LIBRARIES -static ${re2_STATIC_LDFLAGS} ${hiredis_STATIC_LDFLAGS}
                               ${mbedtls_STATIC_LDFLAGS})
  check_cxx_source_compiles("int main() {}" RETRY_HAS_STATIC_LIBRARIES)
  cmake_pop_check_state()
  set(link_statically ${RETRY_HAS_STATIC_LIBRARIES})
endif()

set(link_flags_suffix LDFLAGS)
if(link_statically)
  set(link_flags_suffix STATIC_LDFLAGS)
  # A single mapping for code and constants, with sorted sections, reduces page faults by 25%.
  set(program_link_options -static -Wl,-z,noseparate-code,--sort-section=name)
  # In a static program, libgcc scans all unwind tables at start-up, which takes 90% of the
  # instructions of `retry true`. Its references to these functions are weak, so --wrap disables the
  # calls, and the unwinder finds the tables through the --eh-frame-hdr index instead.
  list(APPEND program_link_options
       -Wl,--eh-frame-hdr,--wrap=__register_frame_info,--wrap=__deregister_frame_info)
endif()

add_library(retry::cli11 ALIAS CLI11::CLI11)
add_library(retry::json ALIAS nlohmann_json::nlohmann_json)
foreach(library hiredis mbedtls re2)
  add_library(retry::${library} INTERFACE IMPORTED)
  target_include_directories(retry::${library} INTERFACE ${${library}_INCLUDE_DIRS})
  target_link_libraries(retry::${library} INTERFACE ${${library}_${link_flags_suffix}})
endforeach()
