"""What holds for every job."""
import fcntl
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import h5py
import pytest

from support import (BINARY, SMALL_SCANNER, distance, expect_refusal, full_speed, recko, run,
                     write_deck)

PET = {**SMALL_SCANNER, "phantom": {"kind": "sphere", "radius_mm": 3},
       "solver": {"iterations": 3, "subsets": 2}}

# A deck of a few steps, its main result, and how far rounding may move that.
JOBS = {
    "pet": (PET, "image", 1e-5),
    "pet-matrix": (PET, "matrix/data", 0),
    "pet-simulate": (PET, "counts", 0),
    "pet-normalise": ({**SMALL_SCANNER, "data": {"prompts": "../source.h5"},
                       "phantom": {"kind": "cylinder", "radius_mm": 9, "length_mm": 6}},
                      "efficiencies", 1e-5),
    "solve": ({"generator": {"cells": 3, "dipoles": 5}, "solver": {"batch": 2}}, "solution", 1e-13),
    "microwave": ({"head": {"cells": 6, "data_cells": 7, "frequency_ghz": 0.2},
                   "solver": {"iterations": 3}}, "contrast", 1e-9),
    "tracks": ({"generator": {"events": 7}, "data": {"batch_events": 2}}, "tracks/chi2", 0),
    "anderson": ({"box": {"points": 4}, "ensemble": {"realisations": 6}}, "levels", 1e-13),
    "nas": ({"benchmark": {"name": "cg", "class": "S"}}, "value", 1e-12),
}
BUILT = re.findall(r'^  job = "(.*)":', recko("keys").stdout, re.MULTILINE)


@pytest.fixture(params=BUILT)
def job(request, monkeypatch):
    if request.param == "pet-normalise":
        source = {name: keys for name, keys in JOBS[request.param][0].items() if name != "data"}
        run(write_deck(job="pet-simulate", sections=source, simulation={"counts": 1e5},
                       output={"file": "source.h5"}))
        os.mkdir("fit")
        monkeypatch.chdir("fit")
    write_deck(job=request.param, sections=JOBS[request.param][0])
    return request.param


def result(job):
    with h5py.File("result.h5") as f:
        assert f.attrs["format_version"] == 1 and f'job = "{job}"' in f.attrs["deck"]
        assert "write" in f["seconds"].attrs and f.attrs["backend"]
        values = f[JOBS[job][1]][...].ravel()
    os.remove("result.h5")
    return values.view(float) if values.dtype.kind == "c" else values


def stop_before_the_first_step():
    """The run's first words wait at a full pipe until the signal has come."""
    out, into = os.pipe()
    os.write(into, bytes(fcntl.fcntl(into, fcntl.F_GETPIPE_SZ)))
    with subprocess.Popen([BINARY, "run", "deck.toml"], stdout=into) as process:
        os.close(into)
        status = Path(f"/proc/{process.pid}/status")
        while process.poll() is None and not (
                int(re.search(r"SigCgt:\s*(\w+)", status.read_text())[1], 16)
                >> signal.SIGUSR1 - 1 & 1):
            time.sleep(0.005)
        process.send_signal(signal.SIGUSR1)
        with open(out, "rb") as words:
            words.read()
    return process.returncode


def test_check_writes_nothing_and_a_misspelt_key_is_named(job):
    said = recko("check", "deck.toml").stdout
    assert f'job = "{job}"' in said and "memory" in said and "deck.toml is valid" in said
    lines = Path("deck.toml").read_text().splitlines()
    key = f"{lines[1][1:-1]}.{lines[2].split()[0]}"
    lines[2] = lines[2].replace(" =", "z =")
    Path("deck.toml").write_text("\n".join(lines))
    expect_refusal(run("deck.toml", status=2), "deck.toml:3", f"{key}z", f"did you mean {key}?")
    assert os.listdir() == ["deck.toml"]


@full_speed
def test_stopping_and_ranks_leave_the_result_as_it_is(job):
    run("deck.toml")
    expected, tolerance = result(job), JOBS[job][2]
    assert stop_before_the_first_step() == 75 and not Path("result.h5").exists()
    assert "resuming" in run("deck.toml", "checkpoint.every_iterations=1", restart="auto").stdout
    assert distance(result(job), expected) <= tolerance
    # From before the last step.
    assert "resuming" in run("deck.toml", restart="result.checkpoint.previous.h5").stdout
    assert distance(result(job), expected) <= tolerance
    run("deck.toml", ranks=3)
    assert distance(result(job), expected) <= tolerance
