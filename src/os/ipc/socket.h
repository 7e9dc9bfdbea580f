#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "os/file_descriptor.h"

// Blocking client stream sockets. Each call on one fails with ETIMEDOUT after the `timeout` with
// which it was connected.

namespace retry {

// The OsError::code for a host name that does not resolve, which has no errno value.
inline constexpr int kHostNotFound = -1;

OsResult<FileDescriptor> connect_to_host(const std::string& host, std::uint16_t port,
                                         std::chrono::seconds timeout);
// Connects to the Unix domain socket at `path`.
OsResult<FileDescriptor> connect_to_path(const std::string& path, std::chrono::seconds timeout);

IoResult send_some(int socket, std::string_view bytes);
// Returns 0 at the end of the stream.
IoResult receive_some(int socket, char* buffer, std::size_t size);

// Returns the 4 or 16 bytes of the IP address `host`, or an empty string if it is a host name.
std::string parse_ip_address(const std::string& host);

}  // namespace retry
