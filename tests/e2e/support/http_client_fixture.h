#pragma once

#include "e2e/support/servers.h"

namespace retry::test {

// A ShellFixture with a ScriptedServer at $URL.
class HttpClientFixture : public ShellFixture {
 public:
  HttpClientFixture() { set_env("URL", server_.get_url()); }

  // Runs `script` and serves one request for each element of `responses`, in order.
  ProcessResult run_with_responses(const std::string& script,
                                   const std::vector<std::string>& responses) const {
    const auto job = start_script(script);
    for (const std::string& response : responses) server_.serve_request(response);
    ProcessResult result = job->wait_for_result();
    UNSCOPED_INFO(script << "\nresult: " << result);
    return result;
  }

  const ScriptedServer& get_server() const { return server_; }
  nlohmann::json get_first_attempt() const { return capture_json("cat r")["attempts"][0]; }

 private:
  ScriptedServer server_;
};

}  // namespace retry::test
