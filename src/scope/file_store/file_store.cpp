// The directory store: each scope record is a file that is updated under flock(2).

#include <format>

#include "os/environment.h"
#include "os/fs/directory.h"
#include "os/fs/file_info.h"
#include "os/fs/path.h"
#include "os/ipc/fifo.h"
#include "scope/file_store/record_file.h"
#include "scope/saved_record.h"
#include "scope/store.h"
#include "util/error.h"

namespace retry {
namespace {

// Returns the 128-bit FNV-1a hash of `scope_name` in hexadecimal. It is the name of the stored
// files, so the algorithm must never change.
std::string hash_scope_name(std::string_view scope_name) {
  __extension__ using Uint128 = unsigned __int128;
  constexpr Uint128 kPrime = (Uint128{1} << 88U) + 0x13B;
  Uint128 hash = (Uint128{0x6C62272E07BB0142} << 64U) + 0x62B821756295C58D;
  for (const char byte : scope_name) hash = (hash ^ static_cast<unsigned char>(byte)) * kPrime;
  return std::format("{:016x}{:016x}", static_cast<std::uint64_t>(hash >> 64U),
                     static_cast<std::uint64_t>(hash));
}

// An unchanged record is rewritten at this interval while it is in use, so that it does not expire.
constexpr Millis kKeepAliveInterval = std::chrono::minutes{1};

Millis get_host_time() { return std::chrono::system_clock::now().time_since_epoch(); }

// Returns true if `after` must be written. That includes a backward clock step, after which the
// scope's age would not advance until `saved_at` is updated.
bool needs_saving(SavedRecord before, const SavedRecord& after) {
  const Millis idle_time = after.saved_at - before.saved_at;
  before.state.age += idle_time;
  return idle_time < Millis{} || idle_time > kKeepAliveInterval || before.state != after.state;
}

// A Store in a local directory. It uses FIFOs for notifications and liveness checks.
class FileStore : public Store {
 public:
  FileStore(const DirectoryStoreAddress& address, const std::string& scope_name,
            std::uint64_t run_id)
      : directory_(address.path ? address.path
                                : get_xdg_directory("XDG_STATE_HOME", ".local/state")),
        scope_hash_(hash_scope_name(scope_name)),
        run_id_(run_id) {}

  Response submit(const Request& request) override {
    const FileDescriptor file = open_or_create_record();
    if (request.may_acquire_slot()) get_or_create_liveness_fifo();

    std::vector<std::uint64_t> dead_run_ids;
    Response response = update_record(file, request, [&](std::uint64_t run_id) {
      const Liveness liveness = get_liveness(run_id);
      if (liveness == Liveness::dead) dead_run_ids.push_back(run_id);
      return liveness;
    });
    if (response.has_recovered) notify_through_fifo(get_recovery_fifo_path());
    for (const std::uint64_t run_id : response.runs_to_wake)
      LivenessFifo::notify_owner(get_liveness_fifo_path(run_id));
    for (const std::uint64_t run_id : dead_run_ids)
      std::ignore = remove_file(get_liveness_fifo_path(run_id));
    if (response.gate_state.queue_status == RunGateState::QueueStatus::none) liveness_fifo_.reset();
    return response;
  }

  ScopeState read_state() override {
    auto open_result = open_private_file(get_path_prefix() + ".json");
    if (get_error_code(open_result) == ENOENT) return {};
    const FileDescriptor file =
        value_or_throw(std::move(open_result), "cannot open", "the scope record");
    const RecordFile record_file(file, get_path_prefix());
    return get_state_at(load_record(record_file.get_text()), get_host_time(),
                        [this](std::uint64_t run_id) { return get_liveness(run_id); });
  }

  int listen(Topic topic) override {
    if (topic == Topic::queue_slot) return get_or_create_liveness_fifo().reset_notifications();
    recovery_fifo_ = value_or_throw(listen_on_fifo(get_recovery_fifo_path()), "cannot open",
                                    "the notification FIFO");
    if (value_or_throw(stat_file(recovery_fifo_.get())).kind != FileKind::pipe)
      throw Error{"its .bell file is not a FIFO"};
    return recovery_fifo_.get();
  }

 private:
  Response update_record(const FileDescriptor& file, const Request& request,
                         const LivenessCheck& check_liveness) const {
    RecordFile record_file(file, get_path_prefix());
    const auto before = load_record(record_file.get_text());
    if (!before) {
      record_file.replace_text(encode_record(SavedRecord{.saved_at = get_host_time()}));
      return make_corruption_response(request);
    }
    SavedRecord after = *before;
    Response response = apply_request_at(after, get_host_time(), request, check_liveness);
    if (needs_saving(*before, after)) record_file.replace_text(encode_record(after));
    return response;
  }

  Liveness get_liveness(std::uint64_t run_id) const {
    const auto has_owner = LivenessFifo::has_owner(get_liveness_fifo_path(run_id));
    return !has_owner ? Liveness::unknown : *has_owner ? Liveness::alive : Liveness::dead;
  }

  LivenessFifo& get_or_create_liveness_fifo() {
    return liveness_fifo_ ? *liveness_fifo_
                          : liveness_fifo_.emplace(value_or_throw(
                                LivenessFifo::create(get_liveness_fifo_path(run_id_)),
                                "cannot create", "the liveness FIFO"));
  }

  std::string get_path_prefix() const {
    if (!directory_) throw Error{"HOME is not set; specify a directory with --store"};
    return *directory_ + "/" + scope_hash_;
  }
  std::string get_recovery_fifo_path() const { return get_path_prefix() + ".bell"; }
  std::string get_liveness_fifo_path(std::uint64_t run_id) const {
    return std::format("{}.{}.run", get_path_prefix(), run_id);
  }

  FileDescriptor open_or_create_record() const {
    const std::string path = get_path_prefix() + ".json";
    auto file = open_or_create_private_file(path);
    if (get_error_code(file) == ENOENT) {
      value_or_throw(create_private_directories(directory_.value_or("")), "cannot create",
                     "the store directory");
      file = open_or_create_private_file(path);
    }
    return value_or_throw(std::move(file), "cannot open", "the scope record");
  }

  std::optional<std::string> directory_;
  std::string scope_hash_;
  std::uint64_t run_id_;
  std::optional<LivenessFifo> liveness_fifo_;  // Exists while the run has a queue entry.
  FileDescriptor recovery_fifo_;
};

}  // namespace

std::unique_ptr<Store> make_store(const DirectoryStoreAddress& address,
                                  const std::string& scope_name, std::uint64_t run_id) {
  return std::make_unique<FileStore>(address, scope_name, run_id);
}

}  // namespace retry
