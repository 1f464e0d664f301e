"""Time and peak memory, of a call or of a whole process. Rivals take turns, to share the noise."""

import json
import math
import subprocess
import sys
import time
import tracemalloc
from contextlib import suppress
from pathlib import Path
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
MINILIN = [sys.executable, "-m", "minilin"]
LONG = 2.0  # seconds. A job that takes longer is run only once, and its memory is not traced.
is_trial = False  # small sizes and single runs, which show only that everything works


def sized(count, least=1):
    return min(count, max(count // 100, least)) if is_trial else count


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


def race(jobs, seconds=3.0, memory=True, pause=0.15):
    """The best of each job's runs: two or more, until the time is spent.

    BLAS threads spin on after a call, and would slow the next rival but for the `pause`.
    """
    best, deadline = {}, time.perf_counter() + seconds
    for done in range(sized(100)):
        if done >= 2 and time.perf_counter() > deadline:
            break
        for name, job in jobs.items():
            if done and best[name].seconds > LONG:
                continue
            result = once(job)
            if not done or result.seconds < best[name].seconds:
                best[name] = result
            if callable(job) and result.seconds > 0.002:
                time.sleep(pause)
    for name, job in jobs.items():
        if memory and callable(job) and best[name].seconds < LONG / 2:
            tracemalloc.start()
            job()
            best[name] = best[name]._replace(mebibytes=tracemalloc.get_traced_memory()[1] / 2**20)
            tracemalloc.stop()
    return best


def mebibytes_in_all(command):
    """The peaks of a command's process and of its workers, added up. Only Linux tells."""
    peaks = {}
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with suppress(OSError, IndexError):  # a process may end while it is looked at
                lists = Path(f"/proc/{process.pid}/task").glob("*/children")
                for pid in [process.pid, *(p for each in lists for p in each.read_text().split())]:
                    status = Path(f"/proc/{pid}/status").read_text()
                    peaks[pid] = int(status.split("VmHWM:")[1].split()[0]) / 2**10
            time.sleep(0.01)
    return sum(peaks.values()) or math.nan


def digits(found, exact):
    """The correct digits of the worst value."""
    worst = max(abs(float(a) - float(b)) / (abs(float(b)) or 1) for a, b in zip(found, exact))
    return max(0.0, -math.log10(max(worst, 1e-16)))


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def size(mebibytes):
    return "" if math.isnan(mebibytes) else f"{mebibytes:.0f}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def heading(*titles):
    print()
    row(*titles)
    row(*["---"] * len(titles))
