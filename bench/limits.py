"""Shared budgets, rates and concurrency limits, in a directory store and in Redis with added latency."""

import contextlib
import os
import random
import select
import shlex
import signal
import statistics
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

from fleet import STORE_DIRECTORY, read_request_times, reset_scope, run_nginx, run_workers_until
from harness import find_free_port, print_table, run_redis, run_server, run_shell

# A substring of the warning that retry prints when the store fails.
LOCAL_STATE_WARNING = "using local state"


@contextlib.contextmanager
def run_stores(*round_trip_times_ms: int) -> Iterator[dict[str, str]]:
    """Yields store addresses by label: a directory, and a proxy to one Redis server for each round-trip time."""
    with contextlib.ExitStack() as servers:
        redis_port = servers.enter_context(run_redis()).rpartition(":")[2]
        addresses = {"directory": STORE_DIRECTORY}
        for round_trip_ms in round_trip_times_ms:
            proxy_port = find_free_port()
            servers.enter_context(run_server(f"./delay_proxy {proxy_port} {redis_port} {round_trip_ms}", "ready"))
            addresses[f"Redis, {round_trip_ms} ms"] = f"redis://127.0.0.1:{proxy_port}"
        yield addresses


def measure_budget() -> None:
    """Counts the retries of runs that fail simultaneously, because their first attempts block on one lock."""
    rows = []
    with run_stores(2, 20) as addresses:
        for run_count in (200, 1000):
            for label, store in addresses.items():
                command = f"./retry -q {reset_scope(store)} --budget 500 -n 10 -d 1ms --stdout live sh -c 'echo; flock -s lock false'"
                with open("lock", "w", encoding="ascii") as lock_file:
                    subprocess.run(["flock", str(lock_file.fileno())], pass_fds=[lock_file.fileno()], check=True)
                    launcher = subprocess.Popen(["bash", "-c", f"for run in {{1..{run_count}}}; do {command} 2>&1 & done; wait"],
                                                stdout=subprocess.PIPE, text=True)
                    lines = [line for _, line in zip(range(run_count), launcher.stdout or [])]
                    time.sleep(0.5)
                start_time = time.perf_counter()
                lines += list(launcher.stdout or [])
                launcher.wait()
                elapsed = time.perf_counter() - start_time
                stored_size = run_shell(f"redis-cli -u {store} memory usage retry:scope:s samples 0" if "://" in store
                                        else f"cat {store}/*.json | wc -c")
                rows.append([run_count, label, lines.count("\n") - run_count, sum(LOCAL_STATE_WARNING in line for line in lines),
                             f"{elapsed:.2f}", stored_size.strip()])
    print_table("Simultaneous failures with `--budget 500`", ["runs", "store", "retries", "store failures", "seconds", "bytes stored"], rows)


def measure_rate() -> None:
    duration_seconds = 10
    rows = []
    with run_stores(2, 20) as addresses:
        for rate, burst in [(20, 1), (50, 2), (100, 4), (20, 0)]:
            for label, store in addresses.items() if burst else [("directory", STORE_DIRECTORY)]:
                with run_nginx(rate, burst) as url:
                    end_time = time.time() + duration_seconds
                    run_workers_until(end_time, f"./retry -q -n 1 --rate {rate}/s {reset_scope(store)} curl -fs {url}/limited")
                served_count = sum(timestamp < end_time for timestamp in read_request_times("200"))
                rows.append([f"{rate}/s, burst {burst}", label, len(read_request_times("429")),
                             f"{100 * served_count / (rate * duration_seconds):.1f}%"])
    print_table(f"20 workers with `--rate` for {duration_seconds}s", ["limit", "store", "rejected requests", "utilization"], rows)


def run_queue(options: str, run_count: int, concurrency: int) -> list[object]:
    """Starts `run_count` runs with --concurrency `concurrency` and returns their cells of the result table.

    Each attempt is one process that holds a shared flock until it exits, so /proc/locks counts the
    concurrent attempts. Every 40th attempt outlasts a lease. Of the other runs, 10% receive SIGKILL,
    which also ends their attempt.
    """
    generator = random.Random(1)
    read_fd, write_fd = os.pipe()
    start_time = time.perf_counter()
    processes = []
    for run_index in range(run_count):
        attempt_seconds = 12 if run_index % 40 == 5 else 0.1
        command = f"./retry -q -n 1 --concurrency {concurrency} {options} --stdout live ./hold-lock {run_index} {attempt_seconds}"
        processes.append(subprocess.Popen(shlex.split(command), stdin=subprocess.DEVNULL, stdout=write_fd, stderr=write_fd))
        time.sleep(0.005)
    os.close(write_fd)
    start_order, max_concurrency, killed_count, store_warning_count = [], 0, 0, 0
    with open(read_fd, encoding="ascii") as lines:
        for line in lines:
            if "scope" in line:
                store_warning_count += 1
                continue
            run_index, lock_count = map(int, line.split())
            start_order.append(run_index)
            max_concurrency = max(max_concurrency, lock_count)
            if run_index % 40 != 5 and generator.random() < 0.1:
                processes[run_index].send_signal(signal.SIGKILL)
                killed_count += 1
    for process in processes:
        process.wait()
    max_displacement = max(start_index - run_index for start_index, run_index in enumerate(start_order))
    return [max_concurrency, len(start_order), killed_count, max_displacement, store_warning_count,
            f"{time.perf_counter() - start_time:.1f}"]


def measure_slot_handoff(options: str, *, kill_holder: bool) -> float:
    """Returns the seconds from the end of the run that holds a slot to the next run's first output.

    The holder receives SIGKILL if `kill_holder` is true, and otherwise exits normally.
    """
    argv = shlex.split(f"./retry -q -n 1 --concurrency 1 {options} --stdout live sh -c 'echo; read line'")
    with subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        select.select([holder.stdout], [], [])
        with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as waiter:
            time.sleep(0.3 + random.random() / 10)
            start_time = time.perf_counter()
            if kill_holder:
                holder.kill()
            else:
                holder.communicate()
            select.select([waiter.stdout], [], [])
            return time.perf_counter() - start_time


def measure_concurrency() -> None:
    Path("hold-lock").write_text("""#!/bin/bash
        exec 9>>attempt.lock; flock -s 9
        # Remove duplicates: /proc/locks can list a lock twice if it changes between two reads.
        echo "$1 $(grep -o "FLOCK.*:$(stat -c %i attempt.lock) " /proc/locks | sort -u | wc -l)"
        exec sleep "$2"\n""")
    Path("hold-lock").chmod(0o755)
    rows = []
    with run_stores(2, 20) as addresses:
        for label, store in addresses.items():
            handoff_times = [
                statistics.median(measure_slot_handoff(reset_scope(store), kill_holder=kill_holder) for _ in range(sample_count))
                for kill_holder, sample_count in [(False, 9), (True, 1 if "://" in store else 9)]
            ]
            rows.append([label, *run_queue(reset_scope(store), 210, 10), *(f"{1000 * seconds:.0f}" for seconds in handoff_times)])
    print_table("210 runs with `--concurrency 10`",
                ["store", "max concurrency", "started", "killed", "max queue displacement", "store warnings", "seconds",
                 "slot handoff (ms)", "after SIGKILL (ms)"], rows)
