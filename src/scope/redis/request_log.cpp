#include "scope/redis/request_log.h"

#include <cassert>
#include <span>
#include <utility>

#include "scope/redis/request_format.h"
#include "scope/saved_record.h"
#include "util/number.h"

namespace retry {
namespace {

// Returns an empty span if `reply` is not an array.
std::span<redisReply*> get_reply_elements(const redisReply& reply) {
  return {reply.element, reply.type == REDIS_REPLY_ARRAY ? reply.elements : 0};
}

// Returns an empty string if `reply` is not a string.
std::string_view get_reply_text(const redisReply& reply) {
  return reply.type == REDIS_REPLY_STRING ? std::string_view{reply.str, reply.len} : "";
}

}  // namespace

RequestLog::RequestLog(RedisReply reply) : reply_(std::move(reply)) {
  assert(reply_ != nullptr);
  const auto fields = get_reply_elements(*reply_);
  const auto microseconds =
      fields.size() == 3 ? parse_integer<std::int64_t>(get_reply_text(*fields[0])) : std::nullopt;
  if (!microseconds) throw Error{"unexpected reply to the Redis EVAL script"};
  server_time_ = std::chrono::microseconds{*microseconds};
  was_appended_ = fields[1]->integer == 1;

  const auto elements = get_reply_elements(*fields[2]);
  if (elements.empty()) return;
  snapshot_ = get_reply_text(*elements.front());
  for (const redisReply* element : elements.subspan(1))
    entries_.push_back(get_reply_text(*element));
}

Response RequestLog::replay_entries(SavedRecord& record) const {
  Response response;
  for (const std::string_view text : entries_) {
    const auto entry = decode_entry(text);
    if (entry) response = apply_request_at(record, entry->server_time, entry->request);
  }
  return response;
}

}  // namespace retry
