#pragma once

#include <memory>
#include <string>

#include "scope/address.h"
#include "scope/redis/transport.h"

namespace retry {

// Performs the TLS handshake on `socket`. The server's certificate must be signed by a trusted CA,
// and be valid for `server_name` (a DNS name or an IP address) or, if `host` is an IP address, for
// `host`. Throws an Error whose message contains neither `host` nor `server_name`.
std::unique_ptr<Transport> start_tls(FileDescriptor socket, const std::string& host,
                                     const std::string& server_name, const TlsFiles& files);

}  // namespace retry
