#pragma once

#include <memory>
#include <string>

#include "engine/request.h"
#include "scope/address.h"

namespace retry {

// One run's access to the scope record of one scope. Calls may block. They throw an Error whose
// message does not contain the store's address. A record of a newer version is never modified.
class Store {
 public:
  Store() = default;
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  // Applies `request` to the scope state atomically, and notifies the runs that it affects. If the
  // record is corrupt, replaces it with the initial state and throws Error.
  virtual Response submit(const Request& request) = 0;

  // Returns the current scope state without creating or modifying anything.
  virtual ScopeState read_state() = 0;

  // Returns a descriptor that becomes ready at the next notification on `topic`, or spuriously. It
  // is valid until the next call, and after that for as long as the responses leave the run waiting
  // for `topic`.
  virtual int listen(Topic topic) = 0;
};

// Clears the scope state in `store`, also if its record is corrupt.
inline void reset_scope_state(Store& store) { store.submit({operation::Reset{}}); }

// Creates a store for the scope `scope_name`. No I/O is performed before the first call to the
// store.
std::unique_ptr<Store> make_store(const DirectoryStoreAddress& address,
                                  const std::string& scope_name, std::uint64_t run_id);
std::unique_ptr<Store> make_store(const RedisAddress& address, const std::string& scope_name,
                                  std::uint64_t run_id);
inline std::unique_ptr<Store> make_store(const StoreAddress& address, const std::string& scope_name,
                                         std::uint64_t run_id) {
  return std::visit(
      [&](const auto& specific_address) {
        return make_store(specific_address, scope_name, run_id);
      },
      address);
}

}  // namespace retry
