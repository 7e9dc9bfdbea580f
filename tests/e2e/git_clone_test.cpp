#include "e2e/support/servers.h"

namespace retry::test {
namespace {

// Provides the repository remote/app, whose submodule is on a ScriptedServer.
class GitCloneFixture : public ShellFixture {
 public:
  GitCloneFixture() {
    write("gitconfig", "[user]\nname = A\nemail = a@example.org\n[init]\ndefaultBranch = main\n");
    set_env("GIT_CONFIG_GLOBAL", get_path("gitconfig"));
    set_env("GIT_CONFIG_NOSYSTEM", "1");
    set_env("SUBMODULE_URL", server_.get_url() + "/lib.git");
    capture_stdout(R"(set -e
      for name in lib app; do
        git init -q remote/$name
        echo $name >remote/$name/file
        git -C remote/$name add file
        git -C remote/$name commit -qm first
      done
      git clone -q --bare remote/lib www/lib.git
      git -C www/lib.git update-server-info
      cd remote/app
      git config -f .gitmodules submodule.lib.path lib
      git config -f .gitmodules submodule.lib.url $SUBMODULE_URL
      git update-index --add --cacheinfo 160000,$(git -C ../lib rev-parse HEAD),lib
      git add .gitmodules
      git commit -qm second)");
  }

  // Makes the submodule fail for one attempt, in which git requests it twice.
  void fail_submodule() const {
    server_.serve_request(make_response(502));
    server_.serve_request(make_response(502));
  }

  // Redirects one request for the submodule to the NginxServer at $URL.
  void serve_submodule() const {
    const std::string location = capture_stdout("printf %s $URL") + "/lib.git/info/refs";
    server_.serve_request(
        make_response(302, "", "Location: " + location + "?service=git-upload-pack\r\n"));
  }

 private:
  ScriptedServer server_;
};

TEST_CASE_METHOD(GitCloneFixture, "git adapter: repeats a clone whose submodule returned 502") {
  const std::string command =
      GENERATE("git clone --recursive remote/app", "-c 'git clone --recursive remote/app'");
  const NginxServer nginx{*this};
  const auto job = start_script("retry -a -d 0 --report report " + command);
  fail_submodule();
  serve_submodule();
  const ProcessResult result = job->wait_for_result();
  INFO(command << "\nresult: " << result);
  CHECK(result.status == 0);
  CHECK(capture_json("cat report")["attempts"].size() == 2);
  CHECK(read("app/file") == "app\n");
  CHECK(read("app/lib/file") == "lib\n");
  CHECK(capture_stdout("git -C app status --porcelain").empty());
}

TEST_CASE_METHOD(GitCloneFixture, "git adapter: leaves no directory if the repository is missing") {
  const std::string command =
      GENERATE("git clone remote/missing a/b", "-c 'git clone remote/missing a/b'");
  CHECK(run_script("retry -a -d 0 -n 2 " + command).status == 128);
  CHECK(run_script("test -e a").status == 1);
}

TEST_CASE_METHOD(GitCloneFixture, "git adapter: does not empty a mount point in the destination") {
  require_namespaces();
  write("script", R"(
    mkdir outside; echo data >outside/file
    retry -a -d 0 -n 2 --on-retry 'mkdir app/mount && mount --bind outside app/mount' \
      git clone --recursive remote/app)");
  const auto job = start_script("unshare -rm bash script");
  fail_submodule();
  const ProcessResult result = job->wait_for_result();
  CHECK(result.status == 125);
  CHECK_THAT(result.err, contains_substring("cannot empty the destination"));
  CHECK(read("outside/file") == "data\n");
}

}  // namespace
}  // namespace retry::test
