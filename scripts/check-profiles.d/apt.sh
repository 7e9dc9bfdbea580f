# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
# apt's root is the temporary directory and Download-Only is set, so dpkg installs nothing.
port=$(find_free_port)
url=http://127.0.0.1:$port
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/http_server.py" "$port"

mkdir -p etc/apt/{apt.conf,preferences,sources.list}.d var/lib/{apt/lists/partial,dpkg} \
  var/cache/apt/archives/partial repo
touch var/lib/dpkg/status
export APT_CONFIG=$PWD/apt.conf
cat >apt.conf <<EOF
Dir "$PWD/";
Dir::State::status "$PWD/var/lib/dpkg/status";
APT::Get::Download-Only "true";
APT::Get::Assume-Yes "true";
APT::Sandbox::User "$(id -un)";
Acquire::Retries "0";
Acquire::http::Timeout "1";
EOF

# set_source LINE: makes LINE the only entry of sources.list and deletes the downloaded indexes.
set_source() {
  echo "$1" >etc/apt/sources.list
  find var/lib/apt/lists -type f -delete
}

# print_package_entry NAME FIELD...: prints an index entry whose SHA256 matches no file.
print_package_entry() {
  printf '%s\n' "Package: $1" "Version: 1" "Architecture: all" "Filename: $1.deb" "Size: 4" \
    "SHA256: $(printf %064d 0)" "${@:2}" ""
}

set_source "deb http://127.0.0.1:$(find_free_port) stable main"
expect_verdict retry apt-get update # apt-get exits with status 0.
set_source "deb $url/reset stable main"
expect_verdict retry apt update
set_source "deb $url/status/502 stable main"
expect_verdict retry apt-get update
set_source "deb $url/status/503 stable main"
expect_verdict throttle apt-get update
set_source "deb $url/status/429 stable main"
expect_verdict throttle apt-get update
set_source "deb $url/status/401 stable main"
expect_verdict permanent apt-get update
set_source "deb $url/status/404 stable main"
expect_verdict permanent apt-get update
mkdir -p busy/dists/stable
printf 'HTTP/1.0 503 Service Unavailable\r\n\r\n' >busy/dists/stable/Release.http
set_source "deb $url/busy stable main"
expect_verdict throttle apt-get update # "does not have a Release file"
expect_verdict retry apt-get -qq update # The same error, without the HTTP status.
set_source "deb $url"
expect_verdict permanent apt-get update

{ print_package_entry corrupt && print_package_entry broken "Depends: absent"; } >repo/Packages
echo bad >repo/corrupt.deb
set_source "deb [trusted=yes] $url/repo ./"
expect_verdict success apt-get update
expect_verdict retry apt-get install corrupt
expect_verdict permanent apt-get install broken
expect_verdict permanent apt-get install absent
expect_verdict permanent apt-get isntall corrupt

# This process listens only after it has acquired apt's lock, so start_server waits for the lock.
port=$(find_free_port)
start_server "$port" python3 -c '
import fcntl, signal, socket, sys
fcntl.lockf(lock := open("var/lib/apt/lists/lock", "w"), fcntl.LOCK_EX)
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
signal.pause()' "$port"
expect_verdict retry apt-get update
