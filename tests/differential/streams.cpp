#include "differential/streams.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/ttydefaults.h>
#include <termios.h>

#include <cstdlib>
#include <format>

#include "differential/protocol.h"

namespace retry::differential {
namespace {

// Input and output files start with this prefix, so that the initial file offset is never 0.
constexpr std::string_view kFilePrefix = "bytes that precede the initial offset\n";

std::string format_file_offset(const Fd& fd) {
  return std::to_string(::lseek(fd.get(), 0, SEEK_CUR));
}

// retry does not replay a bidirectional transport, so the peer must resend the data to each
// attempt.
bool is_bidirectional_transport(const Combination& combination) {
  return combination.input == InputKind::terminal ||
         (combination.input == InputKind::socket && combination.input_fd == InputFd::fd_3);
}

}  // namespace

std::string generate_input(const Combination& combination) {
  const std::size_t unread_size = combination.read_extent == ReadExtent::part ? 70'000 : 0;
  return generate_text(TextKind::input, combination.get_byte_count() + unread_size);
}

Terminal::Terminal() : master(open_file("/dev/ptmx", O_RDWR | O_NOCTTY)) {
  check_syscall(::unlockpt(master.get()), "unlockpt");
  slave = open_file(::ptsname(master.get()), O_RDWR | O_NOCTTY);
  check_syscall(::ioctl(slave.get(), TIOCSCTTY, 0), "ioctl(TIOCSCTTY)");
  termios modes{};
  check_syscall(::tcgetattr(slave.get(), &modes), "tcgetattr");
  modes.c_lflag &= ~tcflag_t{ECHO};
  modes.c_oflag &= ~tcflag_t{OPOST};
  check_syscall(::tcsetattr(slave.get(), TCSANOW, &modes), "tcsetattr");
}

void Terminal::record_final_state() {
  termios modes{};
  check_syscall(::tcgetattr(slave.get(), &modes), "tcgetattr");
  record_field(ObservationField::terminal_modes,
               std::format("{:x}:{:x}:{:x}:{:x}", modes.c_iflag, modes.c_oflag, modes.c_cflag,
                           modes.c_lflag));
  slave = {};
}

Input::Input(const Combination& combination, const Terminal& terminal)
    : combination_(combination), unwritten_data_(generate_input(combination)) {
  const std::size_t half_size = combination.get_byte_count() / 2;
  if (is_bidirectional_transport(combination) && combination.is_retried() &&
      combination.is_reading()) {
    unwritten_data_.insert(0, unwritten_data_.substr(0, half_size));
  }
  if (combination.has_stream_input()) {
    FdPair fds = combination.input == InputKind::pipe ? create_pipe() : create_socket_pair();
    fd_ = std::move(fds.read_end);
    writer_fd_ = std::move(fds.write_end);
  } else if (combination.input == InputKind::terminal) {
    fd_ = duplicate_fd(terminal.slave);
    writer_fd_ = duplicate_fd(terminal.master);
    unwritten_data_.append(8, CEOF);  // Each reader consumes one EOF character.
  } else if (combination.has_file_input()) {
    const std::size_t initial_size =
        combination.has_growing_input() ? half_size : unwritten_data_.size();
    writer_fd_ = open_file("input", O_WRONLY | O_CREAT);
    write_bytes(writer_fd_.get(),
                std::string{kFilePrefix} + unwritten_data_.substr(0, initial_size));
    unwritten_data_.erase(0, initial_size);
    fd_ = open_file("input", O_RDONLY);
    read_bytes(fd_.get(), kFilePrefix.size());
    if (combination.has_non_reopenable_input()) check_syscall(::fchmod(fd_.get(), 0), "fchmod");
  }
}

void Input::start_writer() {
  if (!writer_fd_ || combination_.has_file_input()) return;
  writer_thread_ = std::thread(
      [this, writer_fd = std::move(writer_fd_)] { write_bytes(writer_fd.get(), unwritten_data_); });
}

void Input::handle_halfway_message() {
  if (combination_.has_growing_input()) write_bytes(writer_fd_.get(), unwritten_data_);
  if (combination_.has_sibling())
    record_field(ObservationField::sibling_read, read_bytes(fd_.get(), 1000));
}

void Input::record_final_state() {
  if (combination_.has_file_input()) {
    record_field(ObservationField::input_offset, format_file_offset(fd_));
    record_field(ObservationField::lock,
                 ::flock(writer_fd_.get(), LOCK_EX | LOCK_NB) < 0 ? "held" : "free");
  }
  record_field(ObservationField::unread_input, read_bytes(fd_.get()));
  if (writer_thread_.joinable()) writer_thread_.join();
  fd_ = {};
}

Output::Output(ObservationField field, OutputKind kind, const Terminal& terminal)
    : field_(field), kind_(kind) {
  if (kind == OutputKind::terminal) {
    fd_ = duplicate_fd(terminal.slave);
    reader_fd_ = duplicate_fd(terminal.master);
  } else if (kind == OutputKind::full_device) {
    fd_ = open_file("/dev/full", O_WRONLY);
  } else if (kind == OutputKind::file || kind == OutputKind::append ||
             kind == OutputKind::full_file) {
    const off_t start_offset = kind == OutputKind::full_file ? kMaxFileSize - 1000 : 0;
    fd_ = open_file("output", O_WRONLY | O_CREAT | (kind == OutputKind::append ? O_APPEND : 0));
    reader_fd_ = open_file("output", O_RDONLY);
    for (const int fd : {fd_.get(), reader_fd_.get()}) ::lseek(fd, start_offset, SEEK_SET);
    write_bytes(fd_.get(), kFilePrefix);
  } else {
    FdPair fds = create_pipe();
    fd_ = std::move(fds.write_end);
    reader_fd_ = std::move(fds.read_end);
  }
}

void Output::start_reader() {
  if (::lseek(fd_.get(), 0, SEEK_CUR) >= 0) return;
  const std::size_t max_size = kind_ == OutputKind::early_exit ? 100 : kUntilEof;
  reader_thread_ = std::thread([this, max_size, reader_fd = std::move(reader_fd_)] {
    record_field(field_, read_bytes(reader_fd.get(), max_size));
  });
}

void Output::record_final_state() {
  if (reader_fd_) {
    record_field(ObservationField::stdout_offset, format_file_offset(fd_));
    record_field(field_, read_bytes(reader_fd_.get()));
  }
  fd_ = {};
  if (reader_thread_.joinable()) reader_thread_.join();
}

}  // namespace retry::differential
