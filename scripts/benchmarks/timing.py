"""Measuring, and the rows of the table."""

import os
import subprocess
import sys
import time

import torch

COMMAND = ("-m", "spectaxon")
# A small process starts the timed one, which would otherwise inherit this one's peak memory.
METER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""


def seconds(work, repeats=3, warm=True):
    """The best of a few."""
    times = []
    for _ in range(repeats + warm):
        start = time.perf_counter()
        work()
        if torch.cuda.is_available():
            torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
    return min(times[warm:])


def process(*words, repeats=3, **environment):
    """The best time, and the peak memory in GB, of a Python process."""
    command = [sys.executable, "-c", METER, sys.executable, *map(str, words)]
    runs = [subprocess.check_output(command, env=os.environ | environment) for _ in range(repeats)]
    return min(tuple(map(float, run.split())) for run in runs)


def processes_in_turn(work, ours, peer, theirs, repeats=3):
    """A row for two processes. They take turns, so that a slow spell of the machine falls on both."""
    runs = [(process(*ours, repeats=1), process(*theirs, repeats=1)) for _ in range(repeats)]
    (our_time, memory), (their_time, _) = map(min, zip(*runs, strict=True))
    row(work, our_time, peer, their_time, memory)


def shown(duration):
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if duration >= size:
            return f"{duration / size:.3g} {unit}"
    return f"{duration / 1e-6:.3g} µs"


def row(work, ours, peer="", theirs=None, memory=None):
    comparison = f"{peer} | {shown(theirs)} | {theirs / ours:.3g}×" if theirs else "| |"
    print(f"| {work} | {shown(ours)}{f', {memory:.2f} GB' if memory else ''} | {comparison} |", flush=True)
