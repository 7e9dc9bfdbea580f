#include "e2e/support/shell_fixture.h"

#include <fcntl.h>

#include <filesystem>

#include "os/environment.h"
#include "util/error.h"

namespace retry::test {

// The directory is under /tmp because the path of a Unix socket has a length limit.
ShellFixture::ShellFixture() : directory_("/tmp/retry-test-XXXXXX") {
  if (::mkdtemp(directory_.data()) == nullptr) throw Error{"mkdtemp", "failed", errno};
  set_env("PATH", RETRY_BUILD_DIR ":" RETRY_BUILD_DIR "/tests:/usr/sbin:/usr/bin:/sbin:/bin:" +
                      get_environment_variable("PATH").value_or(""));
  set_env("HOME", directory_);
  set_env("TMPDIR", directory_);
  set_env("SOURCE", RETRY_SOURCE_DIR);
  set_env("BUILD", RETRY_BUILD_DIR);
  set_env("LC_ALL", "C");
  set_env("TERM", "xterm");
  set_env("ASAN_OPTIONS", "exitcode=99");
  if (const auto library_path = get_environment_variable("LD_LIBRARY_PATH"))
    set_env("LD_LIBRARY_PATH", *library_path);
}

ShellFixture::~ShellFixture() {
  std::error_code ignored_error;
  std::filesystem::remove_all(directory_, ignored_error);
}

void ShellFixture::set_env(const std::string& name, const std::string& value) {
  std::erase_if(environment_,
                [&](const std::string& entry) { return entry.starts_with(name + "="); });
  environment_.push_back(name + "=" + value);
}

std::unique_ptr<Job> ShellFixture::start_script(const std::string& script,
                                                StdioMode stdio_mode) const {
  return std::make_unique<Job>(script, directory_, environment_, stdio_mode);
}

ProcessResult ShellFixture::run_script(const std::string& script) const {
  ProcessResult result = start_script(script)->wait_for_result();
  UNSCOPED_INFO(script << "\nresult: " << result);
  return result;
}

std::string ShellFixture::capture_stdout(const std::string& script) const {
  const ProcessResult result = run_script(script);
  if (result.status != 0) FAIL("the script exited with status " << result.status);
  return result.out;
}

std::string ShellFixture::read(const std::string& name) const {
  return read_file(get_path(name)).value_or("(missing)");
}

void ShellFixture::write(const std::string& name, std::string_view text) const {
  const FileDescriptor file = open_file(get_path(name), O_WRONLY | O_CREAT | O_TRUNC, 0755).value();
  value_or_throw(write_all(file.get(), text), "cannot write", name);
}

void ShellFixture::wait_for_signal_detector(const Job& job) const {
  capture_stdout("until pgrep -x signal-witness -s " + std::to_string(job.get_pid()) +
                 "; do :; done");
}

bool ShellFixture::is_alive(const std::string& pid_file) const {
  const auto status = read_file("/proc/" + std::to_string(std::stoi(read(pid_file))) + "/status");
  return status && !status->contains("State:\tZ");
}

void ShellFixture::require_namespaces() const {
  skip_unless(start_script("unshare -rmpf true")->wait_for_result().status == 0, "user namespaces");
}

std::string read_source_file(const std::string& name) {
  return read_file(RETRY_SOURCE_DIR "/" + name).value();
}

}  // namespace retry::test
