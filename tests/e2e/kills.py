"""Kills a list-mode run with scatter outright, at random moments."""
import random
import re
import subprocess
import time
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
from compton import Scan
from rings import Rings, save_events
from support import BINARY, run, write_deck

OUTPUTS = ["result.h5", "a.nii.gz", "a.json", "a.html", "a-000.png", "a-001.png"]
DATASETS = ["image", "sensitivity", "scatter_fraction", "history/log_likelihood"]

# What a run is doing, once its log has these words.
PHASES = {"": "starting", "rank 0:": "reading", "sensitivity:": "sensitivity",
          "% of frame 0": "scatter", "holding": "iterating",
          "iteration 12/12": "writing the result", "wrote": "exporting"}


def write_scan():
    """Streamed events in two frames, with time of flight and delayed ones."""
    scan = Scan(Rings(around=64, rings=8, radius=300, pitch=30))
    first, second, tof, _ = scan.events(1500000)
    rng = np.random.default_rng(1)
    save_events(first, second, tof_ps=tof + rng.normal(0, 127, len(tof)),
                time_s=np.sort(rng.uniform(0, 20, len(tof))), delayed=rng.random(len(tof)) < 0.02,
                attributes={"tof_fwhm_ps": 300, "duration_s": 20})
    return write_deck(
        data={"events": "events.h5", "attenuation": scan.save_map(), "stream": True},
        scanner={"crystals": scan.ring.save(), "energy_window_kev": scan.window,
                 "energy_resolution": scan.resolution},
        image={"shape": [32, 32, 8], "voxel_size_mm": [12, 12, 30]}, matrix={"rays": 1},
        scatter={"detectors": [24, 3], "voxel_mm": 45}, frames={"duration_s": [10, 10]},
        solver={"iterations": 12, "subsets": 2},
        checkpoint={"every_iterations": 1, "every_seconds": 0.01},
        output={"export": ["a.nii.gz", "a.html", "a.png"]})


def numbers():
    with h5py.File("result.h5") as f:
        return [f[name][()].tobytes() for name in DATASETS]


def files():
    return {name: Path(name).read_bytes() for name in OUTPUTS}


def is_whole(name, content, finished):
    """The result and the report hold times, which vary."""
    if name == "result.h5":
        return numbers() == finished["numbers"]
    return content.endswith(b"</html>\n") if name == "a.html" else content == finished[name]


def start(deck):
    return subprocess.Popen([BINARY, "run", deck, "--restart", "auto"], text=True,
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def read_until(process, words):
    log = ""
    while words not in log and (line := process.stdout.readline()):
        log += line
    return log


def seconds_of_phases(deck):
    """From a run that is left to finish."""
    with start(deck) as process:
        starts = []
        for words in PHASES:
            read_until(process, words)
            starts.append(time.monotonic())
        rest = process.stdout.read()
    assert process.returncode == 0
    seconds = dict(zip(PHASES, np.diff([*starts, time.monotonic()])))
    # No line marks its end: the first frame's scatter follows at once.
    number, unit = re.search(r"sensitivity +(\S+) (m?s)", rest).groups()
    return seconds | {"sensitivity:": float(number) / (1000 if unit == "ms" else 1)}


def kill_and_resume(count):
    """Returns how many kills each phase got. Each is aimed at a random moment of a random phase,
    however short that is, and some hit a run that was itself resumed."""
    deck = write_scan()
    seconds = seconds_of_phases(deck)
    finished = files() | {"numbers": numbers()}
    run(deck, "solver.iterations=1", "checkpoint.file=other.h5")
    earlier = files()
    assert all(earlier[name] != finished[name] for name in OUTPUTS)
    dice, phases, fresh = random.Random(22), Counter(), True
    while phases.total() < count:
        if fresh:
            for name in Path().glob("result.checkpoint*.h5"):
                name.unlink()
            for name, content in earlier.items():
                Path(name).write_bytes(content)
        words = dice.choice(list(PHASES))
        with start(deck) as process:
            log = read_until(process, words)
            time.sleep(dice.uniform(0, seconds[words]))
            process.kill()
            log += process.stdout.read()
        assert process.returncode in (0, -9), log
        for name, content in files().items():
            assert content == earlier[name] or is_whole(name, content, finished), (name, log)
        if process.returncode != 0:
            phases[[phase for words, phase in PHASES.items() if words in log][-1]] += 1
        fresh = not fresh or process.returncode == 0 or dice.random() < 0.5
        if fresh:
            # A kill may fall between the two renames of a checkpoint.
            warnings = run(deck, restart="auto").stderr.splitlines()
            assert all("falling back" in line and "damaged" not in line for line in warnings)
            assert all(is_whole(name, content, finished) for name, content in files().items()), log
            assert not [*Path().glob("*partial*"), *Path().glob("*earlier*")]
    return phases
