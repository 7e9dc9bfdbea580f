# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
command -v pip >/dev/null || install_packages python3-pip
port=$(find_free_port)
url=http://127.0.0.1:$port
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/http_server.py" "$port"

unset "${!PIP_@}"
export PIP_CONFIG_FILE=/dev/null PIP_INDEX_URL=$url/simple PIP_RETRIES=1 PIP_NO_INPUT=1 \
  PIP_DISABLE_PIP_VERSION_CHECK=1 PIP_TARGET=$PWD/target
wheel='example-1.0-py3-none-any.whl'
mkdir -p simple/example
echo "truncated" >"simple/example/$wheel"

expect_verdict retry pip install --index-url "http://127.0.0.1:$(find_free_port)" example
expect_verdict retry python3 -m pip install --index-url "$url/reset" example
# pip prints the same error for an unavailable index as for a nonexistent project.
expect_verdict retry pip install --index-url "$url/status/503" example
expect_verdict retry pip install "$url/status/502/$wheel"
expect_verdict throttle pip install "$url/status/429/$wheel"
expect_verdict retry pip install example
expect_verdict permanent pip install "$url/status/404/$wheel"
expect_verdict permanent pip install example==2
expect_verdict permanent pip install 'example=1'
expect_verdict permanent pip install -r absent.txt
expect_verdict permanent pip install --require-hashes example
expect_verdict permanent pip install --no-such-option
