"""Time and peak memory, of a call or of a whole process. Rivals take turns, to share the noise."""

import json
import math
import subprocess
import sys
import time
import tracemalloc
from typing import NamedTuple

# A child inherits its parent's peak memory, so a small process launches it.
LAUNCH = """
import json, os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
out = child.stdout.read().decode()
_, status, usage = os.wait4(child.pid, 0)
scale = 2**20 if sys.platform == "darwin" else 2**10
print(json.dumps([time.perf_counter() - start, usage.ru_maxrss / scale, out[:5000], status]))
"""


class Result(NamedTuple):
    seconds: float
    mebibytes: float
    answer: object


def once(job):
    """A job is a function, or the words of a command."""
    if callable(job):
        start = time.perf_counter()
        answer = job()
        return Result(time.perf_counter() - start, math.nan, answer)
    report = subprocess.run(
        [sys.executable, "-S", "-c", LAUNCH, *map(str, job)], capture_output=True, check=True
    )
    *result, status = json.loads(report.stdout)
    if status:
        raise RuntimeError(f"failed: {job}")
    return Result(*result)


def race(jobs, seconds=4.0, rounds=(2, 200), memory=True):
    """The best of each job's runs, which go on until the time is spent."""
    runs, deadline = {name: [] for name in jobs}, time.perf_counter() + seconds
    for done in range(rounds[1]):
        if done >= rounds[0] and time.perf_counter() > deadline:
            break
        for name, job in jobs.items():
            runs[name].append(once(job))
            if callable(job) and runs[name][-1].seconds > 0.01:
                time.sleep(0.15)  # BLAS threads spin on after a call, and would slow the next rival
    best = {name: min(results, key=lambda result: result.seconds) for name, results in runs.items()}
    for name, job in jobs.items():
        if memory and callable(job):
            tracemalloc.start()
            job()
            best[name] = best[name]._replace(mebibytes=tracemalloc.get_traced_memory()[1] / 2**20)
            tracemalloc.stop()
    return best


def digits(found, exact):
    """The correct digits of the worst value."""
    worst = max(abs(float(a) - float(b)) / (abs(float(b)) or 1) for a, b in zip(found, exact))
    return max(0.0, -math.log10(max(worst, 1e-16)))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))
