"""Concurrent runs of curl against nginx on loopback, with and without a scope."""

import contextlib
import os
import shlex
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from harness import find_free_port, print_table, run_redis, run_server, run_shell

DEFAULT_SCHEDULE = "-p exponential -n 40 -d 250ms --max-delay 4s -j full"
STORE_DIRECTORY = "state"


class OutageResult(NamedTuple):
    """The result of one outage. The recovery times run from its end to a job's successful request."""

    failed_request_count: int
    mean_recovery_seconds: float
    max_recovery_seconds: float
    failed_job_count: int


@contextlib.contextmanager
def run_nginx(rate: int = 1, burst: int = 1) -> Iterator[str]:
    """Runs nginx and yields its base URL.

    /flaky returns 503 while the file `down` exists. /limited returns 429 to requests that exceed
    `rate` per second by more than `burst`.
    """
    port = find_free_port()
    run_shell("mkdir -p www; echo ok | tee www/flaky www/limited; rm -f access.log")
    Path("nginx.conf").write_text(f"""
        daemon off; master_process off; pid nginx.pid; error_log stderr notice;
        events {{ worker_connections 2048; }}
        http {{
          error_log /dev/null;
          client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;
          log_format brief '$msec $status';
          access_log access.log brief;
          limit_req_zone $server_port zone=all:1m rate={rate}r/s;
          limit_req_status 429;
          server {{
            listen 127.0.0.1:{port};
            root www;
            location /flaky {{ if (-f {os.getcwd()}/down) {{ return 503; }} }}
            location /limited {{ limit_req zone=all {f"burst={burst} nodelay" if burst else ""}; }}
          }}
        }}""")
    with run_server("nginx -e stderr -p . -c nginx.conf", "nginx/"):
        yield f"http://127.0.0.1:{port}"


def read_request_times(status: str) -> list[float]:
    """Returns the Unix times of the requests in access.log that have the HTTP status `status`."""
    entries = (line.split() for line in Path("access.log").read_text().splitlines())
    return [float(timestamp) for timestamp, entry_status in entries if entry_status == status]


def reset_scope(store: str) -> str:
    """Resets the benchmark's scope in `store` and returns the options that select it."""
    run_shell(f"./retry --scope s --store {store} --scope-reset")
    return f"--scope s --store {store}"


def get_store_label(store: str) -> str:
    return {"": "none", STORE_DIRECTORY: "directory"}.get(store, "Redis")


def run_workers_until(end_time: float, command: str) -> None:
    """Runs `command` repeatedly in each of 20 parallel workers until the Unix time `end_time`."""
    loop = f"while (( ${{EPOCHREALTIME/[.,]}} < {int(end_time * 1e6)} )); do {command} >/dev/null; done"
    run_shell(f"for worker in {{1..20}}; do {loop} & done; wait")


def run_outage(job_count: int, outage_seconds: int, options: str) -> OutageResult:
    """Starts `job_count` runs with `options` against a service that is down for `outage_seconds`."""
    with run_nginx() as url:
        Path("down").touch()
        recovery_time = time.time() + outage_seconds
        argv = shlex.split(f"./retry -q {options} curl -fs {url}/flaky")
        processes = [subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) for _ in range(job_count)]
        time.sleep(max(0, recovery_time - time.time()))
        Path("down").unlink()
        recovery_time = time.time()
        failed_job_count = sum(process.communicate()[0] != b"ok\n" for process in processes)
    recovery_seconds = [timestamp - recovery_time for timestamp in read_request_times("200")]
    return OutageResult(len(read_request_times("503")), statistics.mean(recovery_seconds), max(recovery_seconds), failed_job_count)


def simulate_outage(job_count: int, outage_seconds: int, options: str) -> int:
    """Returns the number of failed requests that the simulator predicts for run_outage()."""
    # Two cores start about 200 curl processes per second, so first attempts arrive 5 ms apart.
    output = run_shell(f"./simulate outage clients={job_count} length={outage_seconds} arrival={job_count * 5}ms trials=20 '{options}'")
    return int(output.splitlines()[-1].split("|")[3])


def measure_outage() -> None:
    rows = []
    with run_redis() as redis_address:
        for job_count, outage_seconds, schedule, stores in [
            (100, 12, DEFAULT_SCHEDULE, [STORE_DIRECTORY, redis_address]),
            (10, 12, DEFAULT_SCHEDULE, [STORE_DIRECTORY]),
            (400, 12, DEFAULT_SCHEDULE, [STORE_DIRECTORY]),
            (100, 12, "-p exponential -n 40", [STORE_DIRECTORY]),
        ]:
            for store in ["", *stores]:
                options = f"{schedule} --coordinate {reset_scope(store)}" if store else schedule
                result = run_outage(job_count, outage_seconds, options)
                rows.append([job_count, f"{outage_seconds}s", f"`{schedule}`", get_store_label(store), result.failed_request_count,
                             simulate_outage(job_count, outage_seconds, options), f"{result.mean_recovery_seconds:.2f}",
                             f"{result.max_recovery_seconds:.2f}", result.failed_job_count])
    print_table("Outage", ["jobs", "outage", "schedule", "store", "failed requests", "simulated", "mean recovery time (s)",
                           "max recovery time (s)", "failed jobs"], rows)


def measure_throttling() -> None:
    duration_seconds, rate, burst = 20, 50, 10
    rows = []
    with run_redis() as redis_address:
        for store in ["", STORE_DIRECTORY, redis_address]:
            scope_options = f"--adaptive {reset_scope(store)}" if store else ""
            with run_nginx(rate, burst) as url:
                command = f"./retry -q -n 10 -d 100ms --max-delay 2s -j full --throttle-on 22 {scope_options} curl -fs {url}/limited"
                end_time = time.time() + duration_seconds
                run_workers_until(end_time, command)
            served_count = sum(timestamp < end_time for timestamp in read_request_times("200"))
            rejected_count = sum(timestamp < end_time for timestamp in read_request_times("429"))
            rows.append([f"{rate}/s, burst {burst}", get_store_label(store), rejected_count,
                         f"{100 * served_count / (rate * duration_seconds):.0f}%"])
    print_table(f"20 workers against a rate limit for {duration_seconds}s",
                ["limit", "store for `--adaptive`", "rejected requests", "utilization"], rows)
