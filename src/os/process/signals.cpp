#include "os/process/signals.h"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>
#include <span>
#include <thread>

namespace retry {

namespace {

// Masks are passed to the kernel directly: musl's wrappers reserve signal 34, which is SIGRTMIN for
// programs that use glibc.
constexpr std::uint64_t to_signal_mask(int signal) { return std::uint64_t{1} << (signal - 1); }
constexpr std::uint64_t kAllSignals = ~(to_signal_mask(32) | to_signal_mask(33));

// Like sigprocmask(2). Returns the previous mask.
std::uint64_t change_signal_mask(int how, std::uint64_t mask) {
  std::uint64_t previous_mask = 0;
  ::syscall(SYS_rt_sigprocmask, how, &mask, &previous_mask, sizeof mask);
  return previous_mask;
}

OsResult<FileDescriptor> create_signal_descriptor() {
  const long fd =
      ::syscall(SYS_signalfd4, -1, &kAllSignals, sizeof kAllSignals, SFD_CLOEXEC | SFD_NONBLOCK);
  return adopt_descriptor(static_cast<int>(fd), "signalfd");
}

Signal to_signal(const signalfd_siginfo& info) {
  Signal signal{static_cast<int>(info.ssi_signo), static_cast<Pid>(info.ssi_pid)};
  signal.from_terminal =
      info.ssi_code == SI_KERNEL && (signal.number == SIGINT || signal.number == SIGQUIT ||
                                     signal.number == SIGWINCH || is_stop_signal(signal.number));
  if (info.ssi_code == SI_QUEUE) signal.value = info.ssi_ptr;
  return signal;
}

}  // namespace

SignalReader::SignalReader() : fd_(value_or_throw(create_signal_descriptor())) {
  inherited_mask_ = change_signal_mask(SIG_BLOCK, kAllSignals);
  // If SIGCHLD were ignored, the kernel would reap the command and discard its exit status.
  was_sigchld_ignored_ = std::signal(SIGCHLD, SIG_DFL) == SIG_IGN;
}

std::size_t SignalReader::read_batch(Batch& batch) const {
  std::array<signalfd_siginfo, std::tuple_size_v<Batch>> infos;
  const IoResult size = to_io_result(::read(fd_.get(), infos.data(), sizeof infos), "read");
  const std::size_t count = size.value_or(0) / sizeof infos[0];
  std::ranges::transform(std::span{infos}.first(count), batch.begin(), to_signal);
  return count;
}

void SignalReader::restore_in_child(std::span<const int> blocked_signals) const {
  // A stop signal before execve(2) would block retry in vfork(2) indefinitely. Install an empty
  // handler, which execve resets, and not SIG_IGN, which the command would inherit.
  for (const int signal : {SIGTSTP, SIGTTIN, SIGTTOU}) {
    if (std::signal(signal, [](int) {}) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
  if (was_sigchld_ignored_) std::signal(SIGCHLD, SIG_IGN);
  std::uint64_t mask = inherited_mask_;
  for (const int signal : blocked_signals) mask |= to_signal_mask(signal);
  change_signal_mask(SIG_SETMASK, mask);
}

// musl unblocks its reserved signals when it creates the first thread, so both threads set the
// mask.
void start_thread(std::function<void()> body) {
  const std::uint64_t mask = change_signal_mask(SIG_BLOCK, 0);
  std::thread([body = std::move(body)] {
    change_signal_mask(SIG_BLOCK, kAllSignals);
    body();
  }).detach();
  change_signal_mask(SIG_SETMASK, mask);
}

bool is_signal_ignored(int signal) {
  std::array<unsigned long, 4> action{};  // the kernel's struct sigaction; the handler comes first
  return ::syscall(SYS_rt_sigaction, signal, nullptr, action.data(), sizeof kAllSignals) == 0 &&
         action[0] == reinterpret_cast<unsigned long>(SIG_IGN);
}

bool is_stop_signal(int signal) {
  return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU;
}

bool is_terminating_signal(int signal) {
  return !is_stop_signal(signal) && signal != SIGCONT && signal != SIGCHLD && signal != SIGWINCH &&
         signal != SIGURG;
}

void raise_with_default_action(int signal) {
  // Disable core dumps: after SIGQUIT, retry's core file could overwrite the command's.
  if (is_terminating_signal(signal)) ::prctl(PR_SET_DUMPABLE, 0);
  ::kill(::getpid(), signal);
  change_signal_mask(SIG_UNBLOCK, to_signal_mask(signal));
  change_signal_mask(SIG_BLOCK, to_signal_mask(signal));
}

std::string get_signal_name(int signal) {
  constexpr std::array<std::pair<int, const char*>, 31> kNames{
      {{SIGHUP, "HUP"},   {SIGINT, "INT"},       {SIGQUIT, "QUIT"}, {SIGILL, "ILL"},
       {SIGTRAP, "TRAP"}, {SIGABRT, "ABRT"},     {SIGBUS, "BUS"},   {SIGFPE, "FPE"},
       {SIGKILL, "KILL"}, {SIGUSR1, "USR1"},     {SIGSEGV, "SEGV"}, {SIGUSR2, "USR2"},
       {SIGPIPE, "PIPE"}, {SIGALRM, "ALRM"},     {SIGTERM, "TERM"}, {SIGSTKFLT, "STKFLT"},
       {SIGCHLD, "CHLD"}, {SIGCONT, "CONT"},     {SIGSTOP, "STOP"}, {SIGTSTP, "TSTP"},
       {SIGTTIN, "TTIN"}, {SIGTTOU, "TTOU"},     {SIGURG, "URG"},   {SIGXCPU, "XCPU"},
       {SIGXFSZ, "XFSZ"}, {SIGVTALRM, "VTALRM"}, {SIGPROF, "PROF"}, {SIGWINCH, "WINCH"},
       {SIGPOLL, "POLL"}, {SIGPWR, "PWR"},       {SIGSYS, "SYS"}}};
  for (const auto& [number, name] : kNames) {
    if (number == signal) return std::string{"SIG"} + name;
  }
  return "signal " + std::to_string(signal);
}

}  // namespace retry
