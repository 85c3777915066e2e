"""Ensembles over ranks and over runs."""
import os
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import (BINARY, environment, expect_refusal, mpirun, overrides, read, recko, run, save,
                     write_deck)

CHECKPOINT = "result.checkpoint.h5"
ENDLESS = "ensemble.realisations=100000"


@pytest.fixture
def deck(monkeypatch):
    # Otherwise mpirun lingers for two seconds after any status but 0.
    monkeypatch.setenv("OMPI_MCA_odls_base_sigkill_timeout", "0")
    return write_deck(job="anderson", box={"points": [4, 6], "length": 3},
                      potential={"waves": 50}, ensemble={"realisations": 8, "seed": 10})


def expect_same(file, other):
    """Bit for bit."""
    with h5py.File(file) as a, h5py.File(other) as b:
        names = []
        a.visit(names.append)
        assert "gap_ratio_error" in names and set(a) == set(b)
        for name in names:
            if isinstance(a[name], h5py.Dataset):
                assert a[name][()].tobytes() == b[name][()].tobytes(), name


def test_ranks_and_threads_change_nothing(deck):
    run(deck, "output.file=one.h5", "parallel.threads=1")
    assert list(read("box_6/seeds", "one.h5")) == list(range(10, 18))
    assert list(read("length", "one.h5")) == [3, 4.5] and len(read("gap_ratio", "one.h5")) == 2
    for ranks in (0, 2, 3):
        run(deck, "solver.concurrent=2", ranks=ranks)
        expect_same("result.h5", "one.h5")


def test_a_failure_costs_only_its_own_seed():
    stack = np.random.default_rng(2).exponential(20, (3, 4, 4, 4))
    save("good.h5", potential=stack[[0, 2]])
    stack[1, 3, 0, 2] = np.inf
    save("bad.h5", potential=stack)
    deck = write_deck(job="anderson", box={"length": 3}, energy={"bin_width": 5})
    run(deck, "potential.file=good.h5", "output.file=clean.h5", ranks=3)  # One rank has no work.
    done = run(deck, "potential.file=bad.h5", ranks=2)
    assert "seed 1 failed on rank 1" in done.stderr
    assert "inf at [z][y][x] = [3][0][2]" in done.stderr
    assert list(read("seeds")) == [0, 2] and list(read("failed_seeds")) == [1]
    for name in ("levels", "gap_ratio", "gap_ratio_error"):
        assert read(name).tobytes() == read(name, "clean.h5").tobytes()
    save("bad.h5", potential=stack[1:])
    expect_refusal(run(deck, "potential.file=bad.h5", "ensemble.realisations=1", status=4),
                   "no realisation succeeded")


@pytest.mark.parametrize("number, ranks", [(signal.SIGKILL, 0), (signal.SIGUSR1, 2)])
def test_a_stopped_run_resumes_on_other_ranks(deck, number, ranks):
    command = (mpirun(ranks) if ranks else []) + [
        BINARY, "run", deck, *overrides([ENDLESS, "checkpoint.every_iterations=5"])]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment(ranks))
    steps = (line for line in process.stdout if line.startswith("realisation"))
    next(steps), next(steps)  # The first checkpoint is written between these.
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(children[-1]) if ranks else process.pid, number)
    process.communicate()
    assert process.returncode == (75 if ranks else -number)
    newest = max(Path().glob("*point*.h5"), key=lambda file: file.name == CHECKPOINT)
    enough = f"ensemble.realisations={len(read('state/tasks', newest)) // 3 + 20}"
    assert "resuming" in run(deck, enough, restart="auto", ranks=2 - ranks).stdout
    run(deck, enough, "output.file=unbroken.h5")
    expect_same("result.h5", "unbroken.h5")


def test_runs_are_extended_and_merged_with_no_seed_twice(deck):
    run(deck, "output.file=whole.h5")
    run(deck, "ensemble.realisations=5", "output.file=part-a.h5")
    assert "after realisation 10" in run(deck, restart="part-a.h5").stdout
    expect_same("result.h5", "whole.h5")
    run(deck, "ensemble.seed=13", "ensemble.realisations=5", "box.points=6", "box.length=4.5",
        "output.file=part-b.h5")
    done = run(deck, "ensemble.merge=part-?.h5", ranks=2)
    assert "part-b.h5: 3 new realisations" in done.stdout
    expect_same("result.h5", "whole.h5")
    run(deck, "ensemble.merge=whole.h5", "ensemble.realisations=0")
    expect_same("result.h5", "whole.h5")


def test_other_ensembles_are_neither_resumed_nor_merged(deck):
    run(deck, "checkpoint.every_iterations=100", "output.file=old.h5")
    for setting, words in [("potential.mean=3", "its potential"), ("box.length=3.1", "side 3,"),
                           ("energy.bin_width=3", "its energy bins")]:
        expect_refusal(run(deck, setting, restart="old.checkpoint.h5", status=3), words)
        expect_refusal(run(deck, setting, "ensemble.merge=old.h5", status=3), words)
    expect_refusal(run(deck, "ensemble.seed=11", restart="old.h5", status=3, ranks=2), "merge it")
    expect_refusal(run(deck, "ensemble.merge=none*.h5", status=3), "none*.h5")
    assert "steps done: 16" in recko("info", "old.checkpoint.h5").stdout


@pytest.mark.skipif("RECKO_UNIT_TESTS" not in os.environ, reason="run this through ctest")
def test_the_farm_on_three_ranks():
    command = [os.environ["RECKO_UNIT_TESTS"], "--gtest_filter=AndersonFarm.*"]
    done = subprocess.run(mpirun(3) + command, env=environment(3), capture_output=True, text=True,
                          timeout=120)
    assert done.returncode == 0 and done.stdout.count("PASSED") == 3, done.stdout
