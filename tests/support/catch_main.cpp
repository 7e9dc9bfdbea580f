// The main function of every test executable. Debian 12 has Catch2 2; Debian 13 and releases
// have 3.
#if RETRY_CATCH_VERSION >= 3
#include <catch2/catch_session.hpp>
#include <catch2/catch_test_case_info.hpp>
#include <catch2/internal/catch_test_case_registry_impl.hpp>
#else
#define CATCH_CONFIG_RUNNER
#include <catch2/catch.hpp>
#endif

#include <cctype>
#include <iostream>
#include <string>
#include <string_view>

namespace {

// Returns the test spec that selects the test case `name`. Without the escapes, Catch2 would parse
// a leading "-" as an option, and commas, brackets and quotes as operators.
std::string to_test_spec(std::string_view name) {
  std::string spec;
  for (const char character : name) {
    if (std::ispunct(static_cast<unsigned char>(character)) != 0) spec += '\\';
    spec += character;
  }
  return spec;
}

// Converts "[a][b]" to the CMake list "a;b".
std::string to_labels(std::string_view tags) {
  std::string labels;
  for (const char character : tags) {
    if (character == '[' && !labels.empty()) labels += ';';
    if (character != '[' && character != ']') labels += character;
  }
  return labels;
}

// Prints one line for each selected test case: its name, test spec and labels, separated by tabs.
void list_tests(const Catch::Config& config) {
  for (const auto& test :
       Catch::filterTests(Catch::getAllTestCasesSorted(config), config.testSpec(), config)) {
    const auto& info = test.getTestCaseInfo();
    std::cout << info.name << '\t' << to_test_spec(info.name) << '\t'
              << to_labels(info.tagsAsString()) << '\n';
  }
}

}  // namespace

// Accepts Catch2's arguments, or "--list-for-ctest [TEST_SPEC]".
int main(int argc, char** argv) {  // NOLINT(bugprone-exception-escape)
  Catch::Session session;
  if (argc < 2 || std::string_view{argv[1]} != "--list-for-ctest") return session.run(argc, argv);
  const int status = session.applyCommandLine(argc - 1, argv + 1);
  if (status == 0) list_tests(session.config());
  return status;
}
