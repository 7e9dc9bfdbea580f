// Uses strace to fail each of retry's system calls, one per run. The run must either produce the
// correct result or fail with one line that names the error.
#include <sys/xattr.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <format>
#include <map>
#include <random>
#include <set>

#include "e2e/support/shell_fixture.h"
#include "util/strings.h"

namespace retry::test {
namespace {

// Maps each system call to the errno value to inject. Some names depend on libc or the
// architecture.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization)
const std::map<std::string, int> kErrnoBySyscall{
    {"read", EIO},         {"pread64", EIO},   {"write", ENOSPC},     {"pwritev2", EIO},
    {"sendto", ENOBUFS},   {"recvfrom", EIO},  {"splice", ENOMEM},    {"tee", ENOMEM},
    {"openat", EMFILE},    {"pipe2", EMFILE},  {"lseek", EIO},        {"fstat", EIO},
    {"newfstatat", EIO},   {"fcntl", ENOMEM},  {"ioctl", EIO},        {"ftruncate", EIO},
    {"fallocate", ENOSPC}, {"linkat", ENOSPC}, {"rename", EIO},       {"renameat", EIO},
    {"fsync", EIO},        {"listxattr", EIO}, {"getxattr", EIO},     {"fgetxattr", EIO},
    {"fsetxattr", ENOSPC}, {"clone", EAGAIN},  {"vfork", EAGAIN},     {"poll", ENOMEM},
    {"ppoll", ENOMEM},     {"fchmod", EIO},    {"fremovexattr", EIO}, {"open", EMFILE},
    {"stat", EIO},         {"fork", EAGAIN}};

// Returns the name of the system call that glibc on x86-64 uses in place of `call`.
std::string get_canonical_name(const std::string& call) {
  const std::map<std::string, std::string> canonical_names{
      {"open", "openat"}, {"fork", "clone"}, {"renameat", "rename"}, {"ppoll", "poll"}};
  return canonical_names.contains(call) ? canonical_names.at(call) : call;
}

// One line of strace output.
struct TracedCall {
  std::string name;
  int ordinal;  // 1-based position among the calls with the same `name`
  std::string line;
  bool is_from_retry;  // false for calls by the dynamic loader or a sanitizer
};

std::vector<TracedCall> parse_trace(const std::string& trace) {
  std::vector<TracedCall> calls;
  std::map<std::string, int> counts;
  bool is_in_main = false;
  for (const std::string_view line : split_string(trace, '\n')) {
    const std::string name{line.substr(0, line.find('('))};
    // The first system call of main is a stat of stdin.
    is_in_main = is_in_main || line.starts_with("fstat(0,") || line.starts_with("newfstatat(0,");
    if (!kErrnoBySyscall.contains(name)) continue;
    calls.push_back({name, ++counts[name], std::string{line}, is_in_main});
  }
  return calls;
}

// Before it enlarges a pipe, retry creates and enlarges dozens of pipes in one loop. Removes all
// but the first three iterations from `calls`.
void truncate_pipe_loop(std::vector<TracedCall>& calls) {
  int consecutive_count = 0;
  std::erase_if(calls, [&consecutive_count](const TracedCall& call) {
    consecutive_count =
        call.name == "pipe2" || call.line.contains("F_SETPIPE_SZ") ? consecutive_count + 1 : 0;
    return consecutive_count > 6;
  });
}

std::string make_random_lines(std::size_t size, unsigned seed) {
  std::minstd_rand random{seed};
  std::string text;
  while (text.size() < size) text += std::to_string(random()) + "\n";
  return text.substr(0, size);
}

// A script to inject faults into, and its expected results.
struct Scenario {
  // Runs $RETRY once with stderr redirected to descriptor 7, and exits with its status.
  std::string script;
  // The names and contents of the files that a successful run produces.
  std::map<std::string, std::string> expected_files;
  // System calls that must each receive an injected fault for the scenario to cover its code path.
  std::set<std::string> required_syscalls;
  // The contents of the file "actual" before the run, or std::nullopt if it does not exist.
  std::optional<std::string> initial_contents{};
  // If true, a failed run must leave "actual" either unchanged or complete.
  bool is_atomic = false;
};

// Runs a Scenario once for each system call that retry makes in it.
class FaultInjectionFixture : public ShellFixture {
 public:
  // Larger than a spool's memory buffer, even in the attempt that fails partway.
  const std::string input = make_random_lines(400'000, 1);
  const std::string output = make_random_lines(400'000, 2);

  FaultInjectionFixture() {
    skip_unless(start_script("strace -o /dev/null true")->wait_for_result().status == 0,
                "strace and ptrace");
    write("in", input);
    write("out.1", make_random_lines(300'000, 3));
    write("out.2", output);
    set_env("ASAN_OPTIONS", "exitcode=99:detect_leaks=0");  // LeakSanitizer itself needs ptrace
    set_env("READER", "fake_command transfer 300000,300000,0,1 999999,300000,0,0");
    set_env("WRITER", "fake_command transfer 0,300000,300000,1 0,300000,400000,0");
    initial_files_ = list_files();
  }

  void inject_each_fault(const Scenario& scenario) {
    INFO(scenario.script);
    const ProcessResult baseline = run_traced(scenario, "");
    REQUIRE(baseline.status == 0);
    check_outcome(scenario, baseline, "");
    std::vector<TracedCall> calls = parse_trace(read("trace"));
    std::erase_if(calls, [](const TracedCall& call) { return !call.is_from_retry; });
    truncate_pipe_loop(calls);

    std::multiset<std::string> injected_syscalls;
    for (const TracedCall& call : calls) {
      if (inject_fault(scenario, call)) injected_syscalls.insert(get_canonical_name(call.name));
    }
    CHECK(injected_syscalls.size() > calls.size() / 2);
    for (const std::string& name : scenario.required_syscalls) {
      INFO("no fault was injected into " << name);
      CHECK(injected_syscalls.contains(get_canonical_name(name)));
    }
  }

 private:
  // Returns false if retry did not make `target_call` in this run, whose timing can differ from
  // that of the baseline run.
  bool inject_fault(const Scenario& scenario, const TracedCall& target_call) {
    const int error = kErrnoBySyscall.at(target_call.name);
    const std::string injection =
        std::format("-e inject={}:error={}:when={}", target_call.name, error, target_call.ordinal);
    INFO(injection);
    const ProcessResult result = run_traced(scenario, injection);
    const auto calls = parse_trace(read("trace"));
    const auto injected_call = std::ranges::find_if(calls, [&](const TracedCall& call) {
      return call.name == target_call.name && call.ordinal == target_call.ordinal;
    });
    if (injected_call == calls.end() || !injected_call->is_from_retry) return false;
    INFO(injected_call->line);
    REQUIRE_THAT(injected_call->line, contains_substring("(INJECTED)"));
    check_outcome(scenario, result, std::strerror(error));
    return true;
  }

  ProcessResult run_traced(const Scenario& scenario, const std::string& injection) {
    for (const std::string& name : list_files()) {
      if (!initial_files_.contains(name)) std::filesystem::remove(get_path(name));
    }
    if (scenario.initial_contents) {
      write("actual", *scenario.initial_contents);
      has_attribute_ = ::setxattr(get_path("actual").c_str(), "user.note", "x", 1, 0) == 0;
    }
    std::string traced_syscalls;
    for (const auto& call : kErrnoBySyscall)
      traced_syscalls += (traced_syscalls.empty() ? "?" : ",?") + call.first;
    set_env("RETRY", std::format("strace -o trace -e trace={} {} retry -d 0 -n 3", traced_syscalls,
                                 injection));
    return start_script("set -f; exec 7>&1; " + scenario.script)->wait_for_result();
  }

  void check_outcome(const Scenario& scenario, const ProcessResult& result,
                     const std::string& cause) const {
    const std::string& log = result.out;
    INFO("status " << result.status << ", log:\n"
                   << log.substr(log.size() - std::min<std::size_t>(log.size(), 600)));
    CHECK(count_occurrences(log, "Sanitizer") + count_occurrences(log, "runtime error:") == 0);
    for (const std::string& name : list_files()) CHECK_FALSE(name.starts_with(".retry"));
    const auto has_contents = [this](const std::string& name, const std::string& text) {
      return read(name) == text;  // compared outside CHECK, which would print both strings
    };

    if (result.status == 0) {
      for (const auto& [name, text] : scenario.expected_files) {
        INFO(name << " has " << read(name).size() << " bytes of " << text.size());
        CHECK(has_contents(name, text));
      }
    } else {
      CHECK((result.status == 125 || result.status == 1));
      REQUIRE_FALSE(cause.empty());
      const auto contains_cause = [&cause](std::string_view line) {
        return line.contains("retry: ") && line.contains(cause);
      };
      CHECK(std::ranges::count_if(split_string(log, '\n'), contains_cause) == 1);
      // The error may occur after the new file has been renamed into place.
      if (scenario.is_atomic) {
        CHECK((has_contents("actual", scenario.initial_contents.value_or("(missing)")) ||
               has_contents("actual", scenario.expected_files.at("actual"))));
      }
    }
    if (scenario.initial_contents && has_attribute_) {
      CHECK(::getxattr(get_path("actual").c_str(), "user.note", nullptr, 0) == 1);
    }
  }

  std::set<std::string> list_files() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator{get_path("")}) {
      names.insert(entry.path().filename());
    }
    return names;
  }

  std::set<std::string> initial_files_;
  bool has_attribute_ = false;
};

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdin from a pipe", "[slow]") {
  inject_each_fault({"cat in | $RETRY $READER >/dev/null 2>&7",
                     {{"in.2", input}},
                     {"tee", "splice", "read", "pread64", "pipe2", "ioctl", "fcntl", "openat"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdin from a socket", "[slow]") {
  inject_each_fault({"fake_command launch socket-stdin -- $RETRY $READER <in >/dev/null 2>&7",
                     {{"in.2", input}},
                     {"recvfrom", "write"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdin from a file", "[slow]") {
  inject_each_fault({"{ read -rN 5; $RETRY $READER >/dev/null 2>&7 && cat >rest; } <in",
                     {{"in.2", input.substr(5)}, {"rest", ""}},
                     {"lseek", "openat"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: input on descriptor 3", "[slow]") {
  inject_each_fault({"$RETRY sh -c 'exec $READER <&3' 3<in >/dev/null 2>&7",
                     {{"in.2", input}},
                     {"lseek", "fcntl"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdout to a pipe", "[slow]") {
  inject_each_fault(
      {"$RETRY $WRITER 2>&7 | cat >actual", {{"actual", output}}, {"splice", "pwritev2"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdout to a socket", "[slow]") {
  inject_each_fault({"fake_command launch socket-stdout -- $RETRY $WRITER 2>&7 | cat >actual",
                     {{"actual", output}},
                     {"sendto", "pread64"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdout to a file", "[slow]") {
  inject_each_fault({"{ echo before; $RETRY $WRITER 2>&7 && echo after; } >actual",
                     {{"actual", "before\n" + output + "after\n"}},
                     {"pread64", "write", "lseek"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: stdout appended to a file", "[slow]") {
  inject_each_fault(
      {"$RETRY $WRITER 2>&7 >>actual", {{"actual", "old\n" + output}}, {"write"}, "old\n"});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: --output creates a file", "[slow]") {
  inject_each_fault(
      {"$RETRY -o actual $WRITER 2>&7", {{"actual", output}}, {"fsync"}, std::nullopt, true});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: --output replaces a file", "[slow]") {
  inject_each_fault({"$RETRY -o actual $WRITER 2>&7",
                     {{"actual", output}},
                     {"fsync", "listxattr", "fgetxattr", "fchmod"},
                     "old\n",
                     true});
}

TEST_CASE_METHOD(FaultInjectionFixture,
                 "fault injection: --output to a file that the command writes", "[slow]") {
  inject_each_fault({"$RETRY -o actual sh -c '[ $RETRY_ATTEMPT != 1 ] && cat out.2 >actual' 2>&7",
                     {{"actual", output}},
                     {"openat"},
                     "old\n"});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: --report", "[slow]") {
  inject_each_fault({"$RETRY --report report $WRITER >/dev/null 2>&7 && tail -c 2 report >end",
                     {{"end", "}\n"}},
                     {"write", "fsync"}});
}

// Attempt 1 exits 0, so only the pattern match at the end of its output marks it as failed.
TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: output patterns", "[slow]") {
  write("out.1", make_random_lines(299'993, 3) + "\nerror\n");
  const std::string target = GENERATE("| cat >actual", ">actual");
  inject_each_fault(
      {"$RETRY --fail-on-output ^error fake_command transfer 0,300000,300000,0 0,300000,400000,0 "
       "2>&7 " +
           target,
       {{"actual", output}},
       {"read"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: --silent-success", "[slow]") {
  inject_each_fault({"$RETRY --silent-success sh -c '$WRITER >&2 && echo done' 2>&7 >actual",
                     {{"actual", "done\n"}},
                     {"splice"}});
}

// The child blocks on a lock that is held until retry exits. The lock on "actual" is held until the
// last process that could write to it has exited.
TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: a leftover process writes stdout",
                 "[slow]") {
  const std::string pipe_setup = GENERATE("", "exec 8> >(cat >&8); ");
  inject_each_fault(
      {"exec 8>actual; flock 8; " + pipe_setup +
           "exec 9>barrier; flock 9; "
           "$RETRY sh -c '$WRITER && { flock barrier echo late & }' 2>&7 >&8 8>&- 9>&-; "
           "status=$?; flock -u 9; exec 8>&-; flock actual true; exit $status",
       {{"actual", output + "late\n"}},
       {"clone"}});
}

TEST_CASE_METHOD(FaultInjectionFixture, "fault injection: a leftover process reads stdin",
                 "[slow]") {
  inject_each_fault(
      {"exec < <(cat in); exec 9>barrier; flock 9; "
       "$RETRY sh -c '[ $RETRY_ATTEMPT = 1 ] && exec $READER; "
       "exec 3<&0; flock barrier cat <&3 >actual &' >/dev/null 2>&7 9>&-; "
       "status=$?; flock -u 9; exit $status",
       {{"actual", input}},
       {"clone", "tee"}});
}

}  // namespace
}  // namespace retry::test
