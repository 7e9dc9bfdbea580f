#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture, "patterns: match at the end of a line of any length") {
  const std::string size = GENERATE("200K", "15M", "40M");
  write("job", "printf '{'; head -c $1 /dev/zero | tr '\\0' x; printf '\"errors\":1}'");
  const auto get_exit_status = [&](const std::string& pattern) {
    return run_script("retry -n 1 --fail-on-output '" + pattern + "' ./job " + size + " >/dev/null")
        .status;
  };
  CHECK(get_exit_status("\"errors\"") == 1);
  CHECK(get_exit_status("1}$") == 1);
  CHECK(get_exit_status(R"(^x|x$|\Ax|x\z)") == 0);
  if (size != "40M") CHECK(get_exit_status("^{x+\"errors\":1}$") == 1);
}

TEST_CASE_METHOD(ShellFixture, "patterns: scan a line that exceeds the memory limit", "[static]") {
  require_static_build();
  CHECK(run_script("ulimit -v 100000; retry -n 1 --until-output 'done$' "
                   "sh -c 'head -c 300M /dev/zero; echo done' >/dev/null") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture, "patterns: anchors match line boundaries regardless of flags") {
  CHECK(run_script("retry -n 1 --until-output '(?i-sUm)^3$' seq 5").status == 0);
  CHECK(run_script("retry -n 1 --until-output '(?i-sUm)^3$' seq 30 35").status == 1);
}

TEST_CASE_METHOD(ShellFixture,
                 "patterns: ignore color escapes without removing them from the output") {
  write("job", "echo 'error: denied' | grep --color=always error:; exit 3");
  const ProcessResult result = run_script("retry -d 0 --stop-on-output '^error: denied$' ./job");
  CHECK_THAT(result.err, contains_substring("attempt 1/5 failed (exit 3); not retrying"));
  CHECK_THAT(result.out, contains_substring("\33["));
  CHECK(result.out == run_script("./job").out);
}

TEST_CASE_METHOD(ShellFixture, "patterns: ignore a color escape that spans two writes") {
  const auto job = start_script(
      "mkfifo go; retry -n 1 --stdout live --until-output '^PONG$' "
      "sh -c 'printf \"PO\\033[3\"; cat go'");
  job->wait_for_stdout("PO\33[3");
  get_stdout("printf 2mNG >go");
  CHECK(job->wait_for_result() == ProcessResult{0, "PO\33[32mNG"});
}

TEST_CASE_METHOD(ShellFixture, "patterns: match color escapes if the pattern contains ESC") {
  const std::string retry = R"(retry -n 1 --fail-on-output '\x1b\[31m' printf )";
  CHECK(run_script(retry + R"('\033[31mred')").status == 1);
  CHECK(run_script(retry + R"('\033[32mgreen')").status == 0);
}

TEST_CASE_METHOD(ShellFixture, "patterns: requiring a newline is a usage error") {
  for (const std::string pattern : {R"(a\nb)", R"(\x0a)", R"([\n])", R"(\r$)"}) {
    const ProcessResult result = run_script("retry --fail-on-output '" + pattern + "' echo ran");
    CHECK(result.status == 125);
    CHECK(result.out.empty());
    CHECK_THAT(result.err,
               contains_substring("--fail-on-output") && contains_substring("requires a newline"));
  }
  for (const std::string pattern : {R"(\s)", R"([^\n])", R"(b\r?$)"}) {
    CHECK(run_script("retry -n 1 --until-output '" + pattern + R"(' printf 'a b\r\n')").status ==
          0);
  }
}

}  // namespace
}  // namespace retry::test
