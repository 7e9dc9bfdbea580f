// A minimal wrapper that gives the benchmarks a lower bound on overhead. It spawns the command,
// calls waitpid and returns the exit status.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

int main(int argc, char** argv) {
  pid_t child_pid = 0;
  int status = 0;
  if (argc < 2 || ::posix_spawnp(&child_pid, argv[1], nullptr, nullptr, argv + 1, environ) != 0) {
    return 127;
  }
  ::waitpid(child_pid, &status, 0);
  return WEXITSTATUS(status);
}
