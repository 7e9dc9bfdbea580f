#include "e2e/support/http_client_fixture.h"

namespace retry::test {
namespace {

// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::string kThrottleResponse =
    make_response(429, "slow down", "Set-Cookie: id=hunter2\r\nretry-after-ms: 31\r\n");

TEST_CASE_METHOD(HttpClientFixture,
                 "option -a: supports curl and wget without flags and logs no header") {
  const std::string command =
      GENERATE("curl", "curl -s", "curl -q -s", "env X=1 nice -n 1 curl -sS", "curl -sZ",
               "wget -O-", "wget -nv -O-", "wget -qO-", "busybox wget -O-");
  const ProcessResult result =
      run_with_responses("retry -v -a -d 0 --report r --events e " + command + " $URL",
                         {kThrottleResponse, make_response(200, "whole")});
  CHECK(result.status == 0);
  CHECK(result.out == "whole");
  CHECK_THAT(result.err + read("r") + read("e"),
             !contains_substring("hunter2") && !contains_substring("retry-after-ms"));
  CHECK(get_first_attempt()["verdict"] == "throttle");
  // BusyBox stops reading at the status line.
  if (!command.starts_with("busybox")) CHECK(get_first_attempt()["wait_ms"] == 31);
}

TEST_CASE_METHOD(HttpClientFixture, "wget adapter: preserves wget's own messages") {
  const std::string wget = " wget -O- $URL 2>&1 >/dev/null | grep -v '^--\\|saved\\|written\\|%'";
  const std::vector responses{make_response(302, "", "Location: /b\r\n"),
                              make_response(200, "a\n", "Host: x\r\n")};
  CHECK(run_with_responses("retry -a --stdout live" + wget + " | sort", responses).out ==
        run_with_responses(wget + " | sort", responses).out);
}

TEST_CASE_METHOD(HttpClientFixture, "wget adapter: writes no header to the log file from .wgetrc") {
  write("wgetrc", "# server_response = on\n\n  Log_File = log\r\noutput-document=-\n");
  const std::string path = GENERATE("wgetrc", "/dev/fd/7");
  CHECK(run_with_responses("WGETRC=" + path + " retry -a wget $URL 7<wgetrc",
                           {make_response(200, "page", "Set-Cookie: a=hunter2\r\n")}) ==
        ProcessResult{0, "page"});
  CHECK_THAT(read("log"), contains_substring("200") && !contains_substring("hunter2"));
}

TEST_CASE_METHOD(HttpClientFixture, "wget adapter: logs no header that follows other text") {
  const std::string command =
      GENERATE("wget -q --show-progress $URL/a $URL/b", "busybox wget -c $URL/a");
  const std::string page = make_response(200, "whole", "Set-Cookie: a=hunter2\r\n");
  const std::vector responses(command.contains("/b") ? 2 : 1, page);
  const ProcessResult result = run_with_responses("echo x >a; retry -a " + command, responses);
  CHECK(result.status == 0);
  CHECK_THAT(result.err, !contains_substring("hunter2"));
}

TEST_CASE_METHOD(HttpClientFixture,
                 "wget adapter: the verdict does not depend on the order of URLs") {
  const auto [first, second] = GENERATE(table<int, int>({{404, 409}, {409, 404}}));
  run_with_responses("retry -a -n 1 --report r wget -q $URL/a $URL/b",
                     {make_response(first), make_response(second)});
  CHECK(get_first_attempt()["rule"] == "timeout or conflict");
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl adapter: an HTTP error fails whatever a config file does") {
  const std::string setup = GENERATE(
      R"(printf 'url=%s\nnext\nsilent\nurl=%s\nnext\nurl=%s\n' $URL $URL $URL >k; retry -qa -n 1 curl -sK k)",
      "mkdir x; echo fail | tee x/curlrc >x/.curlrc; XDG_CONFIG_HOME=x retry -qa -n 1 curl -s $URL "
      "$URL");
  CHECK(run_with_responses(setup, {make_response(200, "a"), make_response(503, "page")}).out ==
        "a");
  CHECK(run_with_responses(setup, {make_response(503, "page")}).status == 22);
}

TEST_CASE_METHOD(ShellFixture, "curl adapter: a config file that includes itself does not hang") {
  const ReservedPort closed_port;
  CHECK(run_script("yes 'config = k' | head -n 1000 >k; mkdir bin; ln -s /bin/true bin/curl; retry "
                   "-a bin/curl -K k " +
                   closed_port.get_url()) == ProcessResult{});
}

TEST_CASE_METHOD(HttpClientFixture, "curl adapter: detects a partial body from curl's own retry") {
  const std::string whole = make_response(200, "whole");
  CHECK(run_with_responses("retry -qa -d 0 curl -s --retry 1 --retry-all-errors $URL",
                           {whole.substr(0, whole.size() - 1), whole, whole}) ==
        ProcessResult{0, "whole"});
  CHECK(run_with_responses("retry -qa -d 0 curl -s --retry 1 --fail-with-body $URL",
                           {make_response(503, "page"), whole}) == ProcessResult{0, "whole"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "option --retry-on: stops the curl profile from resending a request") {
  const std::string retry = "retry -q -d 0 -a --retry-on 7 curl -s $URL";
  CHECK(run_with_responses(retry, {make_response(500)}) == ProcessResult{22});
  CHECK(run_with_responses(retry, {make_response(429), make_response(200, "page")}) ==
        ProcessResult{0, "page"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl adapter: an HTTP error exits 22 and names the rule even with -s") {
  CHECK(run_with_responses("retry -a curl -s $URL", {make_response(404, "page")}) ==
        ProcessResult{22, "",
                      "retry: curl: attempt 1/5 failed (exit 22, reply 404); not retrying: rule "
                      "'client error' of profile curl\n"});
  CHECK(run_with_responses("retry -a curl -s --no-fail $URL", {make_response(404, "page")}) ==
        ProcessResult{0, "page"});
  CHECK(run_with_responses("retry -a -q -c 'curl -s $URL'", {make_response(200, "page")}) ==
        ProcessResult{0, "page"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl profile: 403 is a throttle only with a hint or an exhausted quota") {
  const auto [headers, verdict] = GENERATE(table<std::string, std::string>(
      {{"", "permanent"},
       {"Retry-After: 0\r\n", "throttle"},
       {"x-ratelimit-remaining: 0\r\nx-ratelimit-reset: 1000000001\r\n", "throttle"},
       {"x-ratelimit-remaining: 9\r\nx-ratelimit-reset: 1000000001\r\n", "permanent"}}));
  run_with_responses("retry -a -n 1 --report r curl -s $URL", {make_response(403, "", headers)});
  CHECK(get_first_attempt()["verdict"] == verdict);
  CHECK(get_first_attempt()["profile"] == "curl");
}

TEST_CASE_METHOD(HttpClientFixture,
                 "server hint: applies only from the final response and up to the limit") {
  run_with_responses("retry -a -d 1ms --report r curl -sL $URL",
                     {make_response(302, "", "Location: /b\r\nRetry-After: 600\r\n"),
                      make_response(503), make_response(200)});
  CHECK(get_first_attempt()["wait_ms"] == 1);
  const ProcessResult result = run_with_responses(
      "retry -a curl -s $URL",
      {make_response(503, "", "Retry-After: " + std::string(50'000, '9') + "\r\n")});
  CHECK_THAT(result.err, contains_substring("above --max-retry-after"));
}

TEST_CASE_METHOD(HttpClientFixture, "curl adapter: never parses the body as an error or a header") {
  const std::string text =
      "HTTP/1.1 404 No\nRetry-After: 600\ncurl: (22) The requested URL returned error: 404\n";
  const std::string full_response = make_response(200, text + "more");
  const std::string options = GENERATE("-s", "-si", "-sD-");
  run_with_responses("retry -a -d 1ms --report r curl " + options + " $URL 2>&1",
                     {full_response.substr(0, full_response.size() - 4), full_response});
  CHECK(get_first_attempt()["verdict"] == "retry");
  CHECK(get_first_attempt()["wait_ms"] == 1);
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl adapter: preserves and reads the user's --dump-header file") {
  const std::string command = GENERATE("curl -sD h", "curl -s --dump-header h", "curl -sK config",
                                       "env CURL_HOME=home curl -s");
  const std::string setup = "mkdir home; echo 'dump-header = \"h\"' | tee config >home/.curlrc; ";
  const bool uses_curlrc = command.starts_with("env");
  run_with_responses(setup + (uses_curlrc ? "CURL_HOME=home " : "") + "retry -a -d 0 --report r " +
                         command + " $URL",
                     {kThrottleResponse, make_response(200, "", "X-Last: 1\r\n")});
  CHECK_THAT(read("h"), contains_substring("X-Last"));
  CHECK(get_first_attempt()["wait_ms"] == 31);
}

TEST_CASE_METHOD(HttpClientFixture, "curl adapter: preserves the effect of other curl options") {
  const std::string page = make_response(404, "page");
  const std::string retry = "retry -a -q -n 1 curl ";
  CHECK(run_with_responses(retry + "-s --fail-with-body $URL", {page}) ==
        ProcessResult{22, "page"});
  CHECK(run_with_responses("echo fail-with-body | " + retry + "-s -K - $URL", {page}) ==
        ProcessResult{22});
  CHECK(run_with_responses(retry + "-K <(echo silent) --fail-with-body $URL", {page}) ==
        ProcessResult{22, "page"});
  CHECK(run_with_responses(retry + "-s -w '%{http_code}' $URL", {page}) ==
        ProcessResult{22, "404"});
  CHECK(run_with_responses(retry + "-s $URL --next -s $URL", {make_response(200, "a"), page}) ==
        ProcessResult{22, "a"});
  write(".curlrc", "fail-with-body\nsilent\n");
  CHECK(run_with_responses(retry + "$URL", {page}) == ProcessResult{22, "page"});
  CHECK(run_with_responses(retry + "-q -s $URL", {page}) == ProcessResult{22});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl profile: retries if any parallel transfer has a transient error") {
  run_with_responses("retry -a -n 1 --report r curl -sZ --parallel-max 1 $URL/a $URL/b",
                     {make_response(500), make_response(404)});
  CHECK(get_first_attempt()["verdict"] == "retry");
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl adapter: a later successful transfer does not mask a failure") {
  const std::string urls = GENERATE("$URL/a $URL/b", "\"$URL/[1-2]\"", "$URL/a --next -s $URL/b");
  CHECK(run_with_responses("retry -a -q -d 0 curl -s " + urls,
                           {make_response(503), make_response(200, "a"),
                            make_response(200, "b")}) == ProcessResult{0, "ab"});
  write(".curlrc", "no-fail-early\n");
  CHECK(run_with_responses("retry -a curl -s " + urls,
                           {make_response(404), make_response(200, "b")}) == ProcessResult{0, "b"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "curl profile: distinguishes a server error from a resume error") {
  write("f", "part");
  run_with_responses("retry -a -n 1 --report r curl -s --fail-with-body -C - -o f $URL",
                     {make_response(500, "page")});
  CHECK(get_first_attempt()["rule"] == "server error");
}

TEST_CASE_METHOD(HttpClientFixture,
                 "wget adapter: hides the injected header output from user patterns") {
  CHECK(run_with_responses("retry -a -q -d 0 --until-output ready wget -qO- $URL",
                           {make_response(200, "wait", "X-Seen: already\r\n"),
                            make_response(200, "ready")}) == ProcessResult{0, "ready"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "wget adapter: a wget2 HTTP error fails even with exit status 0") {
  CHECK(run_with_responses(
            "ln -s $(command -v wget2) wget; retry -a -q -d 0 --report r ./wget -qO- $URL/a,404",
            {make_response(503), make_response(200, "whole")}) == ProcessResult{0, "whole"});
  CHECK(get_first_attempt()["verdict"] == "throttle");
  CHECK(run_with_responses("retry -a -q wget2 -qO- $URL", {make_response(410)}) ==
        ProcessResult{8});
}

TEST_CASE_METHOD(HttpClientFixture, "wget profile: a script that handles wget's error succeeds") {
  CHECK(run_with_responses("retry -n 1 --profile wget -c 'wget -qSO- $URL || :'",
                           {make_response(503)})
            .status == 0);
}

TEST_CASE_METHOD(HttpClientFixture, "curl profile: user patterns match stdout") {
  CHECK(run_with_responses("retry -q -d 0 --profile curl --until-output '\"ready\"' curl -s $URL",
                           {make_response(200, "\"wait\""), make_response(200, "\"ready\"")}) ==
        ProcessResult{0, "\"ready\""});
}

TEST_CASE_METHOD(ShellFixture, "curl profile: FTP 4xx is transient and 5xx is permanent") {
  const auto [reply, verdict] =
      GENERATE(table<std::string, std::string>({{"430", "retry"}, {"530", "permanent"}}));
  const ReservedPort port;
  set_env("PORT", port.get_number());
  const auto server = start_script(R"(exec perl -MIO::Socket::INET -e '$s = IO::Socket::INET->new(
    LocalAddr => "127.0.0.1:$ENV{PORT}", Listen => 1, ReuseAddr => 1) or die; $| = 1; print "up\n";
    $c = $s->accept; print $c "220 hello\r\n"; print $c "$ARGV[0] no\r\n" while <$c>' )" +
                                   reply);
  server->wait_for_stdout("up");
  CHECK(capture_json("retry -a -n 1 --report - curl -s ftp://127.0.0.1:$PORT/f; :")["attempts"][0]
                                                                                   ["verdict"] ==
        verdict);
}

TEST_CASE_METHOD(HttpClientFixture, "option -a: a user profile extends the built-in profile") {
  const std::string profile = GENERATE(R"("curl": {)", R"("mine": {"programs": ["curl"], )");
  write("c", R"({"profiles": {)" + profile + R"("attempts": 2}}})");
  const std::string page = make_response(503, "page");
  CHECK(run_with_responses("retry -qa -d 0 --config c curl -s $URL", {page, page}) ==
        ProcessResult{22});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "option --profile: a user profile replaces the built-in profile") {
  write("c", R"({"profiles": {"curl": {"attempts": 2}}})");
  CHECK(run_with_responses("retry --config c --profile curl curl -s $URL",
                           {make_response(503, "page")}) == ProcessResult{0, "page"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "http rule: applies to exit status 0 and without the curl profile") {
  write("c",
        R"({"profiles": {"p": {"rules": [{"name": "pending", "verdict": "retry", "http": 202}]},
    "printed": {"headers": "output"}}})");
  const std::string retry = "retry -d 0 --config c --profile p ";
  const std::string command = GENERATE("-a curl -s $URL", "curl -s $URL", "wget -qO- $URL",
                                       "--profile printed sh -c 'curl -si $URL'");
  const ProcessResult result = run_with_responses(
      retry + command, {make_response(202, "wait"), make_response(200, "whole")});
  CHECK(result.out.ends_with("whole"));
  CHECK_THAT(result.err, contains_substring("(exit 0, but rule 'pending' of profile p matches)"));
  CHECK_THAT(run_script(retry + "true").err,
             contains_substring("rule 'pending' of profile p requires response headers"));
}

TEST_CASE_METHOD(HttpClientFixture, "curl profile: a write error is permanent even with -s") {
  const ProcessResult result =
      run_with_responses("retry -a curl -s -o missing/f $URL", {make_response(200, "whole")});
  CHECK(result.status == 23);
  CHECK_THAT(result.err, contains_substring("not retrying: rule 'cannot write the file'"));
}

TEST_CASE_METHOD(HttpClientFixture, "curl adapter: resuming a complete file succeeds") {
  write("f", "whole");
  const std::string range_error = make_response(416, "page", "Content-Range: bytes */5\r\n");
  CHECK(run_with_responses("retry -a curl -sL -C - -o f $URL", {range_error}) == ProcessResult{});
  CHECK(read("f") == "whole");
  CHECK(run_with_responses("retry -a curl -s -r 9- $URL", {range_error}).status == 22);
}

TEST_CASE_METHOD(HttpClientFixture,
                 "option -c: applies the curl and wget adapters inside a shell line") {
  const std::string line = GENERATE(R"(curl -sSL "$1")", "curl -s $2 $1 >f; cat f",
                                    "true && A=1 curl -s $URL | cat", R"(wget -qO- "$1" | cat)");
  const ProcessResult result =
      run_with_responses("retry -a -d 0 --report r -c '" + line + "' $URL --fail-with-body",
                         {kThrottleResponse, make_response(200, "whole")});
  CHECK(result.out == "whole");
  CHECK_THAT(result.err, !contains_substring("hunter2"));
  CHECK(get_first_attempt()["wait_ms"] == 31);
}

TEST_CASE_METHOD(HttpClientFixture,
                 "option -c: does not attribute another command's status to curl") {
  run_with_responses("retry -a -n 1 --report r -c 'curl -s $URL && exit 2'", {make_response(200)});
  CHECK(get_first_attempt()["verdict"] == "retry");
}

TEST_CASE_METHOD(HttpClientFixture, "option -c: writes no wget header to a redirected stderr") {
  run_with_responses("retry -a -n 1 -c 'wget -O- $URL 2>log'", {kThrottleResponse});
  CHECK_THAT(read("log"), contains_substring("429") && !contains_substring("hunter2"));
}

}  // namespace
}  // namespace retry::test
