#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

// The verdicts in tests/data/messages are model-labelled. A row marked "retried" is a permanent
// error that cannot be recognized from its text.
TEST_CASE_METHOD(ShellFixture, "built-in profiles: classify the recorded messages of each tool",
                 "[slow]") {
  const std::string tool = GENERATE("apt", "aws", "curl", "docker", "gh", "git", "kubectl", "npm",
                                    "pip", "psql", "rsync", "ssh", "wget");
  const auto rows =
      nlohmann::json::parse(read_source_file("tests/data/messages/" + tool + ".json"));
  CHECK(rows.size() >= 15);
  write(tool, "#!/bin/sh\ncat out; cat err >&2; exit $STATUS");
  for (const auto& row : rows) {
    write("out", row.value("stdout", ""));
    write("err", row.value("stderr", ""));
    set_env("STATUS", row.at("status").dump());
    CAPTURE(tool, row);
    start_script("retry -a -n 1 --report r ./" + tool)->wait_for_result();
    const auto attempt = nlohmann::json::parse(read("r"))["attempts"][0];
    CHECK(attempt["verdict"] ==
          (row.value("retried", false) ? "retry" : row.at("verdict").get<std::string>()));
  }
}

}  // namespace
}  // namespace retry::test
