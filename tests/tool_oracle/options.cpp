#include "tool_oracle/options.h"

#include <algorithm>
#include <format>
#include <map>

#include "util/strings.h"

namespace retry::tool_oracle {
namespace {

// Each list has entries of the form NAME or NAME=VALUE|VALUE..., separated by spaces. Combinations
// are separated by commas. A file whose name contains ".log" is exempt from content comparison.
//
// Do not add an option that names a proxy, resolver, interface, socket or other host, selects
// another protocol, runs a program, prompts, or forks into the background. Do not name a file in
// /dev: the tests may run as root, and a tool may unlink its output file.
struct AllowList {
  std::string_view file_options;
  std::string_view other_options;
  std::string_view combinations;
};

constexpr AllowList kCurlAllowList{
    "output=out{index}|out{index}|existing/out{index} remote-name remote-name-all "
    "remote-header-name time-cond={output}|20190601 continue-at=- etag-save=etag etag-compare=etag "
    "skip-existing no-clobber output-dir=existing create-dirs remote-time fail fail-with-body next "
    "write-out=%{http_code}\\n|%{filename_effective}\\n|done\\n parallel remove-on-error silent "
    "location dump-header=headers.log|-",

    "alt-svc=alt-svc.log anyauth append basic ca-native cert-status cert-type=PEM ciphers=DEFAULT "
    "compressed compressed-ssh connect-timeout=20 cookie=name=value cookie-jar=cookies.log "
    "create-file-mode=0600 crlf curves=X25519 data=a=1 data-ascii=a=1 data-raw=a=1 "
    "data-binary=@../etc/upload data-urlencode=a=1 digest disable disable-eprt disable-epsv "
    "disallow-username-in-url expect100-timeout=1 fail-early false-start follow form=a=1 "
    "form-escape form-string=a=1 ftp-account=name ftp-create-dirs ftp-method=nocwd ftp-pasv "
    "ftp-pret ftp-skip-pasv-ip ftp-ssl-ccc ftp-ssl-control get globoff "
    "happy-eyeballs-timeout-ms=200 head header=X-Test:1 hsts=hsts.log http0.9 http1.0 http1.1 "
    "http2 ignore-content-length include insecure ip-tos=0 ipv4 json={} junk-session-cookies "
    "keepalive-cnt=3 keepalive-time=60 key-type=PEM libcurl=source.log limit-rate=1G list-only "
    "location-trusted mail-rcpt-allowfails max-filesize=10M max-redirs=5 max-time=20 "
    "netrc-optional no-alpn no-buffer no-keepalive no-npn no-progress-meter no-sessionid "
    "oauth2-bearer=token out-null parallel-immediate parallel-max=2 parallel-max-host=2 "
    "pass=phrase path-as-is post301 post302 post303 progress-bar proto==http proto-redir==http "
    "range=0-999|1000- rate=1000/s raw referer={origin}/ request=GET|POST retry=1 retry-all-errors "
    "retry-connrefused retry-delay=1 retry-max-time=20 sasl-ir show-error show-headers "
    "speed-limit=1 speed-time=20 ssl-allow-beast ssl-no-revoke ssl-revoke-best-effort "
    "stderr=stderr.log styled-output tcp-nodelay tftp-blksize=512 tftp-no-options tls-earlydata "
    "tls-max=1.3 tlsv1 tlsv1.0 tlsv1.1 tlsv1.2 tlsv1.3 tr-encoding trace=trace.log "
    "trace-ascii=trace.log trace-ids trace-time upload-file=../etc/upload url-query=a=1 use-ascii "
    "user=name:password user-agent=agent variable=name=value verbose xattr",

    "output,output,remote-name,remote-name remote-header-name,remote-name remote-header-name,"
    "remote-name remote-header-name output-dir,output no-clobber,remote-name no-clobber,"
    "output time-cond={output},remote-name time-cond={output} remote-time,"
    "output etag-save etag-compare,etag-save etag-compare,output continue-at,"
    "remote-name continue-at,output continue-at fail-with-body,output skip-existing,"
    "remote-name skip-existing,output=new/sub/out{index} create-dirs,"
    "remote-name output-dir=new/sub create-dirs,output next,remote-name-all parallel,"
    "remote-name remote-header-name write-out=%{filename_effective}\\n,fail silent location "
    "output"};

// For GNU wget and wget2.
constexpr AllowList kWgetAllowList{
    "output-document=out|-|existing/out directory-prefix=existing|new/sub timestamping no-clobber "
    "continue force-directories no-directories recursive mirror input-file=../etc/urls|- "
    "output-file=wget.log append-output=wget.log content-disposition content-on-error backups=1|2 "
    "adjust-extension trust-server-names quiet no-verbose server-response",

    "accept=*.bin,c accept-regex=. auth-no-challenge backup-converted base={origin}/ "
    "certificate-type=PEM compression=none connect-timeout=20 convert-file-only convert-links "
    "cut-dirs=1 cut-file-get-vars cut-url-get-vars debug default-page=default.html delete-after "
    "dns-timeout=20 exclude-directories=/private filter-urls follow-tags=a fsync-policy "
    "ftp-password=password ftp-user=name header=X-Test:1 hsts-file=hsts.log html-extension "
    "http-password=password http-user=name ignore-case ignore-length ignore-tags=img "
    "include-directories=/files,/moved inet4-only keep-session-cookies level=2 limit-rate=1000m "
    "load-cookies=../etc/empty local-encoding=UTF-8 max-redirect=5 method=GET|POST no-cache "
    "no-check-certificate no-config no-cookies no-dns-cache no-glob no-host-directories no-hsts "
    "no-http-keep-alive no-if-modified-since no-iri no-netrc no-parent no-passive-ftp no-proxy "
    "no-remove-listing no-robots no-use-server-timestamps no-warc-compression no-warc-digests "
    "no-warc-keep-log page-requisites password=password post-data=a=1 post-file=../etc/upload "
    "prefer-family=IPv4 preserve-permissions private-key-type=PEM progress=bar "
    "protocol-directories quota=100m random-wait read-timeout=20 referer={origin}/ "
    "regex-type=posix reject=*.iso reject-regex=private rejected-log=rejected.log relative "
    "remote-encoding=UTF-8 report-speed=bits restrict-file-names=unix|windows retr-symlinks "
    "retry-connrefused retry-on-host-error retry-on-http-error=503 save-cookies=cookies.log "
    "save-headers secure-protocol=auto show-progress spider start-pos=1000 strict-comments "
    "timeout=20 unlink user=name user-agent=agent verbose wait=0 warc-file=archive.log xattr",

    "output-document,directory-prefix,input-file,no-clobber,continue,recursive,force-directories,"
    "timestamping,mirror,force-directories no-directories,recursive no-directories,"
    "recursive no-clobber,continue content-on-error,timestamping content-on-error,"
    "no-clobber content-on-error,content-disposition no-clobber,content-disposition timestamping,"
    "timestamping continue,output-document=out continue,quiet output-document=-,backups,"
    "recursive convert-links,append-output"};

constexpr AllowList kBusyboxAllowList{
    "O=out|-|existing/out P=existing c o=wget.log q S",
    "spider header=X-Test:1 post-data=a=1 post-file=../etc/upload no-check-certificate U=agent",
    "O,P,c,c O=out,q O=-"};

const AllowList& get_allow_list(ToolKind kind) {
  if (kind == ToolKind::curl) return kCurlAllowList;
  return kind == ToolKind::busybox ? kBusyboxAllowList : kWgetAllowList;
}

OptionList parse_option_list(std::string_view text) {
  OptionList options;
  for (const std::string_view entry : split_string(text, ' ')) {
    const std::size_t separator_offset = entry.find('=');
    AllowedOption& option = options.emplace_back();
    option.name = entry.substr(0, separator_offset);
    if (separator_offset == std::string_view::npos) continue;
    for (const std::string_view value : split_string(entry.substr(separator_offset + 1), '|')) {
      option.values.emplace_back(value);
    }
  }
  return options;
}

bool is_in_help_text(const Tool& tool, std::string_view name) {
  // wget2 lists only the positive form of a Boolean option.
  if (tool.kind == ToolKind::wget2 && name.starts_with("no-")) name.remove_prefix(3);
  return tool.options.contains(name);
}

OptionPool create_option_pool(const Tool& tool) {
  const AllowList& allow_list = get_allow_list(tool.kind);
  const auto is_unsupported = [&](const AllowedOption& option) {
    return !is_in_help_text(tool, option.name);
  };
  OptionPool pool;
  pool.file_options = parse_option_list(allow_list.file_options);
  pool.other_options = parse_option_list(allow_list.other_options);
  std::erase_if(pool.file_options, is_unsupported);
  std::erase_if(pool.other_options, is_unsupported);
  for (const std::string_view text : split_string(allow_list.combinations, ',')) {
    OptionList combination = parse_option_list(text);
    if (std::ranges::any_of(combination, is_unsupported)) continue;
    // An entry without values inherits those of the file option of the same name.
    for (AllowedOption& option : combination) {
      const auto file_option =
          std::ranges::find(pool.file_options, option.name, &AllowedOption::name);
      if (option.values.empty() && file_option != pool.file_options.end()) option = *file_option;
    }
    pool.combinations.push_back(std::move(combination));
  }
  return pool;
}

// Returns the wgetrc command for option `name`, or an empty string if there is none.
std::string_view to_wgetrc_command(std::string_view name) {
  static const std::map<std::string_view, std::string_view> irregular_commands{
      {"append-output", ""},
      {"directory-prefix", "dir_prefix"},
      {"force-directories", "dirstruct"},
      {"input-file", "input"},
      {"level", "reclevel"},
      {"no-clobber", "no_clobber"},
      {"no-directories", "no-dirstruct"},
      {"no-host-directories", "no-add_hostdir"},
      {"no-parent", "no_parent"},
      {"no-proxy", "no-use_proxy"},
      {"output-file", "logfile"},
      {"relative", "relative_only"}};
  const auto entry = irregular_commands.find(name);
  return entry != irregular_commands.end() ? entry->second : name;
}

}  // namespace

const OptionPool& get_option_pool(const Tool& tool) {
  static std::map<const Tool*, OptionPool> pools;
  if (!pools.contains(&tool)) pools[&tool] = create_option_pool(tool);
  return pools[&tool];
}

std::string get_short_name(const Tool& tool, std::string_view name) {
  if (tool.kind == ToolKind::wget2) {  // Its help text omits these.
    if (name == "no-clobber") return "nc";
    if (name == "no-directories") return "nd";
    if (name == "no-verbose") return "nv";
  }
  const auto entry = tool.options.find(name);
  return entry != tool.options.end() ? entry->second : "";
}

std::optional<std::string> format_config_line(ToolKind kind, std::string_view name,
                                              const std::optional<std::string>& value) {
  if (kind == ToolKind::busybox || name == "no-config") return std::nullopt;
  if (kind == ToolKind::curl) {
    if (name == "disable") return std::nullopt;
    return value ? std::format("{} = \"{}\"", name, *value) : std::string(name);
  }
  const std::string_view command = kind == ToolKind::wget ? to_wgetrc_command(name) : name;
  if (command.empty()) return std::nullopt;
  if (command.starts_with("no-")) return std::format("{} = off", command.substr(3));
  return std::format("{} = {}", command, value.value_or("on"));
}

}  // namespace retry::tool_oracle
