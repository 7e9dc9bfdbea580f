// The command that end-to-end tests run under retry, and a launcher for unusual environments.
//
//   fake_command download FILE
//     Writes FILE to stdout. Attempt 1 fails after half of it.
//   fake_command upload OUT [IN]
//     Copies IN, or stdin by default, to OUT. Attempt 1 fails after 1000 bytes.
//   fake_command transfer SPEC...
//     Attempt N uses the Nth SPEC, which is READ,CHUNK,WRITE,STATUS. It copies READ bytes of stdin
//     to in.N and WRITE bytes of out.N to stdout, in chunks of CHUNK bytes, and exits with STATUS.
//   fake_command launch SETTING... -- COMMAND...
//     Applies each SETTING (see apply_setting) and executes COMMAND.
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <map>

#include "os/environment.h"
#include "os/file_descriptor.h"
#include "util/error.h"
#include "util/strings.h"

namespace retry {
namespace {

using Arguments = std::vector<std::string>;

std::size_t get_attempt_number() {
  return std::stoul(get_environment_variable("RETRY_ATTEMPT").value_or("1"));
}

// Copies `byte_count` bytes, or fewer if `source_fd` reaches end of file.
void copy_bytes(int source_fd, int destination_fd, std::size_t byte_count,
                std::size_t chunk_size = 65536) {
  std::string buffer(chunk_size, '\0');
  while (byte_count > 0) {
    const ssize_t bytes_read = ::read(source_fd, buffer.data(), std::min(byte_count, chunk_size));
    if (bytes_read < 0) throw Error{"read", "failed", errno};
    if (bytes_read == 0) return;
    if (!write_all(destination_fd, {buffer.data(), static_cast<std::size_t>(bytes_read)}))
      throw Error{"write", "failed", errno};
    byte_count -= static_cast<std::size_t>(bytes_read);
  }
}

FileDescriptor create_file(const std::string& name) {
  return open_file(name, O_WRONLY | O_CREAT | O_TRUNC, 0644).value();
}

int run_download(const Arguments& arguments) {
  const std::string body = read_file(arguments.at(1)).value();
  write_all(STDOUT_FILENO, get_attempt_number() == 1 ? body.substr(0, body.size() / 2) : body)
      .value();
  return get_attempt_number() == 1 ? 1 : 0;
}

int run_upload(const Arguments& arguments) {
  const FileDescriptor input = (arguments.size() > 2 ? open_file(arguments[2], O_RDONLY)
                                                     : duplicate_descriptor(STDIN_FILENO))
                                   .value();
  copy_bytes(input.get(), create_file(arguments.at(1)).get(),
             get_attempt_number() == 1 ? 1000 : SIZE_MAX);
  return get_attempt_number() == 1 ? 1 : 0;
}

int run_transfer(const Arguments& arguments) {
  std::vector<std::size_t> spec;
  for (const auto field : split_string(arguments.at(get_attempt_number()), ',')) {
    spec.push_back(std::stoul(std::string{field}));
  }
  const std::string attempt_number = std::to_string(get_attempt_number());
  const FileDescriptor output = open_file("out." + attempt_number, O_RDONLY).value();
  copy_bytes(output.get(), STDOUT_FILENO, spec.at(2) / 2, spec.at(1));
  copy_bytes(STDIN_FILENO, create_file("in." + attempt_number).get(), spec.at(0), spec.at(1));
  copy_bytes(output.get(), STDOUT_FILENO, spec.at(2) - spec.at(2) / 2, spec.at(1));
  return static_cast<int>(spec.at(3));
}

// Installs a seccomp filter that fails system call `syscall_number` with errno `error_number`.
void deny_syscall(unsigned syscall_number, unsigned error_number) {
  std::array<sock_filter, 4> program{{
      {BPF_LD | BPF_W | BPF_ABS, 0, 0, offsetof(seccomp_data, nr)},
      {BPF_JMP | BPF_JEQ | BPF_K, 0, 1, syscall_number},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ERRNO | error_number},
      {BPF_RET | BPF_K, 0, 0, SECCOMP_RET_ALLOW},
  }};
  const sock_fprog filter{program.size(), program.data()};
  ::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  if (::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0)
    throw Error{"seccomp", "failed", errno};
}

// Replaces `fd` (stdin or stdout) with a socket, and forks a process that copies data between the
// socket and the original file.
void redirect_through_socket(int fd) {
  std::array<int, 2> sockets{};
  ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets.data());
  if (::fork() == 0) {
    ::close(sockets[0]);
    if (fd == STDIN_FILENO) ::close(STDOUT_FILENO);
    copy_bytes(fd == STDIN_FILENO ? fd : sockets[1], fd == STDIN_FILENO ? sockets[1] : fd,
               SIZE_MAX);
    ::_exit(0);
  }
  ::dup2(sockets[0], fd);
  ::close(sockets[0]);
  ::close(sockets[1]);
}

void apply_setting(const std::string& setting) {
  const std::map<std::string, unsigned> denied_syscalls{
      {"no-tee", SYS_tee},   {"no-splice", SYS_splice},           {"no-pwritev2", SYS_pwritev2},
      {"no-kill", SYS_kill}, {"no-close_range", SYS_close_range}, {"no-fallocate", SYS_fallocate}};
  if (setting == "socket-stdin" || setting == "socket-stdout") {
    redirect_through_socket(setting == "socket-stdin" ? STDIN_FILENO : STDOUT_FILENO);
  } else if (setting == "large-stdin-pipe") {
    ::fcntl(STDIN_FILENO, F_SETPIPE_SZ, 1 << 20);
  } else if (setting == "chld-ignored") {
    std::signal(SIGCHLD, SIG_IGN);
  } else if (setting == "usr2-blocked") {
    sigset_t signals{};
    sigaddset(&signals, SIGUSR2);
    ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  } else if (setting == "no-clone" || setting == "no-fork") {
    // "no-clone" still allows vfork on architectures where that is a separate system call.
    deny_syscall(SYS_clone, EAGAIN);
    deny_syscall(SYS_clone3, EAGAIN);
#ifdef SYS_vfork
    if (setting == "no-fork") deny_syscall(SYS_vfork, EAGAIN);
#endif
  } else {
    deny_syscall(denied_syscalls.at(setting), EPERM);
  }
}

int run_launch(char** arguments) {
  for (; std::string_view{*arguments} != "--"; ++arguments) apply_setting(*arguments);
  ::execvp(arguments[1], arguments + 1);
  throw Error{arguments[1], "failed", errno};
}

}  // namespace
}  // namespace retry

int main(int argc, char** argv) try {
  const retry::Arguments arguments(argv + 1, argv + argc);
  if (arguments.at(0) == "download") return retry::run_download(arguments);
  if (arguments.at(0) == "upload") return retry::run_upload(arguments);
  if (arguments.at(0) == "transfer") return retry::run_transfer(arguments);
  return retry::run_launch(argv + 2);
} catch (const std::exception& exception) {
  std::fprintf(stderr, "fake_command: %s\n", exception.what());
  return 98;
}
