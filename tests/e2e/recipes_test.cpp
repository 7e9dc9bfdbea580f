#include <csignal>

#include "e2e/support/servers.h"

namespace retry::test {
namespace {

// Returns the first code block under `heading` in docs/recipes.md.
std::string read_recipe(const std::string& heading) {
  const std::string page = read_source_file("docs/recipes.md");
  const std::size_t fence = page.find("```", page.find("\n## " + heading + "\n"));
  REQUIRE(fence != std::string::npos);
  const std::size_t start = page.find('\n', fence) + 1;
  return page.substr(start, page.find("```", start) - start);
}

// Returns the retry command line in `text`, a recipe that is embedded in YAML or a crontab.
std::string extract_retry_command(const std::string& text) {
  const std::size_t start = text.find("retry ");
  return text.substr(start, text.find('\n', start) - start);
}

TEST_CASE_METHOD(ShellFixture, "recipe: download") {
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job = start_script(read_recipe("Download"));
  server.serve_request(make_response(429, "", "Retry-After: 0\r\n"));
  server.serve_request(make_response(200, "whole"));
  CHECK(job->wait_for_result().status == 0);
  CHECK(read("release.tar.gz") == "whole");
}

TEST_CASE_METHOD(ShellFixture, "recipe: upload") {
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job = start_script("mkdir site; seq 9999 >site/page\n" + read_recipe("Upload"));
  server.serve_request(make_response(503, "", "Retry-After: 2\r\n"));
  write("actual", server.serve_request(make_response(201)));
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK_THAT(result.err, contains_substring("as Retry-After requests"));
  CHECK(capture_stdout("tar xzOf actual site/page") == capture_stdout("seq 9999"));
}

TEST_CASE_METHOD(ShellFixture, "recipe: wait for a service") {
  RedisServer redis(*this);
  const auto job = start_script(read_recipe("Wait for a service"));
  job->wait_for_stderr("attempt 2 failed");
  redis.start();
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK(result.out == "PONG\n");
}

TEST_CASE_METHOD(ShellFixture, "recipe: flaky test in CI") {
  write("Makefile",
        "test:\n\t@echo run $$RETRY_ATTEMPT; sleep 600 & [ $$RETRY_ATTEMPT = 2 ] && kill $$!\n");
  const ProcessResult github =
      run_script(extract_retry_command(read_recipe("A flaky test in GitHub Actions")));
  CHECK(github.status == 0);
  CHECK(github.out == "run 2\n");  // The test's stdout is a pipe, and not a job log.
  CHECK_THAT(github.err, contains_substring("\n::warning title=retry::make: attempt 1/3 failed"));

  CHECK(capture_stdout(extract_retry_command(read_recipe("A flaky test in GitLab CI")) +
                       " 2>&1 | grep ^run") == "run 1\nrun 2\n");
  CHECK(capture_json("cat attempts.json")["attempt_count"] == 2);
}

TEST_CASE_METHOD(ShellFixture, "recipe: cron job") {
  const std::string line = extract_retry_command(read_recipe("A cron job")) + " 2>&1";
  capture_stdout("mkdir bin");
  write("bin/backup", "echo copying; [ $RETRY_ATTEMPT = 2 ]");
  CHECK(run_script(line) == ProcessResult{});
  write("bin/backup", "echo bad settings; exit 78");
  CHECK_THAT(run_script(line).out, contains_substring("bad settings\nretry: "));
}

TEST_CASE_METHOD(ShellFixture, "recipe: refresh a token between attempts") {
  const NginxServer nginx(*this);
  write("new-token", "echo fresh");
  write("auth-header", "Authorization: Bearer stale\n");
  const ProcessResult result =
      run_script("PATH=.:$PATH\n" + read_recipe("Refresh a token between attempts"));
  CHECK(result.out == "hello\n");
  CHECK_THAT(result.err, contains_substring("401") && contains_substring("succeeded on attempt 2"));
}

TEST_CASE_METHOD(ShellFixture, "recipe: supervise a service") {
  write("server", "sleep 600 & [ $RETRY_ATTEMPT = 2 ] || kill -KILL $$; echo serving; wait");
  const auto job = start_script(read_recipe("Supervise a service"));
  job->wait_for_stdout("serving");
  job->send_signal(SIGTERM);
  CHECK(job->wait_for_result().status == -SIGTERM);
}

TEST_CASE_METHOD(ShellFixture, "recipe: resume a download") {
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job = start_script(read_recipe("Resume a download"));
  const std::string full_response = make_response(200, "0123456789");
  server.serve_request(full_response.substr(0, full_response.size() - 4));
  server.serve_request(make_response(503, "an error page"));
  server.serve_request(make_response(206, "6789", "Content-Range: bytes 6-9/10\r\n"));
  CHECK(job->wait_for_result().status == 0);
  CHECK(read("image.iso") == "0123456789");
}

TEST_CASE_METHOD(ShellFixture, "recipe: fall back to the next mirror") {
  const NginxServer nginx(*this);
  CHECK(run_script("MIRROR1=$URL/status/404 MIRROR2=$URL/file\n" +
                   read_recipe("Rotate through mirrors"))
            .status == 0);
  CHECK(read("package.tgz") == "hello\n");
}

TEST_CASE_METHOD(ShellFixture, "recipe: publish that may already have succeeded") {
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job =
      start_script(": >app-1.2.tgz\n" + read_recipe("A publish that may already have happened"));
  for (const std::string& response :
       {make_response(502), make_response(404), std::string{}, make_response(200)})
    server.serve_request(response);
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK_THAT(result.err, contains_substring("succeeded on attempt 2"));
}

TEST_CASE_METHOD(ShellFixture, "recipe: rerun only the failed tests") {
  write(
      "test_a.py",
      "import os\ndef test_good(): open('ran', 'a').write('g')\n"
      "def test_flaky(): open('ran', 'a').write('f'); assert os.environ['RETRY_ATTEMPT'] == '2'\n");
  CHECK(run_script(read_recipe("Rerun only the failed tests")).status == 0);
  CHECK(read("ran") == "gff");
}

TEST_CASE_METHOD(ShellFixture, "recipe: whole step in GitHub Actions") {
  write("Makefile", "image:\n\t@echo built\npush:\n\t@[ $$RETRY_ATTEMPT = 2 ]\n");
  write("step.sh", "make image\nmake push\necho done");
  std::string line = extract_retry_command(read_recipe("A whole step in GitHub Actions"));
  CHECK(capture_stdout(line.replace(line.find("{0}"), 3, "step.sh") + " 2>&1 | grep -v :") ==
        "built\nbuilt\ndone\n");
}

TEST_CASE_METHOD(ShellFixture, "recipe: apt in a Dockerfile") {
  const ReservedPort closed_port;
  capture_stdout(
      "mkdir -p etc/apt/{apt.conf,preferences}.d var/{lib/apt/lists,cache/apt/archives}/partial "
      "repo; : >status; : >repo/Packages");
  write("etc/apt/sources.list", "deb [trusted=yes] " + closed_port.get_url() + " ./\n");
  write("apt.conf", "Dir \"" + get_path("") + "\"; Dir::State::status \"" + get_path("status") +
                        "\"; Acquire::Retries 0; Debug::NoLocking true; APT::Sandbox::User root;");
  set_env("APT_CONFIG", get_path("apt.conf"));
  const auto job = start_script(extract_retry_command(read_recipe("apt in a Dockerfile")));
  job->wait_for_stderr(
      "attempt 1/5 failed (exit 0, but rule 'download failed' of profile apt matches)");
  write("etc/apt/sources.list", "deb [trusted=yes] file:" + get_path("repo") + " ./\n");
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 100);
  CHECK_THAT(result.err, contains_substring("succeeded on attempt") &&
                             contains_substring("not retrying: rule 'no such package'"));
}

TEST_CASE_METHOD(ShellFixture, "recipe: cron job that must not overlap") {
  const std::string line = read_recipe("A cron job that must not overlap").substr(12);
  capture_stdout("mkdir bin; mkfifo up");
  write("bin/sync", "echo >>ran; echo >up; false");
  const auto first = start_script(line);
  capture_stdout("cat up");
  CHECK(run_script(line) == ProcessResult{});
  CHECK(read("ran") == "\n");
}

TEST_CASE_METHOD(ShellFixture, "recipe: metrics for Prometheus") {
  write("backup", "[ $RETRY_ATTEMPT = 2 ]");
  CHECK(run_script("TEXTFILE_DIR=.\n" + read_recipe("Metrics for Prometheus")).status == 0);
  CHECK_THAT(read("backup.prom"),
             contains_substring(
                 "retry_attempts{task=\"backup\"} 2\nretry_exit_status{task=\"backup\"} 0\n"));
}

TEST_CASE_METHOD(ShellFixture, "recipe: rejected publish is not retried") {
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job =
      start_script(": >app-1.2.tgz\n" + read_recipe("A publish that may already have happened"));
  server.serve_request(make_response(401));
  server.serve_request(make_response(404));
  CHECK_THAT(job->wait_for_result().err,
             contains_substring("attempt 1/5 failed (exit 22, reply 401); not retrying"));
}

TEST_CASE_METHOD(ShellFixture, "recipe: poll an API for a job's state") {
  const auto [state, status] = GENERATE(table<std::string, int>({{"done", 0}, {"failed", 1}}));
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job = start_script(read_recipe("Wait for a job that an API reports on"));
  server.serve_request(make_response(200, R"({"state": "running"})"));
  server.serve_request(make_response(200, R"({"state": ")" + state + "\"}"));
  CHECK(job->wait_for_result().status == status);
}

}  // namespace
}  // namespace retry::test
