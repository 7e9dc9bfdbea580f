#include "util/error.h"

#include <cstring>
#include <format>

namespace retry {

Error::Error(std::string_view operation, std::string_view operand, int code)
    : std::runtime_error(std::format("{} {}: {}", operation, operand, std::strerror(code))),
      code_(code) {}

}  // namespace retry
