"""CPU time, wall time and peak memory of a whole process."""

import os
import platform
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROADEAR = Path(sys.executable).with_name("roadear")

# A child's peak memory starts at its parent's, so a bare interpreter starts it and reports.
_WATCHER = """
import os, sys, time
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_utime + usage.ru_stime, time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    cpu_s: float
    wall_s: float
    peak_mb: float


def measure(command: list[str | Path], runs: int = 3, cores: int = 1) -> Cost:
    """The medians over `runs`, with the process held to `cores` cores. Linux only."""
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    samples = []
    for _ in range(runs):
        result = subprocess.run(
            [sys.executable, "-S", "-c", _WATCHER, *command],
            capture_output=True,
            text=True,
            preexec_fn=lambda: os.sched_setaffinity(0, allowed),
        )
        if result.returncode:
            raise SystemExit(f"{command} failed:\n{result.stderr}")
        samples.append(map(float, result.stdout.split()))
    return Cost(*map(statistics.median, zip(*samples, strict=True)))


def machine() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    name = next(
        (line.partition(":")[2].strip() for line in lines if "model name" in line), platform.machine()
    )
    return f"{name}, {os.cpu_count()} cores, Python {platform.python_version()}"
