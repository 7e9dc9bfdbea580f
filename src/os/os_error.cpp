#include "os/os_error.h"

#include <format>

namespace retry {

Error to_fatal_error(const OsError& error) {
  if (error.fd < 0) return Error{error.operation, "failed", error.code};
  return Error{error.operation, std::format("failed on file descriptor {}", error.fd), error.code};
}

}  // namespace retry
