#include <filesystem>
#include <set>

#include "os/fs/path.h"
#include "support/testing.h"
#include "tools/registry.h"
#include "tools/staging/call_staging.h"
#include "unit/os/file_system_fixture.h"
#include "util/strings.h"

namespace retry::test {

namespace {

// Simulates the calls of a tool that saves the file f in a temporary directory.
class StagingFixture : public FileSystemFixture {
 public:
  // Starts a call that saves `content` under `name`.
  CallStaging start_call(ConflictPolicy policy, const std::string& name, std::string_view content) {
    CallStaging staging({}, journal_);
    const StagingDirectory* directory =
        staging.add_directory({.directory = get_path(""), .policy = policy}, {{"f"}});
    REQUIRE(directory != nullptr);
    create_file(directory->get_name() + "/" + name, std::string{content});
    return staging;
  }

  // Returns "NAME:CONTENT" for each entry, in order.
  std::string list_entries() const {
    std::set<std::string> entries;
    for (const auto& entry : std::filesystem::directory_iterator{get_path("")}) {
      entries.insert(entry.path().filename().string() + ":" +
                     read_file(entry.path()).value_or("directory"));
    }
    return join_strings(entries, " ");
  }

  RunJournal& get_journal() { return journal_; }

 private:
  RunJournal journal_;
};

TEST_CASE_METHOD(StagingFixture, "CallStaging: resolves a conflict as the tool would") {
  using enum ConflictPolicy;
  const auto [policy, expected] = GENERATE(table<ConflictPolicy, std::string>({
      {add_number, "f.1:new f:theirs"},
      {keep_existing, "f:theirs"},
      {fail, "f:theirs"},
      {overwrite, "f:new"},
      {overwrite_if_newer, "f:theirs"},
  }));
  CallStaging staging = start_call(policy, "f", "new");
  create_file("f", "theirs");
  CHECK(staging.publish_files() == (policy != fail));
  CHECK(list_entries() == expected);
}

TEST_CASE_METHOD(StagingFixture, "CallStaging: never publishes a placeholder") {
  create_file("f", "old");
  CallStaging staging({}, get_journal());
  const StagingDirectory* directory = staging.add_directory(
      {.directory = get_path(""), .policy = ConflictPolicy::overwrite_if_newer}, {{"f"}});
  REQUIRE(directory != nullptr);
  CHECK(std::filesystem::file_size(directory->get_staged_path("f")) == 3);
  std::filesystem::last_write_time(
      directory->get_staged_path("f"),
      std::filesystem::file_time_type::clock::now() + std::chrono::hours{1});
  staging.publish_files();
  CHECK(list_entries() == "f:old");
}

TEST_CASE_METHOD(StagingFixture, "CallStaging: replaces only the file of an earlier attempt") {
  start_call(ConflictPolicy::add_number, "f", "first").publish_files();
  advance_tool_state(get_journal());
  start_call(ConflictPolicy::add_number, "f", "second").publish_files();
  CHECK(list_entries() == "f:second");
  advance_tool_state(get_journal());
  std::filesystem::rename(create_file("g", "edited by the user"), get_path("f"));
  start_call(ConflictPolicy::add_number, "f.1", "third").publish_files();
  CHECK(list_entries() == "f.1:third f:edited by the user");
}

TEST_CASE_METHOD(StagingFixture,
                 "CallStaging: a failed call never replaces a file that may be complete") {
  start_call(ConflictPolicy::add_number, "f", "1234").publish_after_failure({});
  advance_tool_state(get_journal());
  start_call(ConflictPolicy::add_number, "f", "123").publish_after_failure({});
  advance_tool_state(get_journal());
  start_call(ConflictPolicy::add_number, "f", "123456")
      .publish_after_failure({.complete_sizes = std::vector<std::uint64_t>{9}});
  finish_tool_state(get_journal());
  CHECK(list_entries() == "f:1234");
}

TEST_CASE_METHOD(StagingFixture, "CallStaging: refuses what it cannot represent") {
  CallStaging staging({}, get_journal());
  std::filesystem::create_symlink("missing", get_path("f"));
  CHECK(staging.add_directory({.directory = get_path("")}, {{"f"}}) == nullptr);
  CHECK(staging.add_directory({.directory = get_path(""), .subdirectory = "../"}, {}) == nullptr);
  CHECK(list_entries() == "f:directory");
}

}  // namespace

}  // namespace retry::test
