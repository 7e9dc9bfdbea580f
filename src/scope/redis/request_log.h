#pragma once

#include <string_view>
#include <vector>

#include "engine/request.h"
#include "scope/record_format.h"
#include "scope/redis/redis_connection.h"

namespace retry {

// The reply of kAppendScript: a snapshot of the scope record, and the requests submitted since.
class RequestLog {
 public:
  // Throws Error if `reply` does not have the structure that kAppendScript returns.
  explicit RequestLog(RedisReply reply);

  Millis get_server_time() const { return server_time_; }
  // Returns true if the last entry is the request that was passed to the script.
  bool was_appended() const { return was_appended_; }
  // Returns the encoded record, or an empty string if the scope has no snapshot.
  std::string_view get_snapshot() const { return snapshot_; }
  const std::vector<std::string_view>& get_entries() const { return entries_; }

  // Applies the entries to `record`, skipping malformed ones. Returns the last response.
  Response replay_entries(SavedRecord& record) const;

 private:
  RedisReply reply_;  // Owns the text of `snapshot_` and `entries_`.
  Millis server_time_{};
  bool was_appended_ = false;
  std::string_view snapshot_;
  std::vector<std::string_view> entries_;
};

}  // namespace retry
