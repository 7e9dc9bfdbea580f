#include "tools/shell/prelude.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "os/environment.h"
#include "os/process/spawn.h"
#include "support/testing.h"
#include "unit/os/file_system_fixture.h"
#include "util/strings.h"

namespace retry::test {
namespace {

// Installs the programs `tool` and `tool-x`, which print their argv and environment, and an adapter
// that logs its argv and executes the call.
class PreludeFixture : public FileSystemFixture {
 public:
  PreludeFixture() {
    create_script("tool", R"sh(printf '<%s>' "$@"; echo; echo message >&2
/usr/bin/env | /bin/grep -E '^(A=|B=|BASH_FUNC|retry_)' | /usr/bin/sort
[ "$1" != fail ] || exit 22)sh");
    std::filesystem::copy_file(get_path("tool"), get_path("tool-x"));
    create_script("the 'adapter'",
                  R"(log=$1; printf '<%s>' "$2" "$3" >>"$log"; shift 2; exec "$@")");
    ::setenv("PATH", (get_path("") + ":" + original_path_).c_str(), 1);
  }
  ~PreludeFixture() { ::setenv("PATH", original_path_.c_str(), 1); }

  static std::vector<ShellCall> parse_test_line(const std::string& line) {
    const auto calls = parse_shell_line(line, {});
    REQUIRE(calls);
    return *calls;
  }

  static PreludePlan plan_test_line(const std::string& line) {
    return plan_prelude(parse_test_line(line),
                        [](std::string_view name) { return name.starts_with("tool"); });
  }

  std::string make_test_prelude(const std::string& line, const std::string& argument = "") const {
    const std::vector adapter_argv{get_path("the 'adapter'"), get_path("log"), argument};
    return make_prelude(plan_test_line(line), parse_test_line(line), adapter_argv);
  }

  // Executes `text` with `shell`, which may include options. Returns its stdout, status and stderr.
  std::string run_shell(const std::string& shell, const std::string& text) const {
    const std::string program = shell.substr(0, shell.find(' '));
    skip_unless(find_executable(program).has_value(), program);
    create_file("log", "");
    REQUIRE(run_command_without_stderr(
        {"/bin/sh", "-c", R"(cd "$1"; $2 -c "$3" sh >stdout 2>stderr; echo "status $?" >>stdout)",
         "sh", get_path(""), shell, text}));
    return read_contents("stdout") + read_contents("stderr");
  }

  std::string read_contents(const std::string& name) const {
    std::ifstream file{get_path(name)};
    return {std::istreambuf_iterator<char>{file}, {}};
  }

 private:
  void create_script(const std::string& name, const std::string& text) const {
    std::filesystem::permissions(create_file(name, "#!/bin/sh\n" + text + "\n"),
                                 std::filesystem::perms::owner_all);
  }

  std::string original_path_ = get_environment_variable("PATH").value_or("/usr/bin:/bin");
};

auto generate_shells() {
  return Catch::Generators::values<std::string>(
      {"bash --norc", "bash --posix", "dash", "busybox sh"});
}

TEST_CASE_METHOD(PreludeFixture, "plan_prelude: separates adaptable and unadaptable calls") {
  const auto [line, expected] = GENERATE(table<std::string, std::string>({
      {"tool a | cat; v=$(tool b)", "tool"},
      {"env A=1 tool; timeout 5 ./tool; nice cat", "env timeout"},
      {"cat tool; command -v tool; command -pV tool; type tool; exec >f; time", ""},
      {"./tool a; /usr/bin/env tool", "[./tool a][/usr/bin/env tool]"},
      {"tool-x a; tool_absent b", "[tool-x a][tool_absent b]"},
      {"command -p -- tool -v; exec -a b env tool", "[tool -v][env tool]"},
      {"tool $(builtin command tool a)", "tool(tool a)"},
      {"time -p command tool; time ./tool", "[tool][./tool]"},
  }));
  const PreludePlan plan = plan_test_line(line);
  std::string actual = join_strings(plan.function_names, " ");
  for (const ShellCall& call : plan.unadaptable_calls) {
    const std::string argv = join_strings(call.argv, " ");
    actual += call.is_in_substitution ? "(" + argv + ")" : "[" + argv + "]";
  }
  CAPTURE(line);
  CHECK(actual == expected);
}

TEST_CASE_METHOD(PreludeFixture, "make_prelude: preserves stdout, stderr and the exit status") {
  const std::string shell = GENERATE(generate_shells());
  // Each line has the number of calls that must reach the adapter.
  const std::vector<std::pair<std::string, std::size_t>> cases{
      {"tool 'a b' '' \"*\" $#", 1},
      {"tool fail", 1},
      {"tool fail && echo a; echo b", 1},
      {"# comment\ntool a\nabsent_program", 1},
      {"tool a 2>&1 | cat; tool b >f 2>g; cat f g", 2},
      {"v=$(tool \"$(tool a)\"); echo \"$v\"", 2},
      {"DL='tool -o'; $DL f; 'tool' a; \\tool b", 3},
      {"A=1 tool a; tool b; echo \"${A-unset}\"", 2},
      {"A=1; export B=2; A=3 B=4 tool a; tool $A $B", 2},
      {"echo a | env cat; env A=1 timeout 60 tool a", 2},
      {"set -a; A=1; tool a; B=2; tool b; echo $-", 2},
      {"tool a; sh -c 'tool b'; bash -c 'tool c'", 1},
      {"command -V tool; tool a; command -v tool", 1},
      {"type tool; hash tool; tool a", 1},
      {"v=$(command -v tool cat); echo $v; command tool a; tool b; command -v absent_program", 1},
      {"tool a; PATH=/absent; command -v tool && echo a; hash tool 2>/dev/null && echo b", 1},
      {"hash tool; hash -r; tool a; type absent_program", 1},
      {"cd /; tool a; exec tool b", 1},
  };
  for (const char* options : {"", " -eu", " -a"}) {
    for (const auto& [line, call_count] : cases) {
      CAPTURE(shell, options, line);
      const std::string expected = run_shell(shell + options, line);
      CHECK(run_shell(shell + options, make_test_prelude(line) + line) == expected);
      CHECK(count_occurrences(read_contents("log"), "<>") == call_count);
    }
  }
}

TEST_CASE_METHOD(PreludeFixture, "make_prelude: adds no output under xtrace") {
  const std::string shell = GENERATE(generate_shells()) + " -ax";
  const std::string line = "A=1 tool a; v=$(tool b); command -v tool; tool fail 2>f; cat f";
  CAPTURE(shell);
  CHECK(run_shell(shell, make_test_prelude(line) + line) == run_shell(shell, line));
}

TEST_CASE_METHOD(PreludeFixture, "make_prelude: preserves the line number of a syntax error") {
  const std::string shell = GENERATE(generate_shells());
  const std::string line = GENERATE("tool a\ntool )", "tool 'a", "tool a\n\nfi");
  CAPTURE(shell, line);
  CHECK(run_shell(shell, make_test_prelude("tool") + line) == run_shell(shell, line));
}

TEST_CASE_METHOD(PreludeFixture, "make_prelude: adapts a call after the keyword or program time") {
  skip_unless(find_executable("time").has_value(), "time");
  const std::string shell = GENERATE(generate_shells()) + GENERATE(" -e", " -a");
  const std::string line =
      GENERATE("time tool fail", "time -p tool fail", ": | time tool fail", "C=1 time tool fail");
  CAPTURE(shell, line);
  CHECK(run_shell(shell, make_test_prelude(line) + line).starts_with("<fail>\nstatus 22\n"));
  CHECK(count_occurrences(read_contents("log"), "<>") == 1);
}

TEST_CASE_METHOD(PreludeFixture, "make_prelude: quotes adapter_argv without a newline") {
  const std::string shell = GENERATE(generate_shells()) + " -a";
  const std::string argument = "'\"$A `b` \\ *\n\n";
  const std::string prelude = make_test_prelude("tool", argument);
  CHECK_FALSE(prelude.contains('\n'));
  CHECK(prelude.ends_with("; "));
  CHECK(run_shell(shell, prelude + "tool") == run_shell(shell, "tool"));
  run_shell(shell, prelude + "tool");
  CHECK(read_contents("log") == "<" + argument + "><tool>");
}

TEST_CASE_METHOD(PreludeFixture, "make_prelude: returns no text for a plan without functions") {
  CHECK(make_test_prelude("./tool; command -v tool").empty());
}

}  // namespace
}  // namespace retry::test
