"""Throughput and memory use of output buffering, input replay and pattern matching."""

import random
import re
import shlex
import socket
import subprocess
from pathlib import Path

from harness import (Trial, add_baseline, compare_scripts, compare_trials, find_free_port, make_script_trial, print_table,
                     run_server, run_shell)

WRAPPERS = {"retry": "./retry", "Debian's retry": "./debian -t 1", "bare": ""}
INPUT_FILES = {"256 MiB": "large", "1 MiB": "small"}
PATTERN_SETS = {
    "rare literals": ["connection (reset|refused) by peer", "FATAL", "HTTP/1\\.[01] 5[0-9][0-9]", "out of memory",
                      "deadline exceeded after [0-9]+s"],
    "common literals": ["worker-[0-9]+ died", "status=5[0-9][0-9]", "^[^ ]+ ERROR", "took=[0-9]{6}ms", "request [a-z]+ failed"],
    "no literals": ["[0-9]{12}", "^[a-z]", "[A-Z]{7}", "=[^ ]{40}", "[!?]$"],
}


def create_input_files() -> None:
    """Creates `large`, `small`, `log` and `colored-log` in the current directory, unless they exist."""
    if Path("large").exists():
        return
    generator = random.Random(1)
    verbs = "accepted served cached proxied queued retried flushed".split()
    log_text = "".join(
        f"2027-01-02T{second // 3600 % 24:02}:{second // 60 % 60:02}:{second % 60:02}Z {generator.choice(['INFO', 'DEBUG', 'WARN'])} "
        f"worker-{generator.randrange(64)} request {generator.choice(verbs)} path=/v1/items/{generator.randrange(10**6)} "
        f"status={generator.choice([200, 204, 304])} took={generator.randrange(900)}ms\n"
        for second in range(200_000))
    Path("lines").write_text(log_text)
    Path("colored-lines").write_text(re.sub(r"INFO|DEBUG|WARN|status=", "\033[01;32m\033[K\\g<0>\033[m\033[K", log_text))
    run_shell("for i in {1..16}; do cat colored-lines; done | head -c 256M >colored-log")
    run_shell("head -c 256M /dev/urandom >large; head -c 1M large >small;"
              "for i in {1..16}; do cat lines; done | head -c 256M >log; sync")


def compare_wrappers(title: str, script_template: str, source_command: str, check_script: str = "", **peer_scripts: str) -> None:
    """Compares `peer_scripts` and `script_template` with each of WRAPPERS substituted for its {}.

    Each script, or `check_script` if it is not empty, must print the checksum of `source_command`'s output.
    """
    scripts = {name: script_template.format(wrapper) for name, wrapper in WRAPPERS.items()} | peer_scripts
    compare_scripts(title, scripts, run_shell(f"{source_command} | cksum"), 11, check_script)


def measure_stdout() -> None:
    check_script = "cksum <out; rm out"
    for size, input_file in INPUT_FILES.items():
        source_command = f"cat {input_file}"
        compare_wrappers(f"{size} of buffered stdout to a pipe", f"{{}} {source_command} | cksum", source_command,
                         sponge=f"{source_command} | sponge | cksum")
        compare_wrappers(f"{size} of buffered stdout to a file", f"{{}} {source_command} >out", source_command, check_script)
        expected_checksum = run_shell(f"cksum <{input_file}")
        compare_scripts(f"{size} to a file that is replaced atomically", {
            "retry -o (synced)": f"./retry -o out {source_command}",
            "sponge, then sync": f"{source_command} | sponge out; sync out",
            "bare, then sync": f"{source_command} >out; sync out",
        }, expected_checksum, 7, check_script)
        compare_scripts(f"{size} of output from a failing command", {
            name: f"{wrapper} sh -c '{source_command}; false' 2>&1 | cksum"
            for name, wrapper in {"retry --silent-success": "./retry -q -n 1 --silent-success", "chronic": "chronic"}.items()
        }, expected_checksum, 7)
    for size, block_size in {"one byte": 1, "80 bytes": 80}.items():
        source_command = f"dd if=log bs={block_size} count=500000 status=none"
        compare_wrappers(f"500,000 writes of {size} to a pipe", f"{{}} {source_command} | cksum", source_command)


def measure_stdin() -> None:
    def make_socket_trial(wrapper: str, input_file: str) -> Trial:
        expected_checksum = run_shell(f"cksum <{input_file}")

        def run_trial() -> float | None:
            write_socket, read_socket = socket.socketpair()
            with read_socket, subprocess.Popen(["cat", input_file], stdout=write_socket.fileno()):
                write_socket.close()
                elapsed = make_script_trial(f"{wrapper} cksum", expected_checksum, stdin=read_socket.fileno())()
                read_socket.close()
                return elapsed

        return run_trial

    for size, input_file in INPUT_FILES.items():
        compare_wrappers(f"{size} of stdin from a pipe", f"cat {input_file} | {{}} cksum", f"cat {input_file}")
        compare_wrappers(f"{size} of stdin from a file", f"{{}} cksum <{input_file}", f"cat {input_file}")
        compare_trials(f"{size} of stdin from a socket",
                       {name: make_socket_trial(wrapper, input_file) for name, wrapper in add_baseline(WRAPPERS).items()}, 11)
    source_command = "dd if=log bs=80 count=500000 status=none"
    compare_wrappers("500,000 lines of stdin, one line per write", f"{source_command} | {{}} cksum", source_command)
    compare_wrappers("1 MiB of stdin, one byte per read", "cat small | {} dd ibs=1 obs=1M status=none | cksum", "cat small")


def measure_download() -> None:
    port = find_free_port()
    Path("download.conf").write_text(f"""daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {{}}
        http {{ access_log off; sendfile on; client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t;
                uwsgi_temp_path t; scgi_temp_path t; server {{ listen 127.0.0.1:{port}; root .; }} }}""")
    download_script = f"curl -s http://127.0.0.1:{port}/large | cksum"
    with run_server("nginx -e stderr -p . -c download.conf", "nginx/"):
        compare_scripts("Downloading 256 MiB to a pipe", {
            name: f"{wrapper} {download_script}"
            for name, wrapper in {"retry -a": "./retry -a", "retry": "./retry", "bare": ""}.items()
        }, run_shell("cksum <large"), 21)


def measure_concurrent_runs() -> None:
    """Measures 50 runs that compete for the per-user limit on pipe buffers (fs.pipe-user-pages-soft).

    The runs are in a user namespace, because root is otherwise exempt from the limit. Debian's retry
    is omitted because it deadlocks once the limit is reached.
    """
    script_template = "for i in {{1..50}}; do head -c 32M large | {} cat | cksum & done | sort -u"
    compare_scripts("50 concurrent runs, each with 32 MiB of stdin and stdout", {
        name: "unshare -r bash -c " + shlex.quote(script_template.format(wrapper))
        for name, wrapper in {"retry": "./retry", "bare": ""}.items()
    }, run_shell("head -c 32M large | cksum"), 5)


def format_matching_wrapper(patterns: list[str]) -> str:
    """Returns a retry command prefix that fails if the output matches any of `patterns`."""
    return "./retry -n 1 " + " ".join(f"--fail-on-output {shlex.quote(pattern)}" for pattern in patterns)


def measure_patterns() -> None:
    def compare_with_grep(title: str, source_command: str, patterns: list[str], round_count: int = 7) -> None:
        scripts = add_baseline({"retry": f"{format_matching_wrapper(patterns)} {source_command} | cksum && echo ${{PIPESTATUS[0]}}"})
        expected_output = run_shell(f"{source_command} | cksum") + "0\n"
        trials = {name: make_script_trial(script, expected_output) for name, script in scripts.items()}
        grep_command = "LC_ALL=C grep -E -c " + " ".join(f"-e {shlex.quote(pattern)}" for pattern in patterns)
        trials["grep -E -c"] = make_script_trial(f"{source_command} | {grep_command}", "0\n")
        compare_trials(title, trials, round_count)

    rare_patterns = PATTERN_SETS["rare literals"]
    for set_name, patterns in PATTERN_SETS.items():
        compare_with_grep(f"Matching 256 MiB of log against five patterns with {set_name}", "cat log", patterns)
    compare_with_grep("Matching 256 MiB of colored log against five patterns with rare literals", "cat colored-log", rare_patterns)
    compare_with_grep("Matching 256 MiB of log against one literal", "cat log", ["PONG"])
    compare_with_grep("Matching 1 MiB of log against five patterns", "head -c 1M log", rare_patterns, 31)
    compare_with_grep("Matching 256 MiB of log against a pattern with nested quantifiers", "cat log", ["^([a-zA-Z0-9:=/ -]+ ?)+!$"])
    # grep is omitted because its time on a 1 GiB line would dominate the benchmark.
    source_command = "head -c 1G /dev/zero"
    scripts = {"retry": f"{format_matching_wrapper(rare_patterns)} {source_command} | cksum", "bare": f"{source_command} | cksum"}
    compare_scripts("Matching one line of 1 GiB", scripts, run_shell(scripts["bare"]), 3)


def measure_memory() -> None:
    wrapper = format_matching_wrapper(PATTERN_SETS["common literals"])
    # Each value is a script in which /usr/bin/time replaces {}, and its expected output size in MiB.
    cases = {
        "retry, 256 MiB of buffered stdout": ("{} ./retry head -c 256M /dev/zero", 256),
        "retry, 2.5 GiB of buffered stdout": ("{} ./retry head -c 2560M /dev/zero", 2560),
        "retry, 256 MiB of stdin": ("cat large | {} ./retry --stdout live cat", 256),
        "retry, 2.5 GiB of stdin": ("head -c 2560M /dev/zero | {} ./retry --stdout live cat", 2560),
        "retry, matching 256 MiB": (f"{{}} {wrapper} cat log", 256),
        "retry, matching a line of 1 GiB": (f"{{}} {wrapper} head -c 1G /dev/zero", 1024),
        "Debian's retry, 256 MiB of buffered stdout": ("{} ./debian head -c 256M /dev/zero </dev/null", 256),
    }
    rows = []
    for case_name, (script_template, expected_mebibytes) in cases.items():
        for name, script in add_baseline({case_name: script_template}).items():
            byte_count = int(run_shell(script.replace("{}", "/usr/bin/time -o peak -f %M", 1) + " | wc -c"))
            rows.append([name, f"{int(Path('peak').read_text()) / 1024:.1f}", "yes" if byte_count == expected_mebibytes << 20 else "NO"])
    print_table("Peak memory", ["case", "MiB", "output complete"], rows)
