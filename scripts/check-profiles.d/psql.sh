# shellcheck shell=bash disable=SC2154  # scripts/check-profiles sets $retry
install_packages postgresql
unset "${!PG@}"
server_bin_directory=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -n 1)
PATH=$server_bin_directory:$PATH
mkdir data
echo correct >password
# The server refuses to run as root.
run_as_owner=()
if ((EUID == 0)); then
  chmod 711 .
  chown nobody data password
  run_as_owner=(setpriv --reuid nobody --regid nogroup --clear-groups)
fi
"${run_as_owner[@]}" initdb -D data -U admin -A scram-sha-256 --pwfile password --no-sync >/dev/null
port=$(find_free_port)
start_server "$port" "${run_as_owner[@]}" postgres -D data -h 127.0.0.1 -p "$port" -k '' -c max_prepared_transactions=1
export PGHOST=127.0.0.1 PGPORT=$port PGUSER=admin PGPASSWORD=correct PGDATABASE=postgres
"$retry" -q --deadline 30s -d 50ms pg_isready -q
psql -qc "create table jobs (id int primary key); create role app login password 'correct' connection limit 0"

expect_verdict retry psql -p "$(find_free_port)" -c 'select 1'
expect_verdict retry pg_isready -p "$(find_free_port)"
PGPASSWORD=incorrect expect_verdict permanent psql -c 'select 1'
expect_verdict permanent pg_dump missing
expect_verdict throttle psql -U app -c 'select 1'
expect_verdict permanent psql -c 'selec 1'
expect_verdict permanent psql -c 'insert into jobs values (1), (1)'
expect_verdict permanent psql -f missing.sql
expect_verdict permanent pg_restore -d postgres password
expect_verdict retry psql -c 'select pg_terminate_backend(pg_backend_pid())'

# A prepared transaction retains its lock after the client disconnects.
psql -qc "begin; lock jobs; prepare transaction 'lock_holder'"
expect_verdict retry psql -c 'begin; lock jobs nowait'
expect_verdict retry pg_dump --lock-wait-timeout 100
