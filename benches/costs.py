"""Measures the time and the peak memory of a command."""

import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from workloads import WORK

REPEATS = 5
CACHE = WORK / "cache"
# 0.43 traps without room for a real workload's trace.
ENVIRONMENT = {**os.environ, "WITNESS_CACHE": str(CACHE), "WITNESS_TRACE_PAGES": "30000"}


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor: float
    # The part of that outside the kernel.
    user: float
    megabytes: float
    status: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:.0f} MB"

    def in_full(self) -> str:
        ending = f", exit {self.status}" if self.status else ""
        return f"{self.seconds:.2f} s ({self.processor:.2f} s), {self.megabytes:.0f} MB{ending}"


def finish(process: subprocess.Popen[bytes], start: float) -> Cost:
    """Linux counts this script's own peak memory as the least that a child can use, so keep that small."""
    _, waited, usage = os.wait4(process.pid, 0)
    status = os.waitstatus_to_exitcode(waited)
    seconds, user = time.perf_counter() - start, usage.ru_utime
    return Cost(seconds, user + usage.ru_stime, user, usage.ru_maxrss / 1000, status)


def cost(*command: str | Path, cwd: Path = WORK, check: bool = True) -> Cost:
    start, null = time.perf_counter(), subprocess.DEVNULL
    found = finish(subprocess.Popen(command, cwd=cwd, env=ENVIRONMENT, stdin=null, stdout=null, stderr=null), start)
    if found.status and check:
        raise SystemExit(f"failed in {cwd}: {' '.join(map(str, command))}")
    return found


def best(*command: str | Path, cwd: Path = WORK) -> Cost:
    return min((cost(*command, cwd=cwd) for _ in range(REPEATS)), key=lambda found: found.seconds)
