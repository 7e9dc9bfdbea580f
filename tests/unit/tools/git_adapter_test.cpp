#include "tools/git/git_adapter.h"

#include <sys/stat.h>
#include <sys/wait.h>

#include <cstdlib>
#include <filesystem>
#include <utility>

#include "os/file_descriptor.h"
#include "os/fs/path.h"
#include "support/testing.h"
#include "tools/git/git_clone_command.h"
#include "unit/os/file_system_fixture.h"
#include "util/strings.h"

namespace retry::test {
namespace {

// Splits `text` at each space.
std::vector<std::string> split_git_arguments(std::string_view text) {
  const auto arguments = split_string(text, ' ');
  return {arguments.begin(), arguments.end()};
}

// Runs git in a temporary directory, without the user's configuration or network access.
class GitFixture : public FileSystemFixture {
 public:
  GitFixture() {
    create_file("config",
                "[user]\nname = A\nemail = a@example.org\n[init]\ndefaultBranch = main\n");
  }

  // Returns the exit status of `script`, whose stdout and stderr get_output() then returns.
  int run_script(const std::string& script) const {
    const std::string command =
        "cd '" + get_path("") +
        "' && env -i PATH=\"$PATH\" HOME=\"$PWD\" GIT_CONFIG_GLOBAL=\"$PWD/config\" "
        "GIT_CONFIG_NOSYSTEM=1 GIT_ALLOW_PROTOCOL=file sh -e script >output 2>&1 </dev/null";
    create_file("script", script);
    const int wait_status = std::system(command.c_str());  // NOLINT(bugprone-command-processor)
    UNSCOPED_INFO(script << "\noutput: " << get_output());
    return WEXITSTATUS(wait_status);
  }

  std::string get_output() const { return read_file(get_path("output")).value_or(""); }

  // Creates the repository remote/app, with the submodule remote/lib.
  void create_repositories() const {
    REQUIRE(run_script(R"(
      for name in lib app; do
        git init -q remote/$name
        echo $name >remote/$name/file
        git -C remote/$name add file
        git -C remote/$name commit -qm first
      done
      git -C remote/app submodule -q add "$PWD/remote/lib" lib
      git -C remote/app commit -qm second)") == 0);
  }

  void rename_file(const std::string& old_name, const std::string& new_name) const {
    std::filesystem::rename(get_path(old_name), get_path(new_name));
  }

  bool has_file(const std::string& name) const { return file_exists(get_path(name)); }

  std::unique_ptr<ToolAdapter> make_adapter(std::vector<std::string> argv) {
    const Program program = find_program(argv);
    return make_git_adapter({.argv = std::move(argv), .program = program}, journal);
  }

  // Returns a new adapter for `git -C DIRECTORY arguments`, with the temporary directory.
  std::unique_ptr<ToolAdapter> make_clone_adapter(const std::string& arguments) {
    auto argv = split_git_arguments(arguments);
    argv.insert(argv.begin(), {"git", "-C", get_path("")});
    auto adapter = make_adapter(std::move(argv));
    REQUIRE(adapter != nullptr);
    return adapter;
  }

  // Runs one attempt with a new adapter, and returns its exit status.
  int run_attempt(const std::string& arguments) {
    const auto adapter = make_clone_adapter(arguments);
    const int status = run_script("'" + join_strings(adapter->begin_attempt().argv, "' '") + "'");
    return adapter->end_attempt({.status = status}).status;
  }

  // Simulates a clone into `destination` that leaves the file `partial`, and is killed together
  // with its adapter.
  void simulate_killed_clone(const std::string& destination) {
    make_clone_adapter("clone remote/app " + destination)->begin_attempt();
    create_file(destination + "/partial", "");
    REQUIRE(has_file(destination + "/partial"));
  }

  RunJournal journal;
};

TEST_CASE_METHOD(GitFixture, "parse_git_clone_command: knows every option in git clone -h") {
  run_script("git clone -h");
  const std::string help = get_output();
  std::size_t option_count = 0;
  for (std::string_view line : split_string(help, '\n')) {
    if (!line.starts_with("    -")) continue;
    // Such as "-j, --jobs <n>", "--[no-]bare" or "--recursive[=<pathspec>]".
    line = line.substr(4, line.find("  ", 4) - 4);
    const bool requires_value = line.contains(" <");
    for (const std::string_view word : split_string(line, ' ')) {
      if (!word.starts_with('-')) continue;
      std::string option{word};
      if (option.starts_with("--[no-]")) option.erase(2, 5);
      option = option.substr(0, option.find_first_of(",["));
      CAPTURE(option);
      const auto command = parse_git_clone_command(split_git_arguments(
          "clone " + option + (requires_value ? " value" : "") + " source destination"));
      CHECK(command.has_value() == (option != "--separate-git-dir"));
      if (command) CHECK(command->destination == "destination");
      ++option_count;
    }
  }
  CHECK(option_count > 40);
}

TEST_CASE_METHOD(GitFixture, "parse_git_clone_command: derives the same destination as git") {
  REQUIRE(run_script("git init -q a/b.c.git; git init -q --bare bare.git") == 0);
  // GIT_ALLOW_PROTOCOL makes git fail before it connects, and after it has printed the name.
  for (const std::string arguments : {
           "https://127.0.0.1/org/repo.git",
           "https://user:p@ss@127.0.0.1:8/org/repo//",
           "ssh://git@127.0.0.1:22/repo.git.git",
           "git@127.0.0.1:repo.git",
           "127.0.0.1:foo/.git",
           "127.0.0.1:org/1234",
           "127.0.0.1:1234.git",
           "file:///missing/.dotfiles//.git/",
           "a/b.c.git/.git",
           "bare.git",
           "--bare 127.0.0.1:x",
           "127.0.0.1:x.git --mirror --no-bare",
           "--bare --no-bare -vb --mirror -j2 --depth=1 --no-origin -- 127.0.0.1:x",
       }) {
    CAPTURE(arguments);
    const auto command = parse_git_clone_command(split_git_arguments("clone " + arguments));
    REQUIRE(command);
    CHECK(command->is_destination_implicit);
    run_script("git clone " + arguments);
    CHECK_THAT(get_output(), contains_substring(" '" + command->destination + "'...\n"));
  }
}

TEST_CASE("parse_git_clone_command: combines -C options") {
  const auto get_working_directory = [](const std::string& options) {
    return parse_git_clone_command(split_git_arguments(options + " clone x y"))
        .value()
        .working_directory;
  };
  CHECK(get_working_directory("-C a -c k=v --no-pager -C b") == "a/b/");
  CHECK(get_working_directory("-C a --config-env=k=V -C /b") == "/b/");
  CHECK(get_working_directory("-C clone -C ") == "clone/");
  CHECK(get_working_directory("--namespace -C").empty());
}

TEST_CASE_METHOD(GitFixture, "make_git_adapter: returns null for an unsupported call") {
  for (const char* command : {
           "git",
           "git -C",
           "git fetch clone x",
           "hg clone x y",
           "git clone",
           "git clone x y z",
           "git clone x /",
           "git clone x -b",
           "git clone -h x",
           "git clone --unknown x",
           "git clone --dep 1 x",
           "git clone --bare=1 x",
           "git clone --no-depth=1 x",
           "git clone --separate-git-dir=g x y",
           "git --git-dir=g clone x y",
           "git --work-tree w clone x y",
           "git --bare clone x y",
           "git clone https://127.0.0.1/",
           "git clone ssh://127.0.0.1:22/.git",
           "git clone 127.0.0.1:22",
           "git clone https://127.0.0.1/a%20b",
           "git clone a/-b",
           "git clone a/..",
           "git clone .git",
           "git clone a.bundle",
           "sudo git clone x y",
           "sudo -u nobody git clone x y",
           "doas git clone x y",
           "env -C a git clone x y",
           "env GIT_WORK_TREE=w git clone x y",
           "flock lock git clone x y",
           "python3 -m git clone x y",
       }) {
    CAPTURE(command);
    CHECK(make_adapter(split_git_arguments(command)) == nullptr);
  }
  CHECK(make_adapter({"git", "clone", create_file("bundle.git", "")}) == nullptr);
  CHECK(make_adapter(split_git_arguments("env A=1 nice -n 1 /bin/git clone x y")) != nullptr);
}

TEST_CASE_METHOD(GitFixture, "git adapter: passes an implicit destination explicitly") {
  CHECK(
      make_clone_adapter("clone remote/app.git -q")->begin_attempt().argv ==
      std::vector<std::string>{"git", "-C", get_path(""), "clone", "remote/app.git", "-q", "app"});
}

TEST_CASE_METHOD(GitFixture, "git adapter: clones again after a submodule has failed") {
  create_repositories();
  rename_file("remote/lib", "remote/moved");
  CHECK(run_attempt("clone --recursive remote/app") != 0);
  CHECK(run_attempt("clone --recursive remote/app") != 0);
  CHECK(has_file("app/file"));
  rename_file("remote/moved", "remote/lib");
  CHECK(run_attempt("clone --recursive remote/app") == 0);
  remove_empty_clone_directories(journal);
  CHECK(has_file("app/lib/file"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: clones again after the checkout has failed") {
  create_repositories();
  create_file("attributes", "file filter=f\n");
  const std::string arguments = "-c core.attributesFile=../attributes -c filter.f.required=true";
  CHECK(run_attempt(arguments + " -c filter.f.smudge=false clone remote/app") != 0);
  CHECK(has_file("app/.git"));
  CHECK(run_attempt(arguments + " -c filter.f.smudge=cat clone remote/app") == 0);
  CHECK(has_file("app/file"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: empties the destination of a killed clone") {
  REQUIRE(run_script("git init -q remote/app") == 0);
  const auto shared_path = journal.share_with_children();
  skip_unless(shared_path.has_value(), "/proc");
  simulate_killed_clone("a/b");
  const RunJournal owner = std::exchange(journal, RunJournal::open_shared(*shared_path).value());
  CHECK(run_attempt("clone remote/app ./a//b/") == 0);
  CHECK(!has_file("a/b/partial"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: creates the same files and modes as the bare command") {
  const std::string option = GENERATE("--recursive", "--mirror");
  create_repositories();
  const auto list_files = [&] {
    REQUIRE(run_script("find a -printf '%p %y %m %l\\n' | sort; rm -rf a") == 0);
    return get_output();
  };
  const mode_t previous_umask = ::umask(GENERATE(002U, 077U));
  CHECK(run_script("git clone " + option + " remote/app a/b/c") == 0);
  const std::string expected_output = get_output();
  const std::string expected_files = list_files();
  CHECK(run_attempt("clone " + option + " remote/app a/b/c") == 0);
  ::umask(previous_umask);
  CHECK(get_output() == expected_output);
  CHECK(list_files() == expected_files);
}

TEST_CASE_METHOD(GitFixture, "git adapter: keeps a destination that it did not create") {
  create_repositories();
  rename_file("remote/lib", "remote/moved");
  std::filesystem::create_directory(get_path("app"));
  CHECK(run_attempt("clone remote/missing app") != 0);
  remove_empty_clone_directories(journal);
  CHECK(has_file("app"));
  CHECK(run_attempt("clone --recursive remote/app") != 0);
  CHECK(run_attempt("clone --recursive remote/app") == 128);
  CHECK_THAT(get_output(), contains_substring("already exists"));
  CHECK(has_file("app/file"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: keeps a successful clone") {
  create_repositories();
  CHECK(run_attempt("clone remote/app") == 0);
  CHECK(run_attempt("clone remote/app") == 128);
  CHECK(run_attempt("clone remote/app") == 128);
  CHECK(has_file("app/file"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: keeps a successful clone inside a failed one") {
  create_repositories();
  simulate_killed_clone("app");
  CHECK(run_attempt("clone remote/lib app/lib") == 0);
  CHECK(run_attempt("clone remote/app") == 128);
  CHECK(has_file("app/lib/file"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: keeps a directory that has replaced the destination") {
  simulate_killed_clone("app");
  // The first script usually reuses the inode number.
  REQUIRE(run_script(GENERATE("rm -r app; mkdir app; touch app/partial",
                              "mv app moved; ln -s moved app")) == 0);
  make_clone_adapter("clone remote/app app/")->begin_attempt();
  CHECK(has_file("app/partial"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: does not empty a parent that it has created") {
  simulate_killed_clone("a/b");
  make_clone_adapter(GENERATE("clone x a", "clone x a/b/..", "-C a/b clone x ."))->begin_attempt();
  CHECK(has_file("a/b/partial"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: does not follow symbolic links when it empties") {
  simulate_killed_clone("app");
  REQUIRE(run_script("mkdir -p outside app/a/b; touch outside/file app/a/b/file\n"
                     "ln -s ../outside app/link; ln -s ../../outside/file app/a/link") == 0);
  make_clone_adapter("clone remote/app")->begin_attempt();
  CHECK(std::filesystem::is_empty(get_path("app")));
  CHECK(has_file("outside/file"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: lets git report a destination that cannot be created") {
  REQUIRE(run_script("git init -q source; touch file; ln -s missing link") == 0);
  CHECK(run_attempt(GENERATE("clone source file/a", "clone source file", "clone source link",
                             "-C missing clone source a/b")) == 128);
  CHECK(!has_file("missing"));
}

TEST_CASE_METHOD(GitFixture, "git adapter: removes an empty destination after a failed attempt") {
  CHECK(run_attempt("clone remote/missing") == 128);
  CHECK(!has_file("missing"));
}

TEST_CASE_METHOD(GitFixture, "remove_empty_clone_directories: removes only retry's empty ones") {
  REQUIRE(run_script("git init -q source; mkdir existing") == 0);
  make_clone_adapter("clone x existing/a/b/c")->begin_attempt();
  make_clone_adapter("clone x replaced")->begin_attempt();
  simulate_killed_clone("failed");
  CHECK(run_attempt("clone source parent/clone") == 0);
  REQUIRE(run_script("rmdir replaced; mkdir replaced; mv parent/clone moved") == 0);
  remove_empty_clone_directories(journal);
  CHECK(std::filesystem::is_empty(get_path("existing")));
  CHECK(has_file("replaced"));
  CHECK(has_file("failed/partial"));
  CHECK(has_file("parent"));
}

}  // namespace
}  // namespace retry::test
