# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
install_conda_package gh
port=$(find_free_port)
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/api_server.py" "$port"

unset "${!GH_@}" "${!GITHUB_@}" XDG_CONFIG_HOME
export GH_HOST=127.0.0.1:$port GH_REPO=127.0.0.1:$port/example/app GH_ENTERPRISE_TOKEN=dummy
export GH_NO_UPDATE_NOTIFIER=1 GH_TELEMETRY=false DO_NOT_TRACK=1

expect_verdict permanent gh api user # The certificate is not trusted yet.
export SSL_CERT_FILE=$PWD/cert.pem

echo '403 {"message": "API rate limit exceeded for user ID 1."}' >response
expect_verdict throttle gh api user
echo '403 {"message": "Resource not accessible by integration"}' >response
expect_verdict permanent gh run list
echo '405 {"message": "Base branch was modified. Review and try the merge again."}' >response
expect_verdict retry gh api -X PUT repos/example/app/pulls/1/merge
echo '200 {"errors": [{"message": "was submitted too quickly"}]}' >response
expect_verdict throttle gh issue create --title title --body body
echo '200 {"errors": [{"message": "Could not resolve to a Repository with the name example/app."}]}' >response
expect_verdict permanent gh issue list
echo 404 >response
expect_verdict permanent gh api repos/example/app
expect_verdict retry gh run view 1
echo 502 >response
expect_verdict retry gh issue list

expect_verdict permanent gh issue list --no-such-option
GH_HOST=127.0.0.1:$(find_free_port)
expect_verdict retry gh api user
expect_verdict retry gh auth status
