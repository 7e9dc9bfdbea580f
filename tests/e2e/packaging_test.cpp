#include "e2e/support/shell_fixture.h"

namespace retry::test {
namespace {

TEST_CASE_METHOD(ShellFixture, "man page: passes mandoc lint and contains the version") {
  // mandoc warns about a future date if the machine's clock is behind.
  CHECK(run_script("mandoc -Tlint $SOURCE/man/retry.1 | grep -v 'date in the future'").out.empty());
  CHECK_THAT(get_stdout("mandoc -Tascii $SOURCE/man/retry.1"),
             contains_substring(get_stdout("retry -V | tr -d '\\n'")));
}

void check_installation(const ShellFixture& shell, const std::string& prefix) {
  CHECK(shell.run_script("seq 99999 >body; " + prefix +
                         "/bin/retry -q -d 0 fake_command download body | cmp - body") ==
        ProcessResult{});
  CHECK(shell
            .run_script("cd " + prefix +
                        "/share; ls man/man1/retry.1 bash-completion/completions/retry "
                        "zsh/site-functions/_retry "
                        "fish/vendor_completions.d/retry.fish doc/retry/docs/policies.md")
            .status == 0);
}

TEST_CASE_METHOD(ShellFixture, "installation: has the standard layout and a working program") {
  get_stdout("cmake --install $BUILD --prefix $PWD/installed/usr");
  check_installation(*this, "installed/usr");
}

TEST_CASE_METHOD(ShellFixture, "packages: have the standard layout and a working program",
                 "[static][cpack]") {
  require_static_build();
  get_stdout(
      "cpack --config $BUILD/CPackConfig.cmake -B .; mkdir tgz; tar xf *.tar.gz -C tgz "
      "--strip-components 1; dpkg -x *.deb deb");
  CHECK(get_stdout("dpkg -f *.deb Conflicts") == "retry\n");
  check_installation(*this, "tgz");
  check_installation(*this, "deb/usr");
}

TEST_CASE_METHOD(ShellFixture,
                 "shell completion: completes options and values and delegates to the command") {
  write("config", R"({"profiles": {"mine": {}}})");
  write("tool", "");
  write("some-file", "");
  set_env("RETRY_CONFIG", "config");
  // Ctrl-T prints the current command line and clears it.
  write("bashrc",
        R"(source /usr/share/bash-completion/bash_completion; source $SOURCE/completions/retry.bash
    complete -W 'frobnicate --toolish' tool; bind -x '"\C-t": echo "[$READLINE_LINE]"; READLINE_LINE='; PS1=ready)");
  write(".zshrc",
        R"(fpath=($SOURCE/completions $fpath); autoload compinit; compinit -u -D; bindkey -e
    _tool() { compadd -- frobnicate --toolish }; compdef _tool tool
    print_buffer() { print -r "[$BUFFER]"; BUFFER= }; zle -N print_buffer; bindkey '^T' print_buffer; PS1=ready)");
  write(
      "fishrc",
      R"(source $SOURCE/completions/retry.fish; complete -c tool -fa frobnicate; complete -c tool -l toolish
    complete -C $argv[1] | cut -f1)");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"retry --dead", "--deadline"},
      {"retry -p azure-s", "azure-storage"},
      {"retry --policy=ze", "--policy=zeebe"},
      {"retry -n 3 --profile mi", "mine"},
      {"retry --signal TE", "TERM"},
      {"retry --stdout li", "live"},
      {"retry -o some-f", "some-file"},
      {"retry -qn 3 redis-ser", "redis-server"},
      {"retry --timeout=1s --store redis://h:1 -qn 3 tool fr", "frobnicate"},
      {"retry -m x -- tool --too", "--toolish"}};

  for (const std::string shell : {"bash --rcfile bashrc -i", "zsh -i"}) {
    const auto job = start_script("PATH=$PWD:$PATH exec " + shell, StdioMode::terminal);
    for (const auto& [input, expected] : cases) {
      CAPTURE(shell, input);
      job->wait_for_stdout("ready");
      job->send_input(input + "\t\x14\n");
      REQUIRE_NOTHROW(job->wait_for_stdout("[" + input.substr(0, input.rfind(' ') + 1) + expected));
    }
  }
  for (const auto& [input, expected] : cases) {
    CHECK(get_stdout("PATH=$PWD:$PATH fish -N fishrc '" + input + "'") == expected + "\n");
  }
}

}  // namespace
}  // namespace retry::test
