"""Times recko and the petsird package on the same file of 10 million events.

usage: python3 tests/bench/petsird_speed.py build/recko
"""
import os
import subprocess
import sys
import tempfile
import time

import h5py
import numpy as np
import petsird

RECKO = os.path.abspath(sys.argv[1])
EVENTS, AROUND, RINGS = 10000000, 760, 40


def recko(*arguments):
    return subprocess.run([RECKO, *arguments], check=True, capture_output=True, text=True).stdout


def write_scan():
    rng = np.random.default_rng(1)
    ring, angle = np.divmod(np.arange(AROUND * RINGS), AROUND)
    angle = angle * 2 * np.pi / AROUND
    np.savetxt("crystals.txt", np.c_[410 * np.cos(angle), 410 * np.sin(angle), 3.3 * ring])
    with h5py.File("events.h5", "w") as f:
        f["events/crystal1"], f["events/crystal2"] = rng.integers(0, AROUND * RINGS, (2, EVENTS))
        f["events/time_s"] = np.arange(EVENTS) / 1e6
        f["events/tof_ps"] = 25.0 * rng.integers(-60, 60, EVENTS)
        f["events"].attrs.update(tof_bin_ps=25, tof_fwhm_ps=214)
    recko("convert", "events.h5", "scan.petsird", "--like", "crystals.txt")


def by_package():
    with petsird.BinaryPETSIRDReader("scan.petsird") as reader:
        reader.read_header()
        return sum(len(block.value.prompt_events[0][0]) for block in reader.read_time_blocks())


def by_recko():
    return int(recko("info", "scan.petsird").split("events: ")[1].split(", ")[0].replace(",", ""))


def best_seconds(count):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        assert count() == EVENTS
        times.append(time.perf_counter() - start)
    return min(times)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    write_scan()
    theirs, ours = best_seconds(by_package), best_seconds(by_recko)
print(f"petsird {theirs:.2f} s, recko {ours:.3f} s: {theirs / ours:.0f} times as fast")
