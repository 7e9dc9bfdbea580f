# shellcheck shell=bash
install_packages git
unset "${!GIT_@}" SSH_ASKPASS XDG_CONFIG_HOME
export GIT_CONFIG_NOSYSTEM=1 GIT_TERMINAL_PROMPT=0
git config --global user.name Example
git config --global user.email user@example.com
git config --global init.defaultBranch main

# This server responds to /CODE/... with the HTTP status CODE.
port=$(find_free_port)
start_server "$port" python3 -c '
import http.server, sys
class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_error(int(self.path.split("/")[1]))
http.server.HTTPServer(("127.0.0.1", int(sys.argv[1])), Handler).serve_forever()' "$port"
expect_verdict permanent git clone "http://127.0.0.1:$port/401/app.git"
expect_verdict permanent git clone "http://127.0.0.1:$port/404/app.git"
expect_verdict throttle git clone "http://127.0.0.1:$port/429/app.git"
expect_verdict retry git clone "http://127.0.0.1:$port/502/app.git"
expect_verdict retry git clone "http://127.0.0.1:$(find_free_port)/app.git"

git init -q --bare app.git
git init -q work
git -C work remote add origin ../app.git
git -C work commit -q --allow-empty -m one
git -C work push -q origin main
expect_verdict permanent git -C work fetch origin missing
expect_verdict permanent git -C work push --no-such-option

git -C work commit -q --allow-empty -m two
touch app.git/refs/heads/main.lock
expect_verdict retry git -C work push origin main
rm app.git/refs/heads/main.lock

# set_rejecting_hook MESSAGE: installs a pre-receive hook that prints MESSAGE and rejects the push.
set_rejecting_hook() {
  printf '#!/bin/sh\necho "%s"\nexit 1\n' "$1" >app.git/hooks/pre-receive
  chmod +x app.git/hooks/pre-receive
}
set_rejecting_hook 'Commits must be signed'
expect_verdict permanent git -C work push origin main
set_rejecting_hook 'Internal Server Error'
expect_verdict retry git -C work push origin main
rm app.git/hooks/pre-receive

git -C work push -q origin main
expect_verdict permanent git -C work push origin main~:main
expect_verdict permanent git -C work push origin main:refs/heads/main/topic
