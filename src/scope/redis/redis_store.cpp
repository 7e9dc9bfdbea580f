// The Redis store. A scope is one list: a snapshot of the scope record, followed by the requests
// submitted since. One script appends a run's request and returns the list. The run applies the
// requests in order, and the last response is its own. Updates therefore never conflict, and no
// gate is duplicated in Lua.

#include <cassert>
#include <cmath>
#include <format>

#include "scope/redis/lua_scripts.h"
#include "scope/redis/redis_connection.h"
#include "scope/redis/request_format.h"
#include "scope/redis/request_log.h"
#include "scope/saved_record.h"
#include "scope/store.h"

namespace retry {
namespace {

// The run whose request makes the entry count a multiple of this value writes the next snapshot.
constexpr std::size_t kEntriesPerSnapshot = 16;
constexpr std::size_t kMaxLogEntryCount = 10'000;
constexpr int kMaxRedirectionCount = 3;

std::string format_milliseconds(Millis duration) {
  return std::to_string(std::llround(duration.count()));
}

// A Store in a Redis server or cluster. It uses publish/subscribe for notifications.
class RedisStore : public Store {
 public:
  RedisStore(RedisAddress address, const std::string& scope_name, std::uint64_t run_id)
      : configured_address_(std::move(address)),
        node_address_(configured_address_),
        key_("retry:scope:" + scope_name),
        run_id_(run_id) {}

  Response submit(const Request& request) override {
    try {
      return execute_request(request);
    } catch (const std::exception&) {
      reset_connection();
      throw;
    }
  }

  ScopeState read_state() override {
    const RequestLog log = append_request("", {});
    auto record = load_record(log.get_snapshot());
    if (record) log.replay_entries(*record);
    return get_state_at(record, log.get_server_time());
  }

  // One connection subscribes to the channels of both topics.
  int listen(Topic /*topic*/) override {
    try {
      if (subscriber_ && subscriber_->discard_pending_input()) return subscriber_->get_fd();
      subscriber_.emplace(node_address_);
      subscriber_->queue_command({"SUBSCRIBE", key_, format_run_channel(run_id_)});
      subscriber_->receive_reply();  // Redis confirms each channel separately.
      subscriber_->receive_reply();
      return subscriber_->get_fd();
    } catch (const std::exception&) {
      subscriber_.reset();
      reset_connection();
      throw;
    }
  }

 private:
  std::string format_run_channel(std::uint64_t run_id) const {
    return std::format("{}:{}", key_, run_id);
  }

  // Returns the connection that append_request() has opened.
  RedisConnection& get_connection() {
    assert(connection_);
    return *connection_;
  }

  // Also reverts to the configured address, because the target of a redirection may have been
  // removed from the cluster.
  void reset_connection() {
    connection_.reset();
    node_address_ = configured_address_;
  }

  Response execute_request(const Request& request) {
    // All waiting runs submit operation::Peek after a recovery. Appending those requests would
    // lengthen the log without changing the state.
    const bool is_read_only = request.has_operation<operation::Peek>();
    for (bool is_repeated = false;; is_repeated = true) {
      const RequestLog log = append_request(is_read_only ? "" : encode_request(request),
                                            get_record_lifetime(request.gate_config));
      auto record = load_record(log.get_snapshot());
      if (!record) {
        replace_record(log.get_snapshot(), {.saved_at = log.get_server_time()});
        return make_corruption_response(request);
      }
      Response response = log.replay_entries(*record);
      if (is_read_only) return apply_request_at(*record, log.get_server_time(), request);
      if (log.was_appended()) {
        const std::size_t reply_count = queue_follow_up_commands(log, *record, response);
        if (request.has_operation<operation::Admit, operation::Confirm>()) {
          // Waiting would delay the attempt and shorten the interval to the next run's attempt.
          get_connection().send_without_waiting(reply_count);
        } else {
          receive_replies(reply_count);
        }
        return response;
      }
      // The script did not append the request because the record has version 1 or the log is full.
      if (is_repeated) throw Error{"the scope's request log is full"};
      if (log.get_entries().size() < kMaxLogEntryCount) {
        replace_record(log.get_snapshot(), *record);
      } else {
        receive_replies(queue_follow_up_commands(log, *record, {}));
      }
    }
  }

  // Executes kAppendScript, following redirections. If `encoded_request` is empty, it only reads
  // the log. The command is not repeated after an error, because the server may have executed it.
  RequestLog append_request(const std::string& encoded_request, Millis lifetime) {
    for (int redirection_count = 0;; ++redirection_count) {
      if (!connection_ || !connection_->discard_pending_input()) connection_.emplace(node_address_);
      connection_->queue_command(
          {"EVAL", kAppendScript, "1", key_, encoded_request, format_milliseconds(lifetime),
           std::format(R"({{"version":{},)", kRecordVersion), std::to_string(kMaxLogEntryCount),
           std::to_string(kMaxRecordBytes)});
      if (redirection_count == kMaxRedirectionCount)
        return RequestLog{connection_->receive_reply()};
      auto reply = connection_->receive_reply_or_redirection();
      if (reply) return RequestLog{*std::move(reply)};
      connection_.reset();
      node_address_ = std::move(reply).error();
    }
  }

  // Queues the commands of the second round trip: the notifications in `response`, and a compaction
  // of `log` into `record` if one is due. Returns the number of commands.
  std::size_t queue_follow_up_commands(const RequestLog& log, const SavedRecord& record,
                                       const Response& response) {
    RedisConnection& connection = get_connection();
    std::vector<std::string> channels;
    if (response.has_recovered) channels.push_back(key_);
    for (const std::uint64_t run_id : response.runs_to_wake) {
      channels.push_back(format_run_channel(run_id));
    }
    for (const std::string& channel : channels) connection.queue_command({"PUBLISH", channel, ""});

    const auto& entries = log.get_entries();
    const bool is_compaction_due = !log.was_appended() || entries.size() % kEntriesPerSnapshot == 0;
    if (!is_compaction_due || entries.empty()) return channels.size();
    connection.queue_command(
        {"EVAL", kCompactScript, "1", key_, entries.back(), encode_record(record)});
    return channels.size() + 1;
  }

  void receive_replies(std::size_t reply_count) {
    for (; reply_count > 0; --reply_count) get_connection().receive_reply();
  }

  // Replaces the whole log with `record`, unless the stored record differs from `expected_text`.
  void replace_record(std::string_view expected_text, const SavedRecord& record) {
    RedisConnection& connection = get_connection();
    connection.queue_command(
        {"EVAL", kReplaceScript, "1", key_, expected_text, encode_record(record),
         format_milliseconds(get_record_lifetime(record.state)), std::to_string(kMaxRecordBytes)});
    connection.receive_reply();
  }

  RedisAddress configured_address_;
  RedisAddress node_address_;  // The address of the cluster node that has `key_`.
  std::string key_;            // Also the channel of Topic::recovery.
  std::uint64_t run_id_;
  std::optional<RedisConnection> connection_;
  std::optional<RedisConnection> subscriber_;
};

}  // namespace

std::unique_ptr<Store> make_store(const RedisAddress& address, const std::string& scope_name,
                                  std::uint64_t run_id) {
  return std::make_unique<RedisStore>(address, scope_name, run_id);
}

}  // namespace retry
