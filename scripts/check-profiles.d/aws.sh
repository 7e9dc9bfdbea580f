# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $repository_root
install_conda_package awscli
port=$(find_free_port)
start_server "$port" python3 "$repository_root/scripts/check-profiles.d/api_server.py" "$port"

unset "${!AWS_@}"
export AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=dummy AWS_SECRET_ACCESS_KEY=dummy
export AWS_DEFAULT_REGION=us-east-1 AWS_MAX_ATTEMPTS=1 AWS_PAGER=
aws=(aws --endpoint-url "https://127.0.0.1:$port" --ca-bundle cert.pem)

# set_error_response STATUS CODE MESSAGE
set_error_response() {
  echo "$1 <ErrorResponse><Error><Code>$2</Code><Message>$3</Message></Error></ErrorResponse>" >response
}

update=("${aws[@]}" cloudformation update-stack --stack-name app)
set_error_response 400 Throttling 'Rate exceeded'
expect_verdict throttle "${update[@]}"
set_error_response 400 ValidationError 'Stack:app is in UPDATE_IN_PROGRESS state and can not be updated.'
expect_verdict retry "${update[@]}"
set_error_response 400 ValidationError 'Stack:app is in ROLLBACK_COMPLETE state and can not be updated.'
expect_verdict permanent "${update[@]}"
set_error_response 403 ExpiredToken 'The security token included in the request is expired'
expect_verdict permanent "${update[@]}"

echo 404 >response
expect_verdict permanent "${aws[@]}" s3 cp s3://example/key copy
echo 500 >response
expect_verdict retry "${aws[@]}" s3 cp s3://example/key copy
echo 503 >response
expect_verdict throttle "${aws[@]}" s3 cp s3://example/key copy

expect_verdict permanent "${aws[@]}" s3 cp missing s3://example/
expect_verdict permanent "${update[@]}" --no-such-option
expect_verdict permanent "${update[@]}" --profile missing
expect_verdict permanent aws --endpoint-url "https://127.0.0.1:$port" sts get-caller-identity
expect_verdict retry aws --endpoint-url "https://127.0.0.1:$(find_free_port)" sts get-caller-identity
