"""Events that are streamed give the image that their stored rows give."""
import re
import signal
import subprocess
from pathlib import Path

import numpy as np
import pytest
from rings import Rings, flags, save_castor_data, save_events
from support import (BINARY, distance, environment, expect_refusal, full_speed,
                     overrides, read, recko, run, save)

ONE_RAY, STREAMED = "matrix.rays=1", "data.stream=true"


def scan(ring, decays, seed=1):
    """A blob and randoms, as the lists of an HDF5 file."""
    rng = np.random.default_rng(seed)
    first, second, tof = ring.blob(sigma=4, decays=decays, seed=seed)
    a, b = rng.integers(ring.count, size=(2, len(first) // 3))
    order = rng.permutation(len(first) + len(a))
    lists = {"first": np.r_[first, a], "second": np.r_[second, b],
             "tof_ps": np.r_[tof + rng.normal(0, 30, len(tof)), rng.uniform(-250, 250, len(a))],
             "delayed": np.r_[np.zeros(len(first), bool), rng.random(len(a)) < 0.5]}
    return {**{name: values[order] for name, values in lists.items()},
            "time_s": np.linspace(0, 9, len(order), endpoint=False),
            "attributes": {"tof_fwhm_ps": 70, "duration_s": 9}}


def expect_as_stored(*settings, streamed=(STREAMED,), **options):
    run("deck.toml", ONE_RAY, *settings, "data.stream=false", "output.file=stored.h5")
    done = run("deck.toml", ONE_RAY, *settings, *streamed, **options)
    assert "streamed events" in done.stdout
    assert distance(read(), read(file="stored.h5")) < 1e-4
    assert distance(read("history/log_likelihood"),
                    read("history/log_likelihood", "stored.h5")) < 1e-5
    return done


@pytest.fixture
def corrected(ring):
    """Keys for a mu map, efficiencies and a dead crystal."""
    rng = np.random.default_rng(2)
    mu = np.zeros((4, 12, 12))
    mu[1:, 2:9, 3:11] = rng.uniform(0.05, 0.15, (3, 7, 8))
    save("mu.h5", image=mu)
    recko("convert", "mu.h5", "mu.nii", "--shape", "12,12,4", "--voxel-size-mm", "6,6,6")
    np.savetxt("efficiencies.txt", rng.uniform(0.5, 1.5, ring.count))
    save("tables.h5", multiplicative=rng.uniform(0.5, 2, ring.count**2),
         scatter=np.triu(rng.uniform(0, 0.1, (ring.count, ring.count)), 1).ravel())
    ring.deck(solver={"iterations": 2, "subsets": 3})
    return ["data.attenuation=mu.nii", "data.efficiencies=efficiencies.txt",
            "scanner.dead_crystals=[5]", "scanner.min_angle_deg=40"]


@pytest.mark.parametrize("settings", [
    [], ["tof.use=false"], ["tof.bin_ps=15"], ["matrix.model=ray", "matrix.fov_radius_mm=24"],
    ["data.randoms=none", "image.outside=false", "solver.subsets=1"],
    ["scanner.crystal_depth_mm=8"],
    ["frames.start_s=[1, 4, 20]", "frames.duration_s=2.5", "solver.subsets=1"],
    ["frames.duration_s=[4, 5]", "calibration.factor=30", "calibration.half_life_s=9"],
    ["data.multiplicative=tables.h5", "data.scatter=tables.h5"],
    ["solver.algorithm=svrg", "solver.iterations=4", "prior.beta=0.1"],
    ["image.resolution_fwhm_mm=4", "solver.likelihood=exact"], ["solver.initial=1e-6"],
    ["devices.max_events_per_device=3000"],
    ["devices.max_events_per_device=3000", "devices.max_events_per_host=3000"],
])
def test_every_correction_and_solver(ring, corrected, settings):
    save_events(**scan(ring, 20000))
    expect_as_stored(*corrected, *settings)


def test_the_factors_and_rates_that_events_bring(ring, corrected):
    lists, rng = scan(ring, 20000), np.random.default_rng(3)
    size = len(lists.pop("delayed"))
    save_events(**lists, factor=rng.uniform(0.5, 2, size) * (rng.random(size) > 0.01),
                randoms_per_s=rng.uniform(0, 0.02, size), scatter_per_s=rng.uniform(0, 1e-4, size))
    expect_as_stored(*corrected, "image.outside=false")


def test_activity_outside_the_image(ring):
    save_events(**scan(ring, 60000))
    deck = ring.deck(solver={"iterations": 20})
    run(deck, ONE_RAY, STREAMED, "output.file=whole.h5")
    assert "outside" in run(deck, ONE_RAY, STREAMED, "image.shape=[7, 6, 7]").stdout
    assert read().sum() == pytest.approx(read(file="whole.h5")[:, 6:12, 6:13].sum(), rel=0.03)


def test_what_cannot_be_streamed_is_refused(ring):
    save_events(*ring.blob()[:2])
    expect_refusal(run(ring.deck(), STREAMED, "matrix.model=tube", status=2), "with one ray")


@full_speed
def test_a_file_of_several_chunks_on_two_ranks_and_resumed(ring, corrected):
    lists = scan(ring, 2200000)
    dead = (lists["first"] == 100) | (lists["second"] == 100)
    save_events(**{name: v if name == "attributes" else v[~dead] for name, v in lists.items()})
    settings = [*corrected, "frames.duration_s=[2, 6]"]
    assert "(100)" in expect_as_stored(*settings, streamed=[]).stderr
    whole = read()
    run("deck.toml", ONE_RAY, *settings, "solver.iterations=1", "checkpoint.every_iterations=1")
    Path("first.h5").write_bytes(Path("result.checkpoint.h5").read_bytes())
    run("deck.toml", ONE_RAY, *settings, restart="first.h5")
    assert np.array_equal(read(), whole)
    text = run("deck.toml", ONE_RAY, *settings, restart="first.h5", ranks=2).stdout
    assert distance(read(), whole) < 1e-5
    shares = [int(n.replace(",", "")) for n in re.findall(r"rank \d: ([\d,]+) events", text)]
    assert len(shares) == 2 and min(shares) > 0.4 * sum(shares)


@full_speed
@pytest.mark.parametrize("kind", ["safir", "castor"])
def test_other_formats_come_in_chunks_too(ring, kind):
    first, second, _ = ring.blob(decays=1500000)
    ms = np.arange(len(first)) // 1000
    save_events(first, second, time_s=ms / 1000)
    deck = ring.deck(frames={"duration_s": [0.5, 0.6]}, solver={"iterations": 1})
    run(deck, ONE_RAY, STREAMED, "output.file=twin.h5")
    if kind == "safir":
        words = np.uint64(first // 48 | second // 48 << 8 | first % 48 << 16 | second % 48 << 32)
        tags = np.unique(ms).astype("u8") | np.uint64(1 << 63)
        Path("scan").write_bytes(b"SAFIR CListModeData".ljust(32, b"\0")
                                 + np.insert(words, np.arange(0, len(ms), 1000), tags).tobytes())
    else:
        save_castor_data("scan", "list-mode", [("<u4", ms), ("<f4", 1), ("<u4", first),
                                               ("<u4", second)], **flags("Attenuation correction"))
    run(deck, ONE_RAY, STREAMED, "data.events=scan" + ".cdh" * (kind == "castor"))
    assert len(first) > 2**20 and distance(read(), read(file="twin.h5")) < 1e-6


@full_speed
def test_a_bad_event_in_a_later_chunk_is_named(ring):
    first = np.arange(1300000) % 48
    second = (first + 24) % 48
    second[1200000] = 999
    save_events(first, second)
    expect_refusal(run(ring.deck(), status=3), "event 1200000 is in crystal 999")


def peak_and_plan(*settings):
    plan = re.search(r"in all ([\d.]+) MB of host",
                     recko("check", "deck.toml", *overrides(settings)).stdout)[1]
    process = subprocess.Popen([BINARY, "run", "deck.toml", *overrides(settings)],
                               stdout=subprocess.PIPE, text=True)
    peak = 0
    while process.poll() is None:  # The kernel's own figure would count this process's memory too.
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = 1024 * int(found[1]) if found else peak
    assert process.returncode == 0
    return peak, 1e6 * float(plan)


@full_speed
def test_memory_grows_by_little_for_each_event_and_as_planned(ring):
    ring.deck(solver={"iterations": 1, "subsets": 8})
    first, second, _ = ring.blob(decays=10000)
    peaks = []
    for events in (4000000, 12000000):
        save_events(*(np.resize(side.astype("u4"), events) for side in (first, second)))
        peak, plan = peak_and_plan(ONE_RAY, STREAMED, "devices.max_devices_to_use=0")
        assert plan == pytest.approx(peak, rel=0.15)
        peaks.append(peak)
    assert peaks[1] - peaks[0] < 24 * 8000000


def signalled_after(words, deck, *settings):
    process = subprocess.Popen([BINARY, "run", deck, *overrides(settings)], text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                               env=environment(OMP_NUM_THREADS="1"))
    next(line for line in process.stdout if words in line)
    process.send_signal(signal.SIGUSR1)
    text = process.communicate()[0]
    assert process.returncode == 75 and not Path("result.h5").exists()
    return text


@full_speed
@pytest.mark.parametrize("rings", [40, 66], ids=["by rays", "by columns"])
def test_the_sensitivity_can_be_stopped_and_resumed(rings):
    ring = Rings(around=128, rings=rings, radius=90, pitch=3)
    save_events(*ring.blob()[:2])
    deck = ring.deck(solver={"iterations": 1}, matrix={"model": "ray"})
    assert "before the first iteration" in signalled_after("sensitivity:", deck)
    assert 0 < read("state/portions", "result.checkpoint.h5")[0] < 12
    assert "resuming" in run(deck, restart="auto", env={"OMP_NUM_THREADS": "1"}).stdout
    run(deck, "output.file=unbroken.h5", env={"OMP_NUM_THREADS": "1"})
    assert np.array_equal(read(), read(file="unbroken.h5"))
    run(deck, ranks=2)
    assert distance(read("sensitivity"), read("sensitivity", "unbroken.h5")) < 1e-6


@full_speed
@pytest.mark.parametrize("job, datasets", [("pet-simulate", ["counts"]),
                                           ("pet-matrix", ["matrix/data", "matrix/indptr"])])
def test_long_work_can_be_stopped_and_resumed(job, datasets):
    ring = Rings(around=48, rings=8)
    deck = ring.deck(data={}, phantom={"kind": "cylinder"}, matrix={"model": "detector", "rays": 6})
    settings = f"job={job}", "scanner.crystal_depth_mm=10"
    assert "before the first step" in signalled_after("memory plan", deck, *settings)
    assert 0 < read("state/rows", "result.checkpoint.h5")[0] < ring.count**2
    assert "resuming" in run(deck, *settings, restart="auto", ranks=2).stdout
    run(deck, *settings, "output.file=unbroken.h5")
    for name in datasets:
        assert np.array_equal(read(name), read(name, "unbroken.h5"))


def test_events_beyond_the_memory_go_into_a_file(ring):
    save_events(**scan(ring, 20000))
    deck = ring.deck(solver={"iterations": 2, "subsets": 3})
    run(deck, ONE_RAY, STREAMED, "output.file=held.h5")
    done = run(deck, ONE_RAY, STREAMED, "devices.max_events_per_device=0",
               "devices.max_events_per_host=0")
    assert "100.0% of them in a file" in done.stdout
    assert np.array_equal(read(), read(file="held.h5"))


def test_the_plan_stores_a_matrix_only_if_that_pays():
    deck = Rings(around=96, rings=12, radius=60).deck(data={}, phantom={"kind": "cylinder"})
    for passes, is_stored in [(1, False), (10000, True)]:
        plan = recko("check", deck, *overrides(["matrix.rays=400", f"solver.iterations={passes}"]),
                     env={"OMP_NUM_THREADS": "1"})
        assert ("longer than it saves" not in plan.stdout) == is_stored
