# add_component(<name> [USES <component>...] [LIBRARIES <target>...])
#
# Adds the static library retry_<name> from the directory <name>. Its include path holds a link to
# that directory only, so a file can include only the components in USES and their dependencies.
function(add_component name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LIBRARIES")
  set(include_directory ${PROJECT_BINARY_DIR}/include/${name})
  file(MAKE_DIRECTORY ${include_directory})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${name} ${include_directory}/${name} SYMBOLIC)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_library(retry_${name} STATIC ${sources})
  target_include_directories(retry_${name} PUBLIC ${include_directory})
  list(TRANSFORM arg_USES PREPEND retry_)
  target_link_libraries(retry_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LIBRARIES})
  apply_build_time_options(retry_${name})
endfunction()

# From the highest layer to the lowest. Ninja starts the compilations in this order, and the highest
# layers take longest.
add_component(cli USES runner LIBRARIES retry::cli11)
add_component(runner USES config)
add_component(config USES io process report scope LIBRARIES retry::json)
add_component(report USES engine os LIBRARIES retry::json)
add_component(scope USES engine os LIBRARIES retry::hiredis retry::json retry::mbedtls)
add_component(io USES environment match)
add_component(environment USES tools)
add_component(tools USES http os)
add_component(match USES engine os LIBRARIES retry::re2)
add_component(process USES engine os)
add_component(engine USES backoff http)
add_component(http USES util)
add_component(backoff USES util)
add_component(os USES util LIBRARIES Threads::Threads)
add_component(util)

# Replaces memchr, operator new and operator delete, and is linked only into a release.
add_library(retry_musl OBJECT EXCLUDE_FROM_ALL musl/heap.cpp musl/memchr.cpp)

include(${PROJECT_SOURCE_DIR}/cmake/embed_profiles.cmake)
embed_profiles(${PROJECT_BINARY_DIR}/generated/built_in_profiles.inc)
target_include_directories(retry_config PRIVATE ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(retry_cli PRIVATE RETRY_VERSION="${PROJECT_VERSION}")
if(link_statically)
  target_compile_definitions(retry_os PRIVATE RETRY_STATIC)
endif()
