# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
install_conda_package kubernetes-client
port=$(find_free_port)
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/api_server.py" "$port"

unset "${!KUBE@}"
kubectl=(kubectl --server "https://127.0.0.1:$port" --certificate-authority cert.pem --token dummy)

# set_error_response STATUS REASON MESSAGE
set_error_response() {
  echo "$1 $(jq -cn --argjson code "$1" --arg reason "$2" --arg message "$3" \
    '{kind: "Status", apiVersion: "v1", status: "Failure", $code, $reason, $message}')" >response
}

echo '{"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "web"}}' >pod.json
create=("${kubectl[@]}" create --validate=false -f pod.json)
set_error_response 403 Forbidden 'pods is forbidden: User "ci" cannot create resource "pods"'
expect_verdict permanent "${create[@]}"
set_error_response 403 Forbidden 'pods "web" is forbidden: error looking up service account app/default: serviceaccount "default" not found'
expect_verdict retry "${create[@]}"
set_error_response 409 AlreadyExists 'pods "web" already exists'
expect_verdict permanent "${create[@]}"
set_error_response 409 AlreadyExists 'object is being deleted: pods "web" already exists'
expect_verdict retry "${create[@]}"
echo 422 >response
expect_verdict permanent "${create[@]}"
echo 429 >response
expect_verdict throttle "${create[@]}"
echo 401 >response
expect_verdict permanent "${kubectl[@]}" get pods
echo 404 >response
expect_verdict retry "${kubectl[@]}" get pod web

expect_verdict permanent "${kubectl[@]}" get pods --no-such-option
expect_verdict permanent "${kubectl[@]}" apply -f missing.yaml
expect_verdict permanent kubectl --server "https://127.0.0.1:$port" --token dummy get pods
# kubectl reports this connection failure as a manifest validation error.
expect_verdict retry kubectl --server "https://127.0.0.1:$(find_free_port)" --token dummy apply -f pod.json
