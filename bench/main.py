"""Runs the named benchmarks, or all of them, in a temporary directory.

usage: [BENCH_BASELINE=PROGRAM] main.py BUILD_DIR PROGRAM [NAME...]

BENCH_BASELINE names a second retry executable, which the start-up and stream benchmarks measure in
the same rounds as PROGRAM and report as "baseline".
"""

import os
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import fleet
import limits
import overhead
import streams

STREAM_BENCHMARKS: dict[str, Callable[[], None]] = {
    "stdout": streams.measure_stdout,
    "stdin": streams.measure_stdin,
    "download": streams.measure_download,
    "concurrent-runs": streams.measure_concurrent_runs,
    "patterns": streams.measure_patterns,
    "memory": streams.measure_memory,
}
BENCHMARKS: dict[str, Callable[[], None]] = {
    "startup": overhead.measure_startup,
    "features": overhead.measure_features,
    "profiles": overhead.measure_profiles,
    "attempts": overhead.measure_attempts,
    **STREAM_BENCHMARKS,
    "timer-latency": overhead.measure_timer_latency,
    "tree": overhead.measure_tree_termination,
    "endurance": overhead.measure_endurance,
    "outage": fleet.measure_outage,
    "throttling": fleet.measure_throttling,
    "budget": limits.measure_budget,
    "rate": limits.measure_rate,
    "concurrency": limits.measure_concurrency,
}
# Maps a file name in the temporary directory to a path relative to BUILD_DIR.
SUPPORT_PROGRAMS = {"system": "retry", "debian": "peer/usr/bin/retry", "floor": "bench/floor",
                    "simulate": "bench/simulate", "delay_proxy": "tests/delay_proxy"}


def main(build_directory: Path, program: Path, benchmark_names: list[str]) -> None:
    if unknown_names := set(benchmark_names) - set(BENCHMARKS):
        raise SystemExit(f"unknown benchmark '{min(unknown_names)}'; expected one of {', '.join(BENCHMARKS)}")
    programs = {"retry": program} | {name: build_directory / path for name, path in SUPPORT_PROGRAMS.items()}
    if baseline := os.environ.get("BENCH_BASELINE"):
        programs["baseline"] = Path(baseline).resolve()
        if not programs["baseline"].is_file():
            raise SystemExit(f"BENCH_BASELINE: {programs['baseline']} is not a regular file")
    with tempfile.TemporaryDirectory(dir="/var/tmp") as directory:
        os.chdir(directory)
        os.environ.update(HOME=directory, TMPDIR=directory, LC_ALL="C", PATH="/usr/sbin:/usr/bin:/sbin:/bin")
        # Copy the executables so that all of them enter the page cache in the same way.
        for name, path in programs.items():
            Path(name).write_bytes(path.read_bytes())
            Path(name).chmod(0o755)
        for name in benchmark_names or BENCHMARKS:
            if name in STREAM_BENCHMARKS:
                streams.create_input_files()
            BENCHMARKS[name]()


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), sys.argv[3:])
