#pragma once

#include <sys/random.h>

#include "os/os_error.h"

namespace retry {

// Returns a `Value`, of at most 256 bytes, that getrandom(2) has filled.
template <class Value>
OsResult<Value> get_random_value() {
  static_assert(sizeof(Value) <= 256, "getrandom may return fewer bytes for a larger request");
  Value value{};
  return to_os_result(::getrandom(&value, sizeof value, 0), "getrandom").transform([&value] {
    return value;
  });
}

}  // namespace retry
