#include "e2e/support/servers.h"

namespace retry::test {
namespace {

// Runs the program `profile` under the profile of that name for at most two attempts. Returns
// "<attempt count> <verdict of attempt 1>".
std::string run_and_summarize(const ShellFixture& shell, const std::string& profile,
                              const std::string& arguments) {
  const auto report = shell.get_json("retry -n 2 -d 0 --report r --profile " + profile + " " +
                                     profile + " " + arguments + " >&2; cat r");
  return report["attempt_count"].dump() + " " + report["attempts"][0]["verdict"].get<std::string>();
}

TEST_CASE_METHOD(ShellFixture,
                 "curl and wget profiles: honor Retry-After from an nginx rate limit") {
  const NginxServer nginx(*this);
  const std::string command = GENERATE("curl curl -fsS -D /dev/stderr", "wget wget -S -O-");
  const ProcessResult result =
      run_script("curl -so /dev/null $URL/limited; retry -d 1ms --report r --profile " + command +
                 " $URL/limited");
  CHECK(result.out == "hello\n");
  CHECK_THAT(result.err, contains_substring("attempt 1/5 was throttled") &&
                             contains_substring("next in 3s, as Retry-After requests") &&
                             contains_substring("on attempt 2"));
}

TEST_CASE_METHOD(ShellFixture, "curl and wget and git profiles: classify real failures") {
  const NginxServer nginx(*this);
  const ReservedPort closed_port;
  set_env("GIT_TERMINAL_PROMPT", "0");
  const auto [profile, arguments] = GENERATE(table<std::string, std::string>(
      {{"curl", "-fsS "}, {"wget", "-nv -t1 "}, {"git", "clone "}}));
  CHECK(run_and_summarize(*this, profile, arguments + closed_port.get_url() + "/x") == "2 retry");
  CHECK(run_and_summarize(*this, profile, arguments + "$URL/status/500") == "2 retry");
  CHECK(run_and_summarize(*this, profile, arguments + "$URL/status/503") == "2 throttle");
  CHECK(run_and_summarize(*this, profile, arguments + "$URL/status/404") == "1 permanent");
  CHECK(run_and_summarize(*this, profile, arguments + "$URL/status/401") == "1 permanent");
  CHECK(run_and_summarize(*this, profile, arguments + "--no-such-option") == "1 permanent");
  CHECK(run_and_summarize(*this, profile, arguments + "nope://127.0.0.1/x") == "1 permanent");
}

TEST_CASE_METHOD(ShellFixture, "wget profile: classifies responses with --spider") {
  const NginxServer nginx(*this);
  const std::string spider_arguments =
      GENERATE("--spider -t1 $URL/status/", "--spider -t1 -S $URL/status/");
  CHECK(run_and_summarize(*this, "wget", spider_arguments + "500") == "2 retry");
  CHECK(run_and_summarize(*this, "wget", spider_arguments + "503") == "2 throttle");
  CHECK(run_and_summarize(*this, "wget", spider_arguments + "404") == "1 permanent");
}

TEST_CASE_METHOD(ShellFixture, "config: expands a leading tilde in paths") {
  write("c",
        R"({"profiles": {"p": {"scope": "s", "budget": 9, "store": "~/state", "report": "~/r"}}})");
  CHECK(get_stdout("mkdir d; cd d; retry --config=~/c --profile p true; ls -A . ..") ==
        ".:\n\n..:\nc\nd\nr\nstate\n");
}

TEST_CASE_METHOD(ShellFixture,
                 "curl and wget and git profiles: an untrusted certificate is permanent") {
  const ReservedPort port;
  set_env("PORT", port.get_number());
  const auto server = start_script(
      "openssl req -x509 -newkey ed25519 -nodes -subj /CN=x -keyout k -out c && "
      "exec openssl s_server -www -key k -cert c -accept 127.0.0.1:$PORT");
  server->wait_for_stdout("ACCEPT");
  CHECK(run_and_summarize(*this, "curl", "-fsS https://127.0.0.1:$PORT/") == "1 permanent");
  CHECK(run_and_summarize(*this, "wget", "https://127.0.0.1:$PORT/") == "1 permanent");
  CHECK(run_and_summarize(*this, "git", "clone https://127.0.0.1:$PORT/x") == "1 permanent");
}

TEST_CASE_METHOD(ShellFixture,
                 "git profile: a missing repository or ref or a rejected push is permanent") {
  get_stdout(
      "git config --global user.name t; git config --global user.email t@example.com; git init -q "
      "--bare origin;"
      "git init -qb main a; cd a; git commit -qm 1 --allow-empty; git push -q ../origin main; git "
      "commit -qm 2 --allow-empty --amend");
  const std::string arguments =
      GENERATE("clone missing", "-C a fetch ../missing", "-C a fetch ../origin nope",
               "clone -b nope origin b", "-C a push ../origin main", "-C a push ../origin nope");
  CHECK(run_and_summarize(*this, "git", arguments) == "1 permanent");
}

TEST_CASE_METHOD(
    ShellFixture,
    "option --profile: later profiles and the command line override values and extend lists") {
  write(
      "c",
      R"({"profiles": {"a": {"attempts": 7, "delay": 2, "stop-on": 3}, "b": {"attempts": 8}, "ci": {"retries": 0}}})");
  const auto get_max_attempts = [&](const std::string& options) {
    return get_json("retry --config c --plan --json " + options)["attempts"];
  };
  CHECK(get_max_attempts("--profile a --profile b") == 8);
  CHECK(get_max_attempts("--retries 1 --profile a") == 2);
  CHECK(get_max_attempts("--profile a -p azure-iot") == 7);
  CHECK(get_max_attempts("--profile ci") == 1);
  CHECK(get_max_attempts("--profile service").is_null());
  CHECK(run_script(
            "for s in 3 4; do retry --config c --profile a --stop-on 4 sh -c \"exit $s\"; done "
            "2>&1 | grep -c 'not retrying'")
            .out == "2\n");
  CHECK(get_stdout("retry --config c --list-profiles | xargs") ==
        "a apt aws b ci cron curl docker gh git kubectl npm pip psql rsync service ssh wget\n");
  CHECK(get_json("retry --profile cron -d 10m --plan --json")["waits"][0]["max_ms"] == 600'000);
  CHECK(get_json("retry --profile cron --plan --json -n 20")["waits"][18]["max_ms"] == 300'000);
}

TEST_CASE_METHOD(ShellFixture,
                 "config: follows the search order and is read only if a profile is named") {
  get_stdout(
      "mkdir -p .config/retry x/retry; n=1; for f in .config/retry/config.json x/retry/config.json "
      "env flag; do "
      "echo '{\"profiles\":{\"p\":{\"attempts\":'$((n++))'}}}' >$f; done");
  const std::string retry = " retry --profile p printenv RETRY_MAX_ATTEMPTS";
  CHECK(get_stdout("XDG_CONFIG_HOME=x" + retry) == "1\n");
  CHECK(get_stdout("XDG_CONFIG_HOME=$PWD/x" + retry) == "2\n");
  CHECK(get_stdout("XDG_CONFIG_HOME=$PWD/x RETRY_CONFIG=env" + retry) == "3\n");
  CHECK(
      get_stdout("RETRY_CONFIG=env retry --config flag --profile p printenv RETRY_MAX_ATTEMPTS") ==
      "4\n");
  CHECK(run_script("RETRY_CONFIG=missing retry true") == ProcessResult{});
  CHECK(run_script("RETRY_CONFIG=missing retry --profile ci true") ==
        ProcessResult{125, "", "retry: cannot read missing: No such file or directory\n"});
  CHECK_THAT(run_script("retry --profile crul true").err, contains_substring("did you mean curl?"));
}

TEST_CASE_METHOD(ShellFixture, "config: accepts a BOM and CRLF and comments") {
  write("clean", R"({"profiles": {"p": {"attempts": 3, "delay": "2s"}}})");
  write("saved",
        "\xEF\xBB\xBF// ours\r\n{\r\n\t\"profiles\": { /* all */\r\n\"p\": {\"attempts\": 3, // "
        "few\r\n\"delay\": \"2s\"}}}\r\n// end");
  CHECK(get_stdout("retry --config saved --profile p --plan") ==
        get_stdout("retry --config clean --profile p --plan"));
}

TEST_CASE_METHOD(ShellFixture, "config: an invalid file exits 125 and is named in the message") {
  const auto [text, message] = GENERATE(table<std::string, std::string>({
      {R"({"profiles": {"other": {"timeot": 1}}})",
       "key 'timeot': unknown option; did you mean timeout?"},
      {R"({"profile": {}})", "unknown key 'profile'"},
      {"{\n\n  profiles", "line 3"},
      {std::string{"\xFF\xFE{\0}\0", 6}, "expected UTF-8"},
      {std::string(1 << 20, ' ') + "{}", "1 MiB"},
      {std::string(1'000'000, '['), "nested too deeply"},
      {R"({"profiles": {"a": {"quiet": true}, "p": {"quiet": true, "stop-on": 1, "stop-on": 2}}})",
       "duplicate key 'stop-on'"},
      {"# ours\n{}", "begin a comment with //"},
  }));
  write("bad.json", text);
  const ProcessResult result = run_script("retry --config bad.json echo ran");
  CHECK(result.status == 125);
  CHECK_THAT(result.err, contains_substring("retry: bad.json: ") && contains_substring(message));
}

TEST_CASE_METHOD(ShellFixture,
                 "git profile: a command-line rule overrides it so that a hook can rebase") {
  get_stdout(
      "git config --global user.name t; git config --global user.email t@example.com; git init -qb "
      "main --bare origin;"
      "git clone -q origin a; cd a; git commit -qm 1 --allow-empty; git push -q; git clone -q "
      "../origin ../b;"
      "git commit -qm 2 --allow-empty; git push -q; cd ../b; touch f; git add f; git commit -qm 3");
  CHECK(run_and_summarize(*this, "git", "-C b push") == "1 permanent");
  CHECK(run_script(
            "cd b; retry -d 0 --profile git --retry-on-output 'fetch first' --on-retry 'git pull "
            "--rebase' git push")
            .status == 0);
}

TEST_CASE_METHOD(ShellFixture,
                 "option -a: selects a user profile by program and reports its rule names") {
  write("c", R"({"profiles": {"mine": {"programs": ["tool"], "stop-on": 4, "rules": [
    {"name": "busy", "verdict": "throttle", "pattern": "busy", "stream": "stdout"},
    {"name": "done", "verdict": "success", "status": 3, "pattern": "exists"},
    {"name": "hopeless", "verdict": "permanent", "status": "2-3"}]}}})");
  write("tool", "echo $2; exit $1");
  set_env("RETRY_CONFIG", "c");
  const auto get_rule_match = [this](const std::string& command) {
    const auto attempt =
        get_json("retry -a -n 1 --report r " + command + " >&2; cat r")["attempts"][0];
    return attempt["verdict"].get<std::string>() + " " + attempt["rule"].dump() + " " +
           attempt["profile"].dump();
  };
  CHECK(get_rule_match("./tool 2 busy") == R"(throttle "busy" "mine")");
  CHECK(get_rule_match("env ./tool 3 exists") == R"(success "done" "mine")");
  CHECK(get_rule_match("-c './tool 2 exists'") == R"(permanent "hopeless" "mine")");
  CHECK(get_rule_match("--retry-on 2 ./tool 2") == R"(retry "--retry-on" null)");
  CHECK(get_rule_match("sh tool 2") == "retry null null");
  CHECK_THAT(
      run_script("retry -a ./tool 4").err,
      contains_substring("rule 'stop-on' of profile mine") && !contains_substring("--stop-on"));
}

}  // namespace
}  // namespace retry::test
