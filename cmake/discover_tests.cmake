# add_catch_tests(<suite> TIMEOUT <seconds> [FILTER <test spec>] [PROPERTIES <name> <value>...])
#
# Registers each test case of the executable <suite>_tests with ctest as "<suite>.<name>", with its
# Catch2 tags as labels. tests/support/catch_main.cpp implements --list-for-ctest.
function(add_catch_tests suite)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TIMEOUT;FILTER" PROPERTIES)
  if(CMAKE_CROSSCOMPILING) # The executable cannot run on the host.
    return()
  endif()
  discover_tests(COMMAND ${suite}_tests
    DISCOVERY_ARGS --list-for-ctest ${arg_FILTER}
    DISCOVERY_MATCH "^([^\t]+)\t([^\t]+)\t(.*)$"
    TEST_NAME "${suite}.\\1"
    TEST_ARGS "\\2"
    TEST_PROPERTIES LABELS "\\3" TIMEOUT ${arg_TIMEOUT} ${arg_PROPERTIES})
endfunction()
