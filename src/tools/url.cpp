#include "tools/url.h"

#include <algorithm>
#include <string>

#include "util/strings.h"

namespace retry {

namespace {

// Returns the length of the scheme of `url` including "://", or 0 if there is none.
std::size_t get_scheme_length(std::string_view url) {
  const std::size_t offset = url.find("://");
  return offset != std::string_view::npos && offset < url.find_first_of("/?#") ? offset + 3 : 0;
}

}  // namespace

UrlParts split_url(std::string_view url) {
  url = url.substr(get_scheme_length(url));
  url = url.substr(0, url.find('#'));
  UrlParts parts;
  if (const std::size_t offset = url.find('?'); offset != std::string_view::npos) {
    parts.query = url.substr(offset + 1);
    url = url.substr(0, offset);
  }
  parts.path = url.substr(std::min(url.size(), url.find('/')));
  parts.last_segment = parts.path.substr(parts.path.rfind('/') + 1);
  return parts;
}

bool is_http_url(std::string_view url) {
  const std::string scheme = to_lowercase(url.substr(0, get_scheme_length(url)));
  // curl treats a host name that starts with "ftp." as an FTP server.
  return scheme.empty() ? !url.starts_with("ftp.") : scheme == "http://" || scheme == "https://";
}

}  // namespace retry
