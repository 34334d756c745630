"""What the timing scripts share."""

import os
import platform
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path


def use_one_core() -> None:
    """Pin this process, and the threads that it starts, to one core where the system allows."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def describe_cpu() -> str:
    """Name the processor and its vector width."""
    from llvmlite import binding

    from gamelearn.population._simd import LANES

    return f"{platform.machine()} {binding.get_host_cpu_name()}, {LANES} floats a register"


def best_seconds(jobs: Mapping[str, Callable[[], object]], rounds: int = 5) -> dict[str, float]:
    """Warm each job up, then time them in turn, so that a busy spell hits all alike."""
    best = dict.fromkeys(jobs, float("inf"))
    for job in jobs.values():
        job()
    for _ in range(rounds):
        for name, job in jobs.items():
            start = time.perf_counter()
            job()
            best[name] = min(best[name], time.perf_counter() - start)
    return best


def run_apart(setup: str, job: str) -> tuple[float, float]:
    """Return the seconds that ``job`` takes in a new process, and that process's peak MB."""
    script = (
        f"import resource, time\n{setup}\nstart = time.perf_counter()\n{job}\n"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss)"
    )
    # The peak is inherited across exec, so a small shell stands between the two processes.
    command = ["sh", "-c", '"$0" -c "$1"; exit $?', sys.executable, script]
    output = subprocess.check_output(command, text=True, cwd=Path(__file__).parent)
    seconds, peak = map(float, output.split())
    return seconds, peak / (1e6 if sys.platform == "darwin" else 1e3)


def verdict(value: float, target: float, *, at_most: bool = False) -> str:
    """Say whether a figure meets its target."""
    met = value <= target if at_most else value >= target
    return f"target {'<=' if at_most else '>='} {target:g}: {'met' if met else 'MISSED'}"
