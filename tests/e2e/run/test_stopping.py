import os
import random
import resource
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from support import (BINARY, environment, expect_refusal, full_speed, mpirun, overrides, read,
                     recko, run, save, save_matrix)

NEWEST = Path("result.checkpoint.h5")
PREVIOUS = Path("result.checkpoint.previous.h5")
ENDLESS = "solver.iterations=100000000"


def start(deck, *settings, ranks=0, arguments=(), hangup=signal.SIG_DFL):
    """Returns the process once it has done an iteration."""
    command = (mpirun(ranks) if ranks else []) + [BINARY, "run", deck, *overrides(settings)]
    process = subprocess.Popen(command + list(arguments), stdout=subprocess.PIPE, text=True,
                               env=environment(ranks),
                               preexec_fn=lambda: signal.signal(signal.SIGHUP, hangup))
    for line in process.stdout:
        if line.startswith("iteration"):
            break
    return process


def steps_saved(file=NEWEST):
    return int(recko("info", file).stdout.split("steps done: ")[1].split()[0])


def expect_unbroken(deck, *settings, **options):
    """Resumes for three more iterations, and compares with a run that never stopped."""
    settings = [*settings, f"solver.iterations={steps_saved() + 3}"]
    assert "resuming" in run(deck, *settings, restart="auto", **options).stdout
    run(deck, *settings, "output.file=unbroken.h5", **options)
    for name in ("image", "history/log_likelihood"):
        assert read(name).tobytes() == read(name, "unbroken.h5").tobytes()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGINT,
                                    signal.SIGHUP, signal.SIGXCPU])
def test_a_signal_stops_with_a_checkpoint(scanner_deck, number):
    process = start(scanner_deck, ENDLESS)
    process.send_signal(number)
    assert f"stopped by {number.name}" in process.communicate()[0]
    assert process.returncode == 75 and not Path("result.h5").exists()
    expect_unbroken(scanner_deck)


def test_a_closed_pipe_stops_with_a_checkpoint(scanner_deck):
    process = start(scanner_deck, ENDLESS)
    process.stdout.close()
    assert process.wait() == 75
    expect_unbroken(scanner_deck)


def test_under_nohup_a_hangup_changes_nothing(scanner_deck):
    process = start(scanner_deck, ENDLESS, hangup=signal.SIG_IGN)
    process.send_signal(signal.SIGHUP)
    for _ in range(2000):  # More lines than the pipe can have held.
        assert process.stdout.readline().startswith("iteration")
    process.terminate()
    assert "stopped by SIGTERM" in process.communicate()[0]


@full_speed
def test_a_signal_has_the_last_finished_state_written_within_the_step(scanner_deck):
    """As under mpirun, which kills a second after its SIGTERM. Many blurs slow a step."""
    slow = ["image.shape=[64,64,16]", "image.voxel_size_mm=[0.4,0.4,0.4]", "solver.subsets=300",
            "image.resolution_fwhm_mm=4", "parallel.threads=1", "phantom.radius_mm=30",
            "devices.max_devices_to_use=0"]
    process = start(scanner_deck, ENDLESS, *slow)
    time.sleep(0.1)
    process.terminate()
    while process.poll() is None and not NEWEST.exists():
        time.sleep(0.002)
    process.kill()
    assert "iteration" not in process.communicate()[0] and steps_saved() == 1
    saved = read("state/image", NEWEST)
    run(scanner_deck, *slow, "solver.iterations=1")
    assert saved.any() and saved.tobytes() == read().tobytes()


def test_a_signal_to_one_rank_stops_them_all(scanner_deck):
    process = start(scanner_deck, ENDLESS, ranks=2)
    ranks = Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split()
    os.kill(int(ranks[-1]), signal.SIGUSR1)
    process.communicate()
    assert process.returncode == 75
    expect_unbroken(scanner_deck, ranks=2)


def test_wall_time_and_timed_checkpoints(stored):
    done = recko("run", stored.deck, "--walltime", "00:03", status=75,
                 *overrides([ENDLESS, "checkpoint.every_seconds=0.1"]))
    assert "wall time" in done.stdout and steps_saved(PREVIOUS) < steps_saved()


@pytest.mark.parametrize("limit", ["0", "UNLIMITED"])
def test_slurms_words_for_no_limit(stored, limit):
    assert "wall time" not in recko("run", stored.deck, "--walltime", limit).stdout


@pytest.mark.parametrize("limit, seconds", [
    ("90", 5400), ("2:03", 123), ("1:02:03", 3723), ("2-3", 183600), ("2-3:04", 183840),
    ("2-3:04:05", 183845)])
def test_slurms_forms_have_their_meaning(stored, limit, seconds):
    assert f"wall time: {seconds} s" in recko("run", stored.deck, "--walltime", limit).stdout


def test_a_run_that_did_not_resume_keeps_the_checkpoint_that_was_there(stored):
    kept = Path("result.checkpoint.kept-1.h5")
    run(stored.deck, "solver.iterations=9", "checkpoint.every_iterations=9")
    before = NEWEST.read_bytes()
    assert kept.name in run(stored.deck, "checkpoint.every_iterations=1").stdout
    assert kept.read_bytes() == before and steps_saved() == 6
    # Another run's checkpoint is kept even if it has fewer steps.
    run(stored.deck, "solver.subsets=2", "checkpoint.every_iterations=6")
    assert steps_saved("result.checkpoint.kept-2.h5") == 6 and kept.read_bytes() == before
    # A run that catches up with its own has no need of it.
    run(stored.deck, "solver.subsets=2", "checkpoint.every_iterations=1")
    assert len(list(Path().glob("*kept*"))) == 2


def test_results_with_like_names_have_their_own_checkpoints(stored):
    for name in ("beta0.1", "beta0.2", "a.h5.h5", "a.hdf5"):
        run(stored.deck, f"output.file={name}", "checkpoint.every_iterations=6")
    assert len(list(Path().glob("*.checkpoint.h5"))) == 4 and not list(Path().glob("*kept*"))


@pytest.mark.parametrize("settings", [
    [], ["output.file=b.h5", f"checkpoint.file={NEWEST}"],
    ["output.file=b.h5", "output.export=x/../a.png"]])
def test_two_runs_cannot_share_a_name(scanner_deck, settings):
    Path("x").mkdir()
    process = start(scanner_deck, ENDLESS, "output.export=a.png")
    expect_refusal(run(scanner_deck, *settings, status=3), "another run")
    process.kill()
    process.communicate()
    run(scanner_deck, *settings)


def test_saved_iterates_survive_a_restart(stored):
    settings = ["output.save_every=2", "checkpoint.every_iterations=3"]
    assert "afresh" in run(stored.deck, *settings, "solver.iterations=3", restart="auto").stdout
    expect_unbroken(stored.deck, *settings)
    assert np.array_equal(read("iterates"), read("iterates", "unbroken.h5"))


def flip_a_bit_of_the_image(file):
    data = bytearray(file.read_bytes())
    data[data.index(read("state/image", file).tobytes()) + 101] ^= 1
    file.write_bytes(data)


@pytest.mark.parametrize("damage", [flip_a_bit_of_the_image, Path.unlink,
                                    lambda file: os.truncate(file, 3000)])
def test_a_damaged_checkpoint_falls_back_to_the_one_before(stored, damage):
    run(stored.deck, "checkpoint.every_iterations=2")
    unbroken = read()
    damage(NEWEST)
    unreadable = [NEWEST.read_bytes()] if NEWEST.exists() else []
    done = run(stored.deck, "checkpoint.every_iterations=2", restart="auto")
    assert "falling back" in done.stderr and "after iteration 4" in done.stdout
    assert np.array_equal(read(), unbroken) and steps_saved(PREVIOUS) == 4
    assert [file.read_bytes() for file in Path().glob("*kept*")] == unreadable


def test_damaged_checkpoints_never_mean_starting_afresh(stored):
    run(stored.deck, "checkpoint.every_iterations=2")
    flip_a_bit_of_the_image(NEWEST)
    expect_refusal(run(stored.deck, restart=NEWEST, status=3), "checksum")
    flip_a_bit_of_the_image(PREVIOUS)
    expect_refusal(run(stored.deck, restart="auto", status=3), "checksum")
    expect_refusal(run(stored.deck, restart="a.h5", status=3), "not a checkpoint")


@pytest.mark.parametrize("setting, status, words", [
    ("data.prompts=other.h5", 3, "its data"), ("solver.subsets=2", 3, "its subsets"),
    ("image.voxel_size_mm=[1,1,2]", 3, "its geometry"), ("matrix.file=b.h5", 3, "its matrix"),
    ("solver.iterations=5", 2, "asks for only 5"),
])
def test_a_checkpoint_of_another_run_is_refused(stored, setting, status, words):
    run(stored.deck, "checkpoint.every_iterations=6")
    save("other.h5", counts=stored.counts + 1)
    stored.a.data[stored.a.indptr[2]] += 1
    save_matrix("b.h5", stored.a)
    expect_refusal(run(stored.deck, setting, restart="auto", status=status), words)


def test_a_full_disk_loses_no_checkpoint(stored):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000))
    run(stored.deck, "checkpoint.every_iterations=2")
    done = run(stored.deck, "checkpoint.every_iterations=2", "solver.iterations=9", restart="auto",
               status=3, preexec_fn=fill_disk)
    expect_refusal(done, "result.checkpoint.h5: cannot write")
    assert (steps_saved(PREVIOUS), steps_saved()) == (4, 6)


@full_speed
def test_kills_at_random_moments_lose_nothing(scanner_deck):
    """A checkpoint follows every iteration. Every other kill waits for one to be written."""
    rng = random.Random(5)
    during_a_write = 0
    for kill in range(50):
        process = start(scanner_deck, ENDLESS, "checkpoint.every_iterations=1",
                        arguments=["--restart", "auto"])
        time.sleep(rng.uniform(0, 0.02))
        partial = f"*.partial-*-{process.pid}"
        while kill % 2 == 0 and process.poll() is None and not any(Path().glob(partial)):
            pass
        process.kill()
        process.communicate()
        assert process.returncode == -signal.SIGKILL
        during_a_write += any(Path().glob(partial))
    assert during_a_write > 0
    run(scanner_deck, f"solver.iterations={steps_saved(max(Path().glob('*point*.h5'))) + 3}",
        "checkpoint.every_iterations=1", restart="auto")
    expect_unbroken(scanner_deck)
    assert not any(Path().glob("*.partial*"))
