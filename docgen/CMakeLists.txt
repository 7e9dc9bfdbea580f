# A development tool that is not installed. scripts/generate runs it.
add_executable(docgen main.cpp reference.cpp)
target_include_directories(docgen PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(docgen PRIVATE retry_config)
apply_build_time_options(docgen)

if(NOT CMAKE_CROSSCOMPILING)
  add_test(NAME docgen.check COMMAND docgen --check ${PROJECT_SOURCE_DIR})
endif()
