# shellcheck shell=bash
install_packages rsync openssh-client
unset "${!RSYNC_@}"
mkdir files
echo text >files/file
echo user:correct >secrets
chmod 600 secrets
{
  # Only root may set uid and gid. Without them, a daemon started by root runs as nobody.
  ((EUID != 0)) || printf 'uid = 0\ngid = 0\n'
  cat <<EOF
use chroot = no
reverse lookup = no
log file = $PWD/log
path = $PWD/files
[open]
[private]
auth users = user
secrets file = $PWD/secrets
[busy]
max connections = 1
lock file = $PWD/lock
EOF
} >rsyncd.conf
port=$(find_free_port)
start_server "$port" rsync --daemon --no-detach --address 127.0.0.1 --port "$port" --config rsyncd.conf </dev/null
url=rsync://user@127.0.0.1:$port

expect_verdict success rsync "$url/open/file" copy
expect_verdict retry rsync "rsync://127.0.0.1:$(find_free_port)/open/file" copy
expect_verdict retry rsync -e "ssh -F none -p $(find_free_port)" 127.0.0.1:file copy
expect_verdict permanent rsync "$url/missing/file" copy
expect_verdict permanent rsync "$url/open/missing" copy
expect_verdict permanent rsync copy "$url/open/"
RSYNC_PASSWORD=incorrect expect_verdict permanent rsync "$url/private/file" copy
expect_verdict permanent rsync -r files/ no/such/directory
expect_verdict permanent rsync --no-such-option files copy

# rsyncd counts connections by locks on its lock file, so this process exhausts `max connections`.
lock_holder_port=$(find_free_port)
start_server "$lock_holder_port" python3 -c '
import fcntl, signal, socket, sys
lock = open("lock", "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
listener = socket.create_server(("127.0.0.1", int(sys.argv[1])))
signal.pause()' "$lock_holder_port"
expect_verdict throttle rsync "$url/busy/file" copy
