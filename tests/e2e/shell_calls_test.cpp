// Calls of curl and wget in a shell line under -a.

#include <csignal>

#include "e2e/support/http_client_fixture.h"

namespace retry::test {

namespace {

TEST_CASE_METHOD(HttpClientFixture, "shell call: the adapter receives the expanded arguments") {
  const std::string command = GENERATE(
      R"(-c '$DL "$1" "$URL"' 'a b')", R"(-c 'v=$(curl -s $URL); printf %s "$v" >"a b"')",
      R"(sh -c 'curl -s $URL >"a b"; true')",
      R"(env A=1 bash -ec 'timeout 60 curl -so "$1" $URL' - 'a b')",
      R"sh(-c 'printf %s "$(wget -qO- $URL)" >"a b"')sh", R"(-c '/usr/bin/curl -so "a b" $URL')",
      R"(-c 'exec curl -so "a b" $URL')", R"(-c 'trap "rm -f x" EXIT; curl -so "a b" $URL')");
  CAPTURE(command);
  const ProcessResult result =
      run_with_responses("export DL='curl -sSLo'; retry -a -d 0 " + command,
                         {make_response(503, "page"), make_response(200, "whole")});
  CHECK(result.status == 0);
  CHECK(read("a b") == "whole");
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: each call of xargs is adapted") {
  const std::string command =
      GENERATE("xargs -n1 wget -t1 <list", "xargs -a list -I{} sh -c 'wget -t1 {}'",
               "xargs -a list -I{} curl -OJ {}", "-c 'cat list | xargs -n 1 nice wget -t1'");
  const std::string whole = make_response(200, "whole");
  const std::string truncated = whole.substr(0, whole.size() - 1);
  CHECK(run_with_responses("printf '%s\\n' $URL/a $URL/b >list; retry -a -d 0 " + command,
                           {whole, truncated, whole, whole})
            .status == 0);
  CHECK(capture_stdout("grep '' a* b*") == "a:whole\nb:whole\n");
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: exec replaces the shell and passes on signals") {
  CHECK(run_with_responses(R"(retry -a -c 'trap "echo trap" EXIT; exec curl -s $URL')",
                           {make_response(200, "whole")}) == ProcessResult{0, "whole"});
  const auto job = start_script("exec retry -a --kill-after 1h -c 'exec curl -sv $URL'");
  job->wait_for_stderr("GET /");
  job->send_signal(SIGTERM);
  CHECK(job->wait_for_result().status == 143);
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: a captured HTTP status is not an error") {
  CHECK(run_with_responses(
            R"(retry -a -c 'code=$(curl -so /dev/null -w "%{http_code}" $URL); echo $code')",
            {make_response(404)}) == ProcessResult{0, "404\n"});
}

TEST_CASE_METHOD(HttpClientFixture,
                 "shell call: only a call inside a substitution may ignore an HTTP error") {
  CHECK(run_with_responses(
            R"(retry -qa -n 1 -c 'v=$(curl -s $URL/a); curl -s -w "%{http_code}" $URL/b')",
            {make_response(200), make_response(503, "page")}) == ProcessResult{22, "503"});
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: a later command sees no staging directory") {
  const std::string whole = make_response(200, "whole");
  const ProcessResult result = run_with_responses(
      "mkdir d; retry -a -d 0 sh -c 'wget -qt1 -P d $URL/f; cp -r d/. e; chmod +x d/f'",
      {whole.substr(0, whole.size() - 1), whole});
  CHECK(result.status == 0);
  CHECK(capture_stdout("find d e | sort") == "d\nd/f\ne\ne/f\n");
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: a later attempt does not edit a download twice") {
  const std::string whole = make_response(200, "whole");
  const std::string suffix = "; [ $RETRY_ATTEMPT = 2 ]'";
  CHECK(run_with_responses("retry -a -d 0 -c 'wget -q $URL/f; echo x >>f" + suffix, {whole, whole})
            .status == 0);
  CHECK(capture_stdout("cat f*") == "wholex\n");
  CHECK_THAT(
      run_with_responses("retry -a -d 0 -c 'wget -q $URL/g; sed -i s/w/ww/ g" + suffix, {whole})
          .err,
      contains_substring("another file has replaced a download"));
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: lookups and scripts do not see the functions") {
  write("script", "#!/bin/bash\ntype -t curl; curl -s $URL");
  const ProcessResult result =
      run_with_responses("retry -a -c 'command -v curl; curl -s $URL; ./script'",
                         {make_response(200), make_response(404, "page")});
  CHECK(result == ProcessResult{0, capture_stdout("command -v curl") + "file\npage"});
}

TEST_CASE_METHOD(HttpClientFixture, "shell call: a call that bypasses the adapter fails closed") {
  const std::string command =
      GENERATE("-c 'command wget -t1 $URL/f'", "sh -c 'exec wget -t1 $URL/f'",
               "sh -c '/usr/bin/wget -t1 $URL/f'", "xargs -I/proc wget -t1 /proc <<<$URL/f");
  const std::string response = make_response(200, "whole");
  const ProcessResult result =
      run_with_responses("retry -a -d 0 " + command, {response.substr(0, response.size() - 1)});
  CHECK(result.status != 0);
  CHECK_THAT(result.err, contains_substring("cannot adapt a call of wget") &&
                             contains_substring("not retrying: cannot verify"));
}

TEST_CASE_METHOD(HttpClientFixture,
                 "shell call: a bypassing call that overwrites its file is retried") {
  CHECK(run_with_responses("retry -a -d 0 sh -c 'exec curl -fsS -o f $URL'",
                           {make_response(503), make_response(200, "whole")})
            .status == 0);
  CHECK(read("f") == "whole");
}

TEST_CASE_METHOD(ShellFixture, "shell call: the internal argument is refused without a run") {
  CHECK(run_script("retry --internal-shell-call").status == 125);
  CHECK(run_script("retry --internal-shell-call missing curl plain true").status == 125);
}

}  // namespace

}  // namespace retry::test
