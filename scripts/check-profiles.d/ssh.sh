# shellcheck shell=bash
# Use conda-forge's build, because installing Debian's openssh-server starts it on port 22.
install_conda_package openssh
# When run as root, sshd requires a directory and an account for privilege separation.
if ((EUID == 0)); then
  mkdir -p /var/empty
  id sshd &>/dev/null || useradd --system --home-dir /var/empty --shell /usr/sbin/nologin sshd
fi
for key in host user unauthorized; do ssh-keygen -q -t ed25519 -N '' -f "$key"; done
port=$(find_free_port)
cat >sshd_config <<EOF
ListenAddress 127.0.0.1:$port
HostKey $PWD/host
AuthorizedKeysFile $PWD/user.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
PerSourcePenalties no
Ciphers aes256-ctr
Subsystem sftp internal-sftp
EOF
echo "[127.0.0.1]:$port $(<host.pub)" >known_hosts
cat >config <<EOF
Port $port
BatchMode yes
IdentityAgent none
UserKnownHostsFile $PWD/known_hosts
GlobalKnownHostsFile /dev/null
EOF
start_server "$port" "$(command -v sshd)" -D -e -f "$PWD/sshd_config"

login_options=(-F config -i user)
expect_verdict success ssh "${login_options[@]}" 127.0.0.1 true
expect_verdict retry ssh "${login_options[@]}" -p "$(find_free_port)" 127.0.0.1 true
expect_verdict permanent ssh -F config -i unauthorized 127.0.0.1 true
expect_verdict permanent ssh "${login_options[@]}" -o UserKnownHostsFile=/dev/null 127.0.0.1 true
expect_verdict permanent ssh "${login_options[@]}" -c aes128-ctr 127.0.0.1 true
expect_verdict permanent ssh "${login_options[@]}" -o NoSuchOption=1 127.0.0.1 true
expect_verdict retry ssh "${login_options[@]}" 127.0.0.1 'echo "git@example.com: Permission denied (publickey)." >&2; exit 1'
expect_verdict permanent scp "${login_options[@]}" "127.0.0.1:$PWD/missing" .
expect_verdict permanent scp -F config -i unauthorized config "127.0.0.1:$PWD/copy"
expect_verdict retry scp "${login_options[@]}" -P "$(find_free_port)" config "127.0.0.1:$PWD/copy"
echo "get $PWD/missing" >commands
expect_verdict permanent sftp "${login_options[@]}" -b commands 127.0.0.1
