"""Interleaved timing of commands, with the result of every execution verified."""

import contextlib
import os
import random
import shlex
import socket
import statistics
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

# Executes a command once. Returns the elapsed seconds, or None if the result was incorrect.
Trial = Callable[[], float | None]


@dataclass(frozen=True)
class Timing:
    """Statistics of one trial. The times cover only correct results, and are NaN if there is none."""

    median_seconds: float
    min_seconds: float
    max_seconds: float
    incorrect_count: int
    round_count: int


def run_shell(script: str) -> str:
    """Runs `script` in bash and returns its stdout. Raises CalledProcessError on a nonzero exit status."""
    return subprocess.run(["bash", "-c", script], check=True, capture_output=True, text=True).stdout


def add_baseline(commands: Mapping[str, str]) -> dict[str, str]:
    """Returns `commands` with a ./baseline variant after each command that runs ./retry.

    Adds nothing if ./baseline does not exist, which is the case unless BENCH_BASELINE is set.
    """
    result = {}
    for name, command in commands.items():
        result[name] = command
        if "./retry" in command and os.path.exists("baseline"):
            result[name.replace("retry", "baseline", 1)] = command.replace("./retry", "./baseline")
    return result


def make_spawn_trial(command: str, expected_status: int = 0, expected_output: bytes | None = None) -> Trial:
    """Returns a trial that spawns `command` without a shell.

    Its stdout is /dev/null if `expected_output` is None, and otherwise a pipe.
    """
    argv = shlex.split(command)
    environment = dict(os.environ)

    def run_trial() -> float | None:
        read_fd, write_fd = os.pipe()
        with open(os.devnull, "r+b") as null_device, open(read_fd, "rb") as pipe:
            null_fd = null_device.fileno()
            source_fds = [null_fd, null_fd if expected_output is None else write_fd, null_fd]
            actions = [(os.POSIX_SPAWN_DUP2, source_fd, target_fd) for target_fd, source_fd in enumerate(source_fds)]
            start_time = time.perf_counter()
            _, wait_status = os.waitpid(os.posix_spawn(argv[0], argv, environment, file_actions=actions), 0)
            elapsed = time.perf_counter() - start_time
            os.close(write_fd)
            is_correct = os.waitstatus_to_exitcode(wait_status) == expected_status and pipe.read() == (expected_output or b"")
        return elapsed if is_correct else None

    return run_trial


def make_script_trial(script: str, expected_output: str, check_script: str = "", stdin: int = subprocess.DEVNULL) -> Trial:
    """Returns a trial that runs `script` in bash and compares its stdout with `expected_output`.

    If `check_script` is not empty, it runs afterwards, untimed, and its stdout is compared instead.
    """

    def run_trial() -> float | None:
        start_time = time.perf_counter()
        result = subprocess.run(["bash", "-c", script], stdin=stdin, capture_output=True, text=True, check=False)
        elapsed = time.perf_counter() - start_time
        return elapsed if (run_shell(check_script) if check_script else result.stdout) == expected_output else None

    return run_trial


def run_interleaved(trials: Mapping[str, Trial], round_count: int) -> dict[str, Timing]:
    """Runs one warm-up round and `round_count` measured rounds. Each runs all `trials` in random order."""
    samples_by_name: dict[str, list[float | None]] = {name: [] for name in trials}
    generator = random.Random(1)
    for _ in range(round_count + 1):
        for name in generator.sample(list(trials), len(trials)):
            samples_by_name[name].append(trials[name]())
    timings = {}
    for name, samples in samples_by_name.items():
        correct_samples = [elapsed for elapsed in samples[1:] if elapsed is not None]
        times = correct_samples or [float("nan")]
        timings[name] = Timing(statistics.median(times), min(times), max(times), round_count - len(correct_samples), round_count)
    return timings


def compare_trials(title: str, trials: Mapping[str, Trial], round_count: int, subtract: str | None = None) -> None:
    """Prints each trial's median and its ratio to the first trial's median.

    If `subtract` names a trial, its median is subtracted from the others and its row is omitted.
    Raises SystemExit if a trial whose name starts with "retry" had an incorrect result.
    """
    timings = run_interleaved(trials, round_count)
    offset = timings.pop(subtract).median_seconds if subtract else 0.0
    first_median = next(iter(timings.values())).median_seconds - offset
    rows = [
        [name, f"{(timing.median_seconds - offset) * 1000:.3f}", f"{(timing.median_seconds - offset) / first_median:.2f}",
         f"{timing.min_seconds * 1000:.1f} to {timing.max_seconds * 1000:.1f}",
         f"{timing.incorrect_count} of {timing.round_count}" if timing.incorrect_count else ""]
        for name, timing in timings.items()
    ]
    print_table(title, ["command", "overhead (ms)" if subtract else "ms", "ratio", "total time range (ms)", "incorrect results"], rows)
    for name, timing in timings.items():
        if name.startswith("retry") and timing.incorrect_count:
            raise SystemExit(f"trial '{name}': incorrect result in {timing.incorrect_count} of {timing.round_count} rounds")


def compare_scripts(title: str, scripts: Mapping[str, str], expected_output: str, round_count: int, check_script: str = "") -> None:
    """Compares bash `scripts`, and their baseline variants, that must all produce `expected_output`."""
    trials = {name: make_script_trial(script, expected_output, check_script) for name, script in add_baseline(scripts).items()}
    compare_trials(title, trials, round_count)


def print_table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n### {title}\n")
    for row in [columns, ["---"] * len(columns), *rows]:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


def find_free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


@contextlib.contextmanager
def run_server(command: str, ready_marker: str) -> Iterator[None]:
    """Starts `command`, yields once its output contains `ready_marker`, and kills it on exit.

    The server runs in a new session, so the scheduler gives it a CPU share separate from its clients'.
    """
    with subprocess.Popen(shlex.split(command), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, start_new_session=True) as process:
        try:
            if not any(ready_marker in line for line in process.stdout or []):
                raise SystemExit(f"server exited without printing '{ready_marker}': {command}")
            yield
        finally:
            process.kill()


@contextlib.contextmanager
def run_redis(options: str = "") -> Iterator[str]:
    """Runs redis-server on loopback with the additional `options`, and yields its address."""
    port = find_free_port()
    with run_server(f"redis-server --bind 127.0.0.1 --port {port} --save '' {options}", "eady to accept"):
        yield f"redis://127.0.0.1:{port}"
