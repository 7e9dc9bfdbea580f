# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
# Runs the real docker client against a mock Docker Engine with scripted error messages.
command -v docker >/dev/null || install_conda_package docker-cli
port=$(find_free_port)
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/http_server.py" "$port"

unset "${!DOCKER_@}"
export DOCKER_HOST=tcp://127.0.0.1:$port
image=127.0.0.1:$port/app
printf 'HTTP/1.0 200 OK\r\nApi-Version: 1.44\r\n\r\n' >_ping.http

# set_engine_response PATH STATUS MESSAGE: sets the response to subsequent requests for PATH.
set_engine_response() {
  mkdir -p "v1.44/${1%/*}"
  printf 'HTTP/1.0 %s Error\r\nContent-Type: application/json\r\n\r\n%s' "$2" \
    "$(jq -cn --arg message "$3" '{$message}')" >"v1.44/$1.http"
}

expect_verdict retry docker --host "unix://$PWD/absent.sock" ps
expect_verdict retry docker --host "$DOCKER_HOST/reset" ps
set_engine_response images/create 500 'toomanyrequests: Rate exceeded'
expect_verdict throttle docker pull "$image"
set_engine_response images/create 500 'Get https://registry.example.com/v2/: net/http: TLS handshake timeout'
expect_verdict retry docker pull "$image"
set_engine_response images/create 404 'manifest for app:latest not found: manifest unknown: manifest unknown'
expect_verdict permanent docker pull "$image"
set_engine_response containers/create 404 'No such image: app:latest'
expect_verdict permanent docker run "$image"
set_engine_response images/create 500 'Get https://registry.example.com/v2/: net/http: TLS handshake timeout'
expect_verdict retry docker run "$image"
expect_verdict permanent docker pull "$image/UPPER"
expect_verdict permanent docker run --no-such-flag "$image"
expect_verdict permanent docker run --env-file absent "$image"
expect_verdict permanent docker pull
expect_verdict permanent docker pul
