// The files that curl and wget save under -a. The tool oracle covers combinations of options.

#include <csignal>

#include "e2e/support/http_client_fixture.h"

namespace retry::test {

namespace {

// Tools save files in the directory d.
class DownloadFixture : public HttpClientFixture {
 public:
  DownloadFixture() { capture_stdout("mkdir d"); }

  static std::string make_whole_response(const std::string& headers = "") {
    return make_response(200, "0123456789", headers);
  }
  static std::string make_truncated_response(const std::string& headers = "") {
    const std::string response = make_whole_response(headers);
    return response.substr(0, response.size() - 4);
  }

  // Runs `retry -a -d 0 ARGUMENTS` in d.
  ProcessResult run_download(const std::string& arguments,
                             const std::vector<std::string>& responses) const {
    return run_with_responses("cd d; retry -a -d 0 " + arguments, responses);
  }

  // Returns "PATH:CONTENT " for each file below d, and the path of each staging directory.
  std::string list_files() const {
    return capture_stdout(
        R"(cd d; { find . -name '.retry-*'; grep -r '' . | cut -c3- || :; } | LC_ALL=C sort | tr '\n' ' ')");
  }
};

constexpr const char* kDispositionHeader = "Content-Disposition: attachment; filename=\"n\"\r\n";
constexpr const char* kDateHeader = "Last-Modified: Sat, 01 Jan 2000 00:00:00 GMT\r\n";

TEST_CASE_METHOD(DownloadFixture, "staging: a truncated attempt leaves no extra file") {
  const auto [command, file] = GENERATE(table<std::string, std::string>({
      {"wget -t1 $URL/big", "big"},
      {"wget --tries 1 -nc --directory-prefix p/q \"$URL/a%20b?c\"", "p/q/a b?c"},
      {"wget -t1 -e dir_prefix=p $URL/big", "p/big"},
      {"wget -t1 --content-disposition $URL/big", "n"},
      {"wget -t1 -i ../list", "big"},
      {"wget -t1 -x -nd $URL/big", "big"},
      {"wget -t1 -o - $URL/big", "big"},
      {"wget -t1 --show-progress -o ../log $URL/big", "big"},
      {"--on-retry 'ls -A >&2' wget -t1 $URL/big", "big"},
      {"wget -t1 -N $URL/big", "big"},
      {"wget -t1 -nc -O f $URL", "f"},
      {"wget2 -t1 -q $URL/big", "big"},
      {"busybox wget $URL/big", "big"},
      {"-c 'mkdir -p p; cd p; wget -t1 $URL/ && true'", "p/index.html"},
      {"curl -OJ $URL/big", "n"},
      {"curl --no-clobber --create-dirs -o p/f $URL", "p/f"},
  }));
  CAPTURE(command);
  capture_stdout("echo $URL/big >list");
  const ProcessResult result = run_download(command, {make_truncated_response(kDispositionHeader),
                                                      make_whole_response(kDispositionHeader)});
  CHECK(result.status == 0);
  CHECK_THAT(result.out + result.err, !contains_substring(".retry-"));
  CHECK(list_files() == file + ":0123456789 ");
}

TEST_CASE_METHOD(DownloadFixture,
                 "staging: the tool sees the existing files and prints real names") {
  capture_stdout("echo old | tee d/big d/big.1 >d/n");
  CHECK_THAT(
      run_download("wget -t1 $URL/big", {make_truncated_response(), make_whole_response()}).err,
      contains_substring("big.2"));
  CHECK(run_download("wget -nc $URL/big", {}).status == 0);
  CHECK(run_download("curl -sOJ $URL/x", {make_whole_response(kDispositionHeader)}).status == 23);
  CHECK(list_files() == "big.1:old big.2:0123456789 big:old n:old ");
}

TEST_CASE_METHOD(DownloadFixture, "staging: curl -w prints the name that a bare run prints") {
  CHECK(run_download("-q curl -sOJ -w '%{filename_effective}' $URL/x",
                     {make_truncated_response(kDispositionHeader),
                      make_whole_response(kDispositionHeader)}) == ProcessResult{0, "n"});
  CHECK(list_files() == "n:0123456789 ");
}

TEST_CASE_METHOD(DownloadFixture, "staging: wget -N updates a file through its links") {
  capture_stdout("cd d; echo old >real; chmod 750 real; ln -s real f; touch -d 1999-01-01 real");
  CHECK(run_download("wget -t1 -N $URL/f",
                     {make_truncated_response(kDateHeader), make_whole_response(kDateHeader)})
            .status == 0);
  CHECK(capture_stdout("cd d; readlink f; stat -c '%a %Y' real; cat real") ==
        "real\n750 946684800\n0123456789");
}

TEST_CASE_METHOD(DownloadFixture,
                 "staging: keeps the file that another process creates meanwhile") {
  const auto [command, expected] = GENERATE(table<std::string, std::string>({
      {"wget -t1 $URL/f", "f.1:0123456789 f:theirs "},
      {"curl --no-clobber -o f $URL", "f.1:0123456789 f:theirs "},
      {"--on-retry : wget -t1 $URL/f.1", "f.1:0123456789 f:theirs "},
  }));
  const auto job = start_script("cd d; retry -a -d 0 " + command);
  get_server().serve_request(make_response(503));
  write("d/f", "theirs");
  get_server().serve_request(make_whole_response());
  CHECK(job->wait_for_result().status == 0);
  CHECK(list_files() == expected);
}

TEST_CASE_METHOD(DownloadFixture, "staging: a finished download stays if another URL fails") {
  const std::string whole = make_whole_response();
  const std::string error = make_response(503);
  // The second attempt skips the finished files.
  CHECK(run_download("-n 2 wget -nc $URL/a $URL/b $URL/c", {whole, whole, error, error}).status ==
        8);
  CHECK(list_files() == "a:0123456789 b:0123456789 ");
  CHECK(
      run_download("-n 2 wget -t1 $URL/d $URL/e", {whole, make_truncated_response(), error, error})
          .status == 8);
  CHECK(list_files() == "a:0123456789 b:0123456789 d:0123456789 ");
}

TEST_CASE_METHOD(DownloadFixture,
                 "staging: a failed run leaves the partial file of its last attempt") {
  CHECK(run_with_responses("cd d; umask 177; retry -a -d 0 -n 2 wget -t1 $URL/f",
                           {make_truncated_response(), make_truncated_response()})
            .status == 4);
  CHECK(list_files() == "f:012345 ");
}

TEST_CASE_METHOD(DownloadFixture,
                 "curl adapter: the run after a failed one does not trust a partial file") {
  const std::string command = "-n 1 curl -sv -z f --etag-save ../e --etag-compare ../e -o f $URL";
  CHECK(run_download(command, {make_truncated_response("ETag: \"new\"\r\n")}).status == 18);
  CHECK_THAT(
      run_download(command, {make_whole_response()}).err,
      contains_substring("If-Modified-Since: Thu, 01 Jan 1970") && !contains_substring("\"new\""));
}

TEST_CASE_METHOD(DownloadFixture, "wget adapter: retries wget2 if the server sends no response") {
  CHECK(run_download("wget2 -q -t1 $URL/f", {"", make_whole_response()}).status == 0);
  CHECK(list_files() == "f:0123456789 ");
}

TEST_CASE_METHOD(DownloadFixture, "staging: a failed run leaves no partial file for -nc or -N") {
  const std::string option = GENERATE("-nc", "-N");
  CHECK(run_download("-n 1 wget -t1 " + option + " $URL/f", {make_truncated_response()}).status ==
        4);
  CHECK(list_files().empty());
}

TEST_CASE_METHOD(DownloadFixture,
                 "staging: a later attempt replaces a download that failed the check") {
  const std::string command = GENERATE("wget $URL/f", "wget -nc $URL/f", "-c 'wget $URL/f; ls'");
  CHECK(run_download("--check 'grep -q 9 f' " + command,
                     {make_response(200, "bad"), make_whole_response()})
            .status == 0);
  CHECK(list_files() == "f:0123456789 ");
}

TEST_CASE_METHOD(DownloadFixture, "staging: a signal leaves no staging directory and no header") {
  const std::string command = GENERATE("wget -t1 $URL/f", "-c 'wget -t1 $URL/f; :'");
  const int signal_number = GENERATE(SIGTERM, SIGHUP);
  const auto job = start_script("cd d; exec retry -a -d 0 " + command);
  // wget survives SIGHUP, so the server ends the transfer after the signal.
  job->wait_for_stderr("awaiting response");
  job->send_signal(signal_number);
  if (signal_number == SIGHUP && !command.starts_with("-c"))
    get_server().serve_request(make_truncated_response("Set-Cookie: a=hunter2\r\n"));
  CHECK_THAT(job->wait_for_result().err, !contains_substring("hunter2"));
  CHECK_THAT(list_files(), !contains_substring(".retry-") && !contains_substring("hunter2"));
}

TEST_CASE_METHOD(DownloadFixture,
                 "wget adapter: a mirror replaces a partial file of unknown size") {
  const std::string head =
      std::string{"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n"} + kDateHeader + "\r\n";
  CHECK(run_download("wget -t1 -m -nH -e robots=off $URL/f",
                     {head + "3\r\n012\r\n", head + "4\r\n0123\r\n0\r\n\r\n"})
            .status == 0);
  CHECK(list_files() == "f:0123 ");
}

TEST_CASE_METHOD(DownloadFixture, "curl adapter: a later attempt sends the first one's condition") {
  const std::string options = GENERATE("-z f", "--etag-save ../e --etag-compare ../e");
  const std::string etag = "ETag: \"new\"\r\n";
  const ProcessResult result =
      run_download("curl -sv -o f " + options + " $URL",
                   {make_truncated_response(etag), make_whole_response(etag)});
  CHECK_THAT(result.err, !contains_substring("If-Modified-Since") &&
                             !contains_substring("If-None-Match: \"new"));
  CHECK(list_files() == "f:0123456789 ");
}

TEST_CASE_METHOD(DownloadFixture, "option -a: an error page never becomes the start of a file") {
  const std::string command =
      GENERATE("curl -C - --fail-with-body -o f $URL", "wget -c --content-on-error $URL/f");
  CHECK(run_download("-n 1 " + command, {make_response(503, "page")}).status != 0);
  CHECK(list_files().empty());
}

TEST_CASE_METHOD(DownloadFixture,
                 "curl adapter: restarts its own file if the server ignores ranges") {
  const std::string whole = make_whole_response();
  CHECK(run_download("curl -C - -o f $URL", {make_truncated_response(), whole, whole}).status == 0);
  write("d/g", "mine");
  CHECK(run_download("curl -C - -o g $URL", {whole}).status == 33);
  CHECK(list_files() == "f:0123456789 g:mine ");
}

TEST_CASE_METHOD(DownloadFixture,
                 "option -a: stops once an unverifiable call may have saved data") {
  const auto [command, cause] = GENERATE(table<std::string, std::string>({
      {"env -C . wget -t1 $URL/f", "cannot stage this command; use -O FILE or -c"},
      {"curl -K <(echo remote-name) $URL/f", "cannot read a config file of curl; use -K with"},
      {"curl --raw -C - -o f $URL", "-C would append"},
  }));
  const ProcessResult result =
      run_download(command, {make_response(503), make_truncated_response()});
  CHECK(result.status == (command.contains("wget") ? 4 : 18));
  CHECK_THAT(result.err, contains_substring("attempt 2/5 failed") &&
                             contains_substring("not retrying: cannot verify") &&
                             contains_substring(cause));
}

TEST_CASE_METHOD(DownloadFixture,
                 "option -a: stdout of a download is data even if it is also stderr") {
  const std::string command = GENERATE("curl -s $URL", "wget -t1 -qO- $URL",
                                       "-c 'curl -s $URL | cat'", "--profile ci curl -s $URL");
  CHECK(
      run_download("-q " + command + " >f 2>&1", {make_truncated_response(), make_whole_response()})
          .status == 0);
  CHECK(read("d/f") == "0123456789");
}

}  // namespace

}  // namespace retry::test
