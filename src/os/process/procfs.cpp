#include "os/process/procfs.h"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <ctime>
#include <ratio>

#include "os/fs/directory.h"
#include "os/fs/file_info.h"
#include "os/fs/path.h"
#include "util/number.h"

namespace retry::proc {

namespace {

// Returns an empty string if the file cannot be read.
std::string read_process_file(Pid pid, std::string_view entry) {
  return read_file(get_path(pid, entry)).value_or("");
}

// Parses the number after any leading spaces and tabs, and removes both from `text`.
template <class Number>
std::optional<Number> consume_number(std::string_view& text, int base = 10) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t")));
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number, base);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return number;
}

// Returns the number that follows `label` in /proc/`pid`/`entry`.
template <class Number>
std::optional<Number> read_field(Pid pid, std::string_view entry, std::string_view label,
                                 int base = 10) {
  const std::string text = read_process_file(pid, entry);
  const std::size_t position = text.find(label);
  if (position == std::string::npos) return std::nullopt;
  std::string_view value = std::string_view{text}.substr(position + label.size());
  return consume_number<Number>(value, base);
}

std::optional<std::vector<int>> list_numeric_entries(const std::string& directory) {
  const auto entries = list_directory(directory);
  if (!entries) return std::nullopt;
  std::vector<int> numbers;
  for (const std::string& name : *entries) {
    if (const auto number = parse_integer<int>(name)) numbers.push_back(*number);
  }
  return numbers;
}

// Returns the initial environment with a NUL character before and after each entry.
std::string read_environment(Pid pid) { return '\0' + read_process_file(pid, "environ"); }

}  // namespace

bool is_usable() { return read_symlink("/proc/self") == std::to_string(::getpid()); }

bool is_in_nested_pid_namespace() {
  const auto name = read_symlink("/proc/self/ns/pid");
  return name && *name != "pid:[4026531836]";  // the kernel's PROC_PID_INIT_INO
}

std::string get_path(Pid pid, std::string_view entry) {
  return "/proc/" + std::to_string(pid) + "/" + std::string{entry};
}

std::optional<ProcessInfo> read_process_info(Pid pid) {
  const std::string stat = read_process_file(pid, "stat");
  const std::size_t name_start = stat.find('(') + 1;
  const std::size_t name_end = stat.rfind(')');  // the name may contain any character
  if (name_end == std::string::npos) return std::nullopt;

  // The field numbers of proc_pid_stat(5). Field 3, the state, is one letter and is skipped.
  constexpr std::size_t kParent = 4;
  constexpr std::size_t kSession = 6;
  constexpr std::size_t kFlags = 9;
  constexpr std::size_t kStartTime = 22;
  std::array<long long, kStartTime + 1> fields{};
  std::string_view remainder = std::string_view{stat}.substr(std::min(stat.size(), name_end + 3));
  for (std::size_t index = kParent; index < fields.size(); ++index) {
    const auto number = consume_number<long long>(remainder);
    if (!number) return std::nullopt;
    fields[index] = *number;
  }

  constexpr long long kExitingFlag = 4;  // PF_EXITING, which is also set for a zombie
  return ProcessInfo{.pid = pid,
                     .parent = static_cast<Pid>(fields[kParent]),
                     .session = static_cast<Pid>(fields[kSession]),
                     .start_ticks = static_cast<std::uint64_t>(fields[kStartTime]),
                     .is_exiting = (fields[kFlags] & kExitingFlag) != 0,
                     .name = stat.substr(name_start, name_end - name_start)};
}

std::uint64_t get_ticks_since_boot() {
  timespec now{};
  ::clock_gettime(CLOCK_BOOTTIME, &now);
  const long ticks_per_second = ::sysconf(_SC_CLK_TCK);
  return static_cast<std::uint64_t>(now.tv_sec * ticks_per_second +
                                    now.tv_nsec * ticks_per_second / std::nano::den);
}

std::vector<ProcessInfo> read_ancestry() {
  std::vector<ProcessInfo> ancestry;
  for (Pid pid = ::getpid(); pid != 0; pid = ancestry.back().parent) {
    auto info = read_process_info(pid);
    if (!info) return {};
    ancestry.push_back(*std::move(info));
  }
  return ancestry;
}

std::vector<Pid> list_processes() {
  return list_numeric_entries("/proc").value_or(std::vector<Pid>{});
}

std::vector<Pid> list_children(Pid pid) {
  static const bool has_children_files = file_exists("/proc/thread-self/children");
  if (!has_children_files) return scan_for_children(pid);

  std::vector<Pid> children;
  for (const Pid thread :
       list_numeric_entries(get_path(pid, "task")).value_or(std::vector<Pid>{})) {
    const std::string list = read_process_file(pid, "task/" + std::to_string(thread) + "/children");
    std::string_view remainder = list;
    while (const auto child = consume_number<Pid>(remainder)) children.push_back(*child);
  }
  return children;
}

std::vector<Pid> scan_for_children(Pid pid) {
  std::vector<Pid> children = list_processes();
  std::erase_if(children, [pid](Pid candidate) {
    return read_field<Pid>(candidate, "status", "\nPPid:") != pid;
  });
  return children;
}

std::optional<std::string> read_root_mount_id(Pid pid) {
  const std::string mounts = read_process_file(pid, "mountinfo");
  if (mounts.empty()) return std::nullopt;
  return mounts.substr(0, mounts.find(' '));
}

std::string read_command_line(Pid pid) { return read_process_file(pid, "cmdline"); }

bool is_ignoring_signal(Pid pid, int signal) {
  const auto mask = read_field<std::uint64_t>(pid, "status", "\nSigIgn:", 16);
  return (mask.value_or(0) >> (signal - 1) & 1U) != 0;
}

std::optional<std::uint64_t> read_rlimit_locks(Pid pid) {
  return read_field<std::uint64_t>(pid, "limits", "\nMax file locks");
}

std::optional<bool> had_variable_at_start(Pid pid, const std::string& name) {
  const std::string environment = read_environment(pid);
  const auto has_variable = [&environment](const std::string& variable) {
    return environment.contains('\0' + variable + '=');
  };
  if (has_variable(name)) return true;
  return has_variable("PATH") ? std::optional{false} : std::nullopt;
}

bool had_assignments_at_start(Pid pid, const std::vector<std::string>& assignments) {
  const std::string environment = read_environment(pid);
  return std::ranges::all_of(assignments, [&environment](const std::string& assignment) {
    return environment.contains('\0' + assignment + '\0');
  });
}

std::vector<int> list_own_descriptors() {
  return list_numeric_entries("/proc/self/fd").value_or(std::vector<int>{});
}

OsResult<std::string> read_descriptor_target(Pid pid, int fd) {
  return read_symlink(get_path(pid, "fd/" + std::to_string(fd)));
}

bool is_write_only(Pid pid, int fd) {
  const auto flags = read_field<int>(pid, "fdinfo/" + std::to_string(fd), "flags:", 8);
  return flags && get_access_mode(*flags) == AccessMode::write;
}

std::optional<bool> has_open_for_reading(Pid pid, const std::string& target) {
  auto descriptors = list_numeric_entries(get_path(pid, "fd"));
  if (!descriptors) return std::nullopt;
  // Descending order cannot miss a descriptor that a new process is moving to stdin with dup2(2).
  std::ranges::sort(*descriptors, std::greater{});
  for (const int fd : *descriptors) {
    const auto link = read_descriptor_target(pid, fd);
    if (!link && link.error().code != ENOENT) return std::nullopt;
    if (link == target && !is_write_only(pid, fd)) return true;
  }
  return false;
}

std::optional<Pid> get_peer_pid(int socket) {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) return std::nullopt;
  return credentials.pid;
}

}  // namespace retry::proc
