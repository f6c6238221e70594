"""Timing of whole processes and of calls, and the table of ratios that each benchmark prints."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

MIRDIST = [sys.executable, "-m", "mirdist"]

# A child's peak memory starts at its parent's, so a small process starts the command.
_STOPWATCH = r"""
import os, resource, subprocess, sys, time
os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(sys.argv[1])])
start = time.perf_counter()
status = subprocess.call(sys.argv[2:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print(f"\n{status}", time.perf_counter() - start, peak, file=sys.stderr)
"""


@dataclass(frozen=True)
class Measured:
    seconds: float
    megabytes: float
    stdout: str


def real_data() -> Path:
    folder = os.environ.get("MIRDIST_TEST_DATA")
    if not folder:
        sys.exit("Set MIRDIST_TEST_DATA to the folder of public datasets (see docs/benchmarks.md).")
    return Path(folder).resolve()


def process(command: Sequence[object], cores: int | None = None, status: int = 0) -> Measured:
    """Wall time and peak memory of a command, run in a new folder with an empty data cache."""
    with tempfile.TemporaryDirectory() as folder:
        done = subprocess.run(
            [
                sys.executable,
                "-S",
                "-c",
                _STOPWATCH,
                str(cores or os.cpu_count()),
                *map(str, command),
            ],
            cwd=folder,
            env=os.environ | {"MIRDIST_CACHE": f"{folder}/cache"},
            capture_output=True,
            text=True,
        )
    exited, seconds, kilobytes = done.stderr.splitlines()[-1].split()
    if int(exited) != status:
        raise RuntimeError(f"{command} exited {exited}:\n{done.stderr}")
    return Measured(float(seconds), int(kilobytes) / 1024, done.stdout)


def best_process(command: Sequence[object], cores: int | None = None, repeats: int = 3) -> Measured:
    """The quickest of a few runs; the first also compiles any kernel that is not cached."""
    return min((process(command, cores) for _ in range(repeats)), key=lambda run: run.seconds)


def best_call(function: Callable[[], object], repeats: int = 3) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return min(times)


def show(
    what: str,
    value: float,
    unit: str,
    at_least: float | None = None,
    at_most: float | None = None,
) -> None:
    """Print one figure as a Markdown row, with its target if it has one."""
    target = ""
    if at_least is not None:
        target = f">= {at_least:g}{'' if value >= at_least else ' (missed)'}"
    if at_most is not None:
        target = f"<= {at_most:g}{'' if value <= at_most else ' (missed)'}"
    figure = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"| {what} | {figure} {unit} | {target} |", flush=True)
