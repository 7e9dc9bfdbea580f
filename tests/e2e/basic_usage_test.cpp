#include "e2e/support/servers.h"
#include "support/random_generator.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture,
                 "download: writes the body exactly once after a 503 and a truncated response") {
  const std::string body = RandomGenerator(1).generate_bytes(1'000'000);
  write("body", body);
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job =
      start_script("retry --report r --policy exponential -- curl -fsS $URL | sha256sum");
  server.serve_request(make_response(503));
  server.serve_request(make_response(200, body).substr(0, body.size() / 2));
  server.serve_request(make_response(200, body));
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 0);
  CHECK(result.out == get_stdout("sha256sum <body"));
  CHECK_THAT(result.err, contains_substring("attempt 1/5 failed (exit 22)") &&
                             contains_substring("attempt 2/5 failed (exit 18)") &&
                             contains_substring("KiB of stdout (--failed-stdout stderr") &&
                             contains_substring("succeeded on attempt 3"));
  const auto report = get_json("cat r");
  CHECK_THAT(report["attempts"][0]["wait_ms"].get<double>(), is_close_to(1000, 200));
  CHECK_THAT(report["attempts"][1]["wait_ms"].get<double>(), is_close_to(2000, 400));
  CHECK(report["elapsed_ms"] >= 2400);
}

TEST_CASE_METHOD(ShellFixture, "upload: replays piped input in full on attempt 3") {
  const std::string body = RandomGenerator(2).generate_bytes(3'000'000);
  write("body", body);
  const ScriptedServer server;
  set_env("URL", server.get_url());
  const auto job = start_script("cat body | retry -d 0 -- curl -fsS -T - $URL/up");
  server.serve_request("", 100'000);
  CHECK((server.serve_request(make_response(503)) == body));
  CHECK((server.serve_request(make_response(201)) == body));
  CHECK(job->wait_for_result().status == 0);
}

TEST_CASE_METHOD(ShellFixture, "command: receives its arguments unchanged") {
  CHECK(run_script(R"(retry printf '<%s>' '[a,b]' '' "it's" -n -- $'\xff\n')") ==
        ProcessResult{0, "<[a,b]><><it's><-n><--><\xff\n>"});
}

TEST_CASE_METHOD(ShellFixture, "command: a script without a shebang runs as with execvp") {
  write("script", "echo ran $1");
  CHECK(run_script("PATH=.:$PATH retry script fine") == ProcessResult{0, "ran fine\n"});
}

TEST_CASE_METHOD(ShellFixture, "command: an exec failure is not retried and leaks no secret") {
  CHECK(
      run_script("retry -d 1h \"curl -H 'Authorization: x' url\"") ==
      ProcessResult{127, "",
                    "retry: curl: command not found; to run a shell line, use: retry -c 'LINE'\n"});
  CHECK_THAT(run_script("retry -q TOKEN=hunter2 curl").err,
             contains_substring("retry env NAME=value") && !contains_substring("hunter2"));
  CHECK(run_script("touch plain; retry -d 1h ./plain") ==
        ProcessResult{126, "", "retry: ./plain: cannot execute: Permission denied\n"});
  write("crlf", "#!/bin/sh\r\n");
  CHECK_THAT(run_script("retry ./crlf").err, contains_substring("CRLF"));
}

TEST_CASE_METHOD(ShellFixture,
                 "usage error: exits 125 with one line and does not run the command") {
  const std::string options =
      GENERATE("-n 0", "-n ''", "--timeout=", "--nope", "-j 0.2", "--factor 0.9", "-d -1", "-d nan",
               "-d 1e99", "--min-delay 2 --max-delay 1", "-p rabbitmq -d ''", "-d $'1\\n2'",
               "-o missing/file", "--report .");
  const ProcessResult result = run_script("retry " + options + " echo ran");
  CHECK(result.status == 125);
  CHECK(result.out.empty());
  CHECK(count_occurrences(result.err, "\n") == 1);
}

TEST_CASE_METHOD(ShellFixture, "last attempt: can succeed and is not followed by a delay") {
  const ProcessResult result =
      run_script("retry -n 2 -d 0 --on-give-up 'echo hook' sh -c '[ $RETRY_ATTEMPT = 2 ]'");
  CHECK(result.status == 0);
  CHECK_THAT(result.err, !contains_substring("giving up") && !contains_substring("hook"));
  CHECK(run_script("retry -n 2 -d 0,1h -m job sh -c 'exit 7'") ==
        ProcessResult{7, "",
                      "retry: job: attempt 1/2 failed (exit 7); next in 0s\n"
                      "retry: job: attempt 2/2 failed (exit 7); giving up: no attempts left\n"});
}

TEST_CASE_METHOD(ShellFixture, "environment: describes the current attempt") {
  const std::string print_command =
      " sh -c 'echo $RETRY_ATTEMPT/$RETRY_MAX_ATTEMPTS/$RETRY_LAST_STATUS; exit 7'";
  CHECK(run_script("RETRY_LAST_STATUS=9 retry -q -n 2 -d 0 --stdout live" + print_command) ==
        ProcessResult{7, "1/2/\n2/2/7\n"});
  CHECK(run_script("retry -q -n forever --stop-on 7" + print_command).out == "1//\n");
  CHECK(run_script(
            "for i in 1 2; do retry -q -d 0 --stdout live -u fail printenv RETRY_RUN_ID; done | "
            "uniq -c | cut -c7-8")
            .out == "5 \n5 \n");
}

TEST_CASE_METHOD(ShellFixture, "options: are compatible with Debian's retry") {
  CHECK(run_script("retry -q -t 3 -d 0,0 -j 0 -w 1-2 -m x --stdout live sh -c 'echo; exit "
                   "$RETRY_ATTEMPT'") == ProcessResult{3, "\n\n\n"});
  CHECK(run_script(
            "retry -q --times=-1 --delay=0 --until=fail sh -c '[ $RETRY_ATTEMPT != 9 ] || exit 4'")
            .status == 4);
  CHECK(get_json("retry -d 2 -j 1 --plan --json")["waits"][3]["max_ms"] == 3000);
}

TEST_CASE_METHOD(ShellFixture, "PATH search: skips files that cannot be executed as glibc does") {
  get_stdout(
      "mkdir a b c; echo 'echo a' >a/s; printf '#!/missing\\necho b' >b/s; echo 'echo c $1' >c/s; "
      "chmod +x b/s c/s");
  CHECK(run_script("PATH=none:a:b:c $BUILD/retry s 1") == ProcessResult{0, "c 1\n"});
  CHECK(run_script("cd c; PATH=none: $BUILD/retry s 2") == ProcessResult{0, "c 2\n"});
  CHECK(run_script("PATH=a:none $BUILD/retry s").status == 126);
  CHECK(run_script("env -u PATH $BUILD/retry true") == ProcessResult{});
}

TEST_CASE_METHOD(ShellFixture,
                 "options -v and --help and -V: print the rule and the help and the version") {
  CHECK_THAT(run_script("retry -v --stop-on 1 false").err,
             contains_substring("verdict: permanent (status is in --stop-on)"));
  CHECK_THAT(get_stdout("retry -n 3 --help"), contains_substring("Examples:") &&
                                                  contains_substring("--timeout D") &&
                                                  contains_substring("aws-adaptive"));
  CHECK(get_stdout("retry -V") == "retry 2.0.0\n");
  CHECK(run_script("retry --help >/dev/full").status == 125);
}

TEST_CASE_METHOD(ShellFixture, "option -h: fits in 40 lines and lists only existing options") {
  CHECK(std::stoi(get_stdout("retry -h | wc -l")) <= 40);
  CHECK(get_stdout(
            "retry -h | grep -oe '--[a-z-]*[a-z]' | while read o; do grep <<<$(retry --help) -qe "
            "\"$o\" || echo $o; done")
            .empty());
}

}  // namespace
}  // namespace retry::test
