import os
import subprocess
from pathlib import Path

import h5py
import pytest
from support import (BINARY, distance, environment, expect_refusal, full_speed, mpirun, read, recko,
                     run, save_matrix)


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


def test_commands_without_ranks_leave_the_launcher_alone(stored):
    words = '"$0" --version; "$0" info a.h5; "$0" convert a.h5 a.mtx; "$0" run deck.toml'
    done = subprocess.run(mpirun(2) + ["sh", "-ec", words, BINARY], env=environment(2),
                          capture_output=True, text=True, timeout=100)
    assert done.returncode == 0 and done.stdout.count("licence:") == 1, done.stderr
    assert Path("a.mtx").exists() and Path("result.h5").exists()


def test_a_shell_from_srun_can_use_every_command(stored):
    shell = {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_WIN_COL": "80"}
    for words in (["--version"], ["keys"], ["info", "a.h5"], ["check", stored.deck], ["devices"]):
        recko(*words, env=shell)
    ends = os.openpty()
    run(stored.deck, env=shell, stdin=ends[1])
    for end in ends:
        os.close(end)
    # A further srun in that shell inherits its variables, but not its terminal.
    expect_refusal(run(stored.deck, env=shell, stdin=subprocess.DEVNULL, status=2), "--mpi=pmix")


@pytest.mark.skipif("OpenMP" not in recko("--version").stdout, reason="needs the OpenMP backend")
def test_idle_threads_soon_sleep_unless_the_user_says_otherwise():
    def shown(**variables):
        plain = {k: v for k, v in os.environ.items() if "OMP_" not in k}
        return subprocess.run([BINARY, "devices"], capture_output=True, text=True, check=True,
                              env={**plain, "OMP_DISPLAY_ENV": "true", **variables})
    assert "ACTIVE" in shown(OMP_WAIT_POLICY="active").stderr
    assert "GOMP_SPINCOUNT = '1000'" in shown(OMP_DISPLAY_ENV="verbose").stderr
    # Binding must not leave the restarted program with the first core alone.
    assert shown(OMP_PROC_BIND="true").stdout == shown().stdout


@pytest.mark.skipif("RECKO_UNIT_TESTS" not in os.environ, reason="run this through ctest")
def test_long_messages_on_three_ranks():
    command = [os.environ["RECKO_UNIT_TESTS"], "--gtest_filter=Parallel.LongMessages*"]
    done = subprocess.run(mpirun(3) + command, env=environment(3), capture_output=True, text=True)
    assert done.returncode == 0 and done.stdout.count("PASSED") == 3, done.stdout
