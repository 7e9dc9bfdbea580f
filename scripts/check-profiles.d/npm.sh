# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
command -v npm >/dev/null || install_packages npm
port=$(find_free_port)
url=http://127.0.0.1:$port
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/http_server.py" "$port"

unset "${!npm_config_@}" "${!NPM_CONFIG_@}"
export npm_config_globalconfig=$PWD/no-npmrc npm_config_registry=$url/registry \
  npm_config_fetch_retries=0 npm_config_audit=false npm_config_update_notifier=false
mkdir registry app
echo '{"name": "example", "versions": {"1.0.0": {"name": "example", "version": "1.0.0"}}}' >registry/example
cd app || exit
cat >package.json <<'EOF'
{"name": "app", "version": "1.0.0", "scripts": {"flaky": "echo code E404 >&2; exit 1"}}
EOF

expect_verdict retry npm install --registry "http://127.0.0.1:$(find_free_port)" example
expect_verdict retry npm install --registry "$url/reset" example
expect_verdict retry npm install --registry "$url/status/502" example
expect_verdict throttle npm install --registry "$url/status/429" example
expect_verdict permanent npm install --registry "$url/status/401" example
expect_verdict permanent npm install absent
expect_verdict permanent npx --yes absent
expect_verdict permanent npm install example@2
expect_verdict permanent npm publish
expect_verdict permanent npm ci
expect_verdict permanent npm run absent
expect_verdict retry npm run flaky
