import os
import subprocess
from pathlib import Path

import h5py
import pytest
from support import (distance, environment, expect_refusal, full_speed, mpirun, read, recko, run,
                     save_matrix)


@pytest.mark.parametrize("ranks, weights", [(1, ""), (2, ""), (3, ""), (3, "[2, 0, 1]"),
                                            (2, "[0, 1]")])
def test_ranks_give_the_image_of_one(scanner_deck, ranks, weights):
    run(scanner_deck, "output.file=alone.h5", "simulation.frames=2")
    done = run(scanner_deck, f"parallel.weights={weights}", "simulation.frames=2", ranks=ranks)
    assert done.stdout.count("iteration 6/6") == 1 and f"rank {ranks - 1}: host" in done.stdout
    for name in ("image", "sensitivity", "history/log_likelihood"):
        assert distance(read(name), read(name, "alone.h5")) < 1e-5


def test_several_passes_overlap_their_sums(scanner_deck):
    settings = ["simulation.frames=3", "matrix.layout=sliced", "solver.tolerance=1e-9"]
    run(scanner_deck, *settings, "output.file=alone.h5")
    run(scanner_deck, *settings, ranks=2)
    assert distance(read(), read(file="alone.h5")) < 1e-5


def test_a_run_resumes_on_another_rank_count(stored):
    run(stored.deck, "solver.subsets=4", "output.file=unbroken.h5")
    run(stored.deck, "solver.subsets=4", "solver.iterations=2", "checkpoint.every_iterations=1",
        ranks=3)
    assert "resuming" in run(stored.deck, "solver.subsets=4", restart="auto", ranks=2).stdout
    assert distance(read(), read(file="unbroken.h5")) < 1e-5


def test_a_checkpoint_keeps_the_weights(stored):
    run(stored.deck, "parallel.weights=[3,1]", "output.file=unbroken.h5", ranks=2)
    run(stored.deck, "parallel.weights=[3,1]", "solver.iterations=3",
        "checkpoint.every_iterations=3", ranks=2)
    run(stored.deck, restart="auto", ranks=2)
    with h5py.File("result.h5") as f:
        assert list(f.attrs["rank_weights"]) == [3, 1]
    assert read().tobytes() == read(file="unbroken.h5").tobytes()


@full_speed
def test_ranks_measure_their_speed_on_a_large_matrix(scanner_deck):
    larger = ["image.shape=[100,100,24]", "image.voxel_size_mm=[0.25,0.25,0.25]",
              "solver.iterations=2"]
    run(scanner_deck, *larger, "output.file=alone.h5")
    assert "weights of the ranks" in run(scanner_deck, *larger, ranks=2).stdout
    assert distance(read(), read(file="alone.h5")) < 1e-5


def test_a_failure_on_one_rank_ends_them_all(stored):
    stored.a.data[stored.a.indptr[601]] = -1  # Not in the sample that every rank reads.
    save_matrix("a.h5", stored.a)
    expect_refusal(run(stored.deck, ranks=3, status=3), "rank 2", "is negative")
    assert not Path("result.h5").exists()


def test_a_failure_on_every_rank_is_reported_once(stored):
    expect_refusal(run(stored.deck, "solver.subset=2", ranks=3, status=2), "solver.subsets")
    expect_refusal(run(stored.deck, "output.file=deck.toml/x.h5", ranks=2, status=3), "x.h5")


def test_oversubscribed_cores_are_reported():
    assert "oversubscribed" not in recko("devices", env={"OMP_NUM_THREADS": "1"}).stderr

    def one_core():
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    assert "oversubscribed" in recko("devices", ranks=2, preexec_fn=one_core).stderr


def test_tasks_that_mpi_does_not_connect_are_refused(stored):
    expect_refusal(run(stored.deck, env={"SLURM_STEP_NUM_TASKS": "2"}, status=2), "--mpi=pmix")


@pytest.mark.skipif("RECKO_UNIT_TESTS" not in os.environ, reason="run this through ctest")
def test_long_messages_on_three_ranks():
    command = [os.environ["RECKO_UNIT_TESTS"], "--gtest_filter=Parallel.LongMessages*"]
    done = subprocess.run(mpirun(3) + command, env=environment(3), capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("PASSED") == 3, done.stdout
