"""The overhead of retry: start-up, attempts, timers and process tree termination."""

import json
import os
import signal
import statistics
import subprocess
import time
from pathlib import Path

from harness import (Trial, add_baseline, compare_scripts, compare_trials, find_free_port, make_spawn_trial, print_table,
                     run_redis, run_shell)


def measure_startup() -> None:
    commands = add_baseline({
        "retry": "./retry /bin/true",
        "retry --policy exponential": "./retry --policy exponential /bin/true",
        "retry, four options": "./retry -n 3 -d 2 -j 1 -m job /bin/true",
        "retry, system compiler": "./system /bin/true",
        "Debian's retry": "./debian /bin/true",
        "floor": "./floor /bin/true",
        "timeout": "/usr/bin/timeout 9 /bin/true",
        "bash until": "/bin/bash -c 'until /bin/true; do :; done'",
        "bare": "/bin/true",
    })
    compare_trials("Overhead of a successful first attempt",
                   {name: make_spawn_trial(command) for name, command in commands.items()}, 3000, subtract="bare")
    wrappers = add_baseline({"retry": "./retry", "Debian's retry": "./debian", "floor": "./floor", "bare": ""})
    compare_trials("Overhead of a successful first attempt that writes a line to a pipe", {
        name: make_spawn_trial(f"{wrapper} /bin/echo hello", expected_output=b"hello\n") for name, wrapper in wrappers.items()
    }, 3000, subtract="bare")


def measure_features() -> None:
    run_shell("openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out cert -subj /CN=localhost;"
              "cat cert /etc/ssl/certs/ca-certificates.crt >bundle")
    tls_port = find_free_port()
    with run_redis(f"--tls-port {tls_port} --tls-cert-file cert --tls-key-file key --tls-auth-clients no") as address:
        options_by_name = {
            "retry": "",
            "retry --budget": "--budget 500",
            "retry, directory store": "--budget 500 --scope s --store state",
            "retry, directory store, --rate": "--rate 1000000/s --scope r --store state",
            "retry, directory store, --concurrency": "--concurrency 9 --scope c --store state",
            "retry, Redis store": f"--budget 500 --scope s --store {address}",
            "retry, Redis store, --concurrency": f"--concurrency 9 --scope c --store {address}",
            "retry, Redis store, TLS": f"--budget 500 --scope s --store rediss://localhost:{tls_port}?ssl_ca_certs=bundle",
            "retry --events": "--events events",
            "retry --report": "--report report",
            "retry --check": "--check true",
            "retry -c": "-c",
            "retry --stop-on-output": "--stop-on-output denied",
            "retry --profile ci": "--profile ci",
            "retry --silent-success": "--silent-success",
        }
        commands = add_baseline({name: f"./retry {options} /bin/true" for name, options in options_by_name.items()})
        commands |= {"chronic": "/usr/bin/chronic /bin/true", "bare": "/bin/true"}
        compare_trials("Overhead of a successful first attempt, by feature",
                       {name: make_spawn_trial(command) for name, command in commands.items()}, 300, subtract="bare")


def measure_profiles() -> None:
    """Measures -a on copies of /bin/true that are named after the tools. The directory `large` has 100,000 files."""
    # Pass two arguments, because /bin/true loads the locale if it has exactly one.
    arguments = "-q http://example.invalid/file"
    tools = "apt aws curl docker gh git kubectl npm pip psql rsync ssh wget".split()
    run_shell("mkdir -p tools; " + "; ".join(f"cp /bin/true tools/{tool}" for tool in tools))
    trials = {f"retry -a {tool}": make_spawn_trial(f"./retry -a tools/{tool} {arguments}") for tool in tools}
    run_shell("mkdir -p large; cd large; seq 100000 | xargs touch")
    for call in ["wget -O file", "wget -P large", "curl -OJ", "curl -OJ --output-dir large"]:
        trials[f"retry -a {call}"] = make_spawn_trial(f"./retry -a tools/{call} {arguments}")
    trials["without -a"] = make_spawn_trial(f"./retry tools/git {arguments}")
    compare_trials("Additional overhead of -a", trials, 1000, subtract="without -a")


def measure_attempts() -> None:
    compare_scripts("500 failing attempts with no delay", {
        "retry": "./retry -t 500 -d 0 /bin/false 2>&1 | wc -l",
        "Debian's retry": "./debian -t 500 -d 0 /bin/false 2>&1 | wc -l",
        "bash loop": "for ((n = 0; n < 500; n++)); do /bin/false && break; done; echo $n",
    }, "500\n", 30)


def measure_timer_latency() -> None:
    def measure_delay_overrun(delay_seconds: float, sample_count: int) -> float:
        """Returns the median interval between attempt starts minus `delay_seconds`, in milliseconds."""
        script = f"./retry -q -n {sample_count + 1} -d {delay_seconds} --until fail --stdout live date +%s%N"
        timestamps_ms = [int(line) / 1e6 for line in run_shell(script).split()]
        return statistics.median(later - earlier for earlier, later in zip(timestamps_ms, timestamps_ms[1:])) - delay_seconds * 1000

    def measure_timeout_overrun(timeout_seconds: float, sample_count: int) -> float:
        """Returns the median attempt duration minus `timeout_seconds`, in milliseconds."""
        script = f"./retry -q -n {sample_count} -d 0 --timeout {timeout_seconds} --report /dev/stdout sleep 600; :"
        report = json.loads(run_shell(script))
        return float(statistics.median(attempt["duration_ms"] for attempt in report["attempts"])) - timeout_seconds * 1000

    rows = [[f"{seconds}s", f"{measure_delay_overrun(seconds, sample_count) - measure_delay_overrun(0, 200):.2f}",
             f"{measure_timeout_overrun(seconds, sample_count):.2f}"]
            for seconds, sample_count in [(0.02, 100), (3, 5)]]
    print_table("Timer latency (median ms)", ["duration", "delay, to the next attempt's start", "timeout, to the command's exit"], rows)


def measure_tree_termination() -> None:
    def make_termination_trial(wrapper_argv: list[str]) -> Trial:
        def run_trial() -> float:
            script = "for i in $(seq 1000); do sleep 600 & done; sleep 0.2; echo ready >&2; wait"
            with subprocess.Popen([*wrapper_argv, "sh", "-c", script], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
                assert process.stderr
                process.stderr.readline()
                start_time = time.perf_counter()
                process.send_signal(signal.SIGTERM)
                process.stderr.read()  # Reaches EOF when the last descendant has exited.
                return time.perf_counter() - start_time

        return run_trial

    unrelated_processes = [subprocess.Popen(["sleep", "600"]) for _ in range(4000)]
    try:
        compare_trials("Terminating a tree of 1,000 processes among 5,000", {
            "retry": make_termination_trial(["./retry"]),
            "timeout (signals its process group)": make_termination_trial(["timeout", "600"]),
        }, 9)
    finally:
        for process in unrelated_processes:
            process.kill()
            process.wait()


def measure_endurance() -> None:
    """Samples resident memory and open file descriptors during a million attempts."""
    # ./floor fails immediately if it has no argument.
    command = "./retry -n 1000001 -d 0 --report report --stop-on-output never ./floor"
    rows = []
    with subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        for attempt_count, _ in enumerate(process.stderr or [], 1):
            if attempt_count in (2_000, 100_000, 998_000):
                process_status = Path(f"/proc/{process.pid}/status").read_text()
                fd_counts = [len(os.listdir(f"/proc/{process.pid}/fd")) for _ in range(200)]
                rows.append([attempt_count, process_status.split("VmRSS:")[1].split()[0], max(fd_counts)])
    print_table("A million attempts", ["attempts", "resident KiB", "max open file descriptors"], rows)
