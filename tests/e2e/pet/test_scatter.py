"""The estimate of scatter, against photons that compton.py tracks, and against STIR."""
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from compton import Scan
from kills import kill_and_resume
from rings import Rings, save_events
from support import (BINARY, DATA, distance, environment, expect_refusal, full_speed, needs_data,
                     overrides, read, recko, run, write_deck)

BODY = Scan(Rings(around=128, rings=20, radius=300, pitch=15))
DRAWS, SECONDS = 12000000, 100
COARSE = "scatter.detectors=[32, 4]", "scatter.voxel_mm=30"


def deck_for(scan, voxels=(16, 7), **more):
    across, along = voxels
    length = min(scan.length, scan.ring.rings * scan.ring.pitch)
    return write_deck(sections={
        "data": {"events": "events.h5", "attenuation": scan.save_map()},
        "scanner": {"crystals": scan.ring.save(), "energy_window_kev": scan.window,
                    "energy_resolution": scan.resolution},
        "image": {"shape": [across, across, along], "outside": False,
                  "voxel_size_mm": [2.46 * scan.radius / across] * 2 + [length / along]},
        "calibration": {"factor": scan.calibration_factor()}, "matrix": {"rays": 1},
        "solver": {"iterations": 50, "subsets": 2}, **more})


def save_scan(first, second, tof=None, **lists):
    if tof is not None:
        lists["tof_ps"] = tof + np.random.default_rng(2).normal(0, 300 / 2.355, len(tof))
    save_events(first, second, attributes={"tof_fwhm_ps": 300, "duration_s": SECONDS}, **lists)


@pytest.fixture(scope="module")
def tracked():
    return BODY.events(DRAWS)


@full_speed
@pytest.mark.parametrize("timed", ["true", "false"])
def test_the_image_is_in_true_bq_per_ml(tracked, timed):
    *events, scattered = tracked
    save_scan(*events)
    deck, truth = deck_for(BODY), BODY.bq_per_ml(DRAWS, SECONDS)
    run(deck, f"tof.use={timed}")
    assert read("scatter_fraction") == pytest.approx([scattered.mean()], abs=0.03)
    warm, cold = BODY.means()
    assert warm == pytest.approx(truth, rel=0.03) and cold < 0.05 * truth
    run(deck, f"tof.use={timed}", "data.scatter=none")
    warm, cold = BODY.means()
    assert warm > 1.3 * truth and cold > 0.15 * truth


@full_speed
def test_frames_of_any_length_with_randoms_streamed_or_stored(tracked):
    rng = np.random.default_rng(3)
    randoms = 500000  # As many prompts as delayed events. With them the file has two chunks.
    first, second = (np.r_[side, rng.integers(BODY.ring.count, size=randoms)]
                     for side in tracked[:2])
    delayed = np.r_[np.zeros(len(tracked[0]), bool), rng.random(randoms) < 0.5]
    save_scan(first, second, delayed=delayed, time_s=rng.uniform(0, SECONDS, len(first)))
    deck = deck_for(BODY, frames={"duration_s": [0.5, 79.5, 20]})
    settings = *COARSE, "solver.iterations=15"
    run(deck, *settings, "data.stream=false", "output.file=stored.h5")
    assert "streamed events" in run(deck, *settings, ranks=2).stdout
    # The first frame has 3,000 true and scattered counts.
    assert read("scatter_fraction") == pytest.approx([tracked[3].mean()] * 3, abs=0.03)
    assert BODY.means(frame=1)[0] == pytest.approx(BODY.bq_per_ml(DRAWS, SECONDS), rel=0.04)
    assert distance(read()[1:], read(file="stored.h5")[1:]) < 0.02
    prompts, *terms = (read(f"scatter/{name}")[1, 20:]
                       for name in ("prompts", "randoms", "scatter"))
    assert prompts.sum() == pytest.approx(np.sum(terms), rel=0.02)


@full_speed
def test_counts_that_contradict_the_physics(tracked):
    first, second, _, scattered = (values[:200000] for values in tracked)
    deck, settings = deck_for(BODY), (*COARSE, "solver.iterations=1")
    save_scan(first[~scattered], second[~scattered])
    assert "under half the scatter" in run(deck, *settings).stderr
    assert read("scatter_fraction") < 0.02
    randoms = np.random.default_rng(4).integers(BODY.ring.count, size=(2, 100000))
    save_scan(np.r_[first, randoms[0]], np.r_[second, randoms[1]])
    expect_refusal(run(deck, *settings, status=3), "check that the randoms are corrected")


@full_speed
@pytest.mark.parametrize("scan, draws", [
    (Scan(Rings(around=96, rings=16, radius=140, pitch=12)), 3000000),
    (replace(BODY, length=700), 9000000)], ids=["no tails", "activity outside"])
def test_awkward_bodies(scan, draws):
    first, second, _, scattered = scan.events(draws)
    save_scan(first, second)
    run(deck_for(scan), "scatter.detectors=[48, 5]")
    assert read("scatter_fraction") == pytest.approx([scattered.mean()], abs=0.03)
    assert scan.means()[0] == pytest.approx(scan.bq_per_ml(draws, SECONDS), rel=0.05)


@full_speed
def test_the_estimate_can_be_stopped_and_resumed(tracked):
    save_scan(*(values[:40000] for values in tracked[:3]))
    deck, settings = deck_for(BODY), (*COARSE, "solver.iterations=2", "data.stream=true")
    process = subprocess.Popen([BINARY, "run", deck, *overrides(settings)], text=True,
                               stdout=subprocess.PIPE, env=environment())
    next(line for line in process.stdout if line.startswith("sensitivity:"))
    process.send_signal(signal.SIGUSR1)
    assert "before the first iteration" in process.communicate()[0]
    assert "resuming" in run(deck, *settings, restart="auto").stdout
    run(deck, *settings, "output.file=unbroken.h5")
    assert np.array_equal(read(), read(file="unbroken.h5"))
    expect_refusal(run(deck, *settings, "scanner.energy_window_kev=[450, 650]", restart="auto",
                       status=3), "another run")


@full_speed
def test_it_survives_being_killed():
    assert kill_and_resume(4).total() == 4


@full_speed
def test_the_tracker_of_pet_simulate_agrees_with_that_of_the_tests():
    scan, draws = replace(BODY, cold=(0, 0, 0)), 2000000
    first, _, tof, scattered = scan.events(draws)
    deck = deck_for(scan, (80, 20), frames={"duration_s": SECONDS}, tof={"fwhm_ps": 1}, phantom={
        "kind": "cylinder", "radius_mm": scan.radius, "length_mm": scan.length,
        "activity": scan.bq_per_ml(5 * draws, SECONDS)})
    settings = "job=pet-simulate", "simulation.photons=true", "tof.window_ps=1e5"
    run(deck, *settings)
    assert len(read("scatters")) == pytest.approx(5 * len(first), rel=0.015)  # 4 Poisson errors.
    assert read("scatter_fraction") == pytest.approx([scattered.mean()], abs=0.007)
    assert read("events/tof_ps").std() == pytest.approx(tof.std(), rel=0.015)
    assert read("scatters").max() > 2
    run(deck, *settings, "output.file=ranks.h5", ranks=2)
    assert np.array_equal(read("events/crystal1"), read("events/crystal1", "ranks.h5"))


def stir_case():
    """The cylinder of STIR's own test."""
    deck = write_deck(
        job="pet-simulate", simulation={"noise": False},
        scanner={"like": DATA / "pet/stir_scatter/scatter_cylinder.hs",
                 "energy_window_kev": [350, 650], "energy_resolution": 0.22},
        image={"shape": [111, 111, 47], "voxel_size_mm": [3, 3, 3.27]},
        phantom={"kind": "cylinder", "radius_mm": 100, "length_mm": 110,
                 "centre_mm": [20, 10, 70 - 23 * 3.27]})
    run(deck, "phantom.activity=0.096", "output.file=mu.h5")
    return deck, "data.attenuation=mu.h5", "output.corrections=true"


@needs_data
@full_speed
def test_the_shape_of_single_scatter_is_stirs():
    run(*stir_case(), "scatter.multiple=false")
    ours = read("additive")
    theirs = np.fromfile(DATA / "pet/stir_scatter/scatter_cylinder.s", "<f4")
    assert distance(ours / ours.sum(), theirs / theirs.sum()) < 0.05


@pytest.fixture
def small():
    """A deck that simulates a sinogram of a small scanner, with its scatter."""
    Path("template.hs").write_text("\n".join([
        "!INTERFILE :=", "name of data file := template.s", "!type of data := PET",
        "!PET data type := Emission", "applied corrections := {None}", "!number format := float",
        "!number of bytes per pixel := 4", "number of dimensions := 5",
        *(f"matrix axis label [{5 - i}] := {name}\n!matrix size [{5 - i}] := {size}"
          for i, (name, size) in enumerate([
              ("timing positions", 5), ("segment", 3), ("view", 16),
              ("axial coordinate", "{2,3,2}"), ("tangential coordinate", 21)])),
        "minimum ring difference per segment := {-1,0,1}",
        "maximum ring difference per segment := {-1,0,1}", "TOF mashing factor := 1",
        "Number of rings := 3", "Number of detectors per ring := 32",
        "Inner ring diameter (cm) := 30", "Distance between rings (cm) := 3",
        "Size of unmashed TOF time bins (ps) := 700", "TOF timing resolution (ps) := 400",
        "Energy resolution := 0.15", "energy window lower level[1] := 380",
        "energy window upper level[1] := 650", "!END OF INTERFILE :=", ""]))
    deck = write_deck(scanner={"like": "template.hs"}, simulation={"noise": False},
                      image={"shape": [19, 19, 5], "voxel_size_mm": [14, 14, 15]},
                      phantom={"kind": "cylinder", "radius_mm": 80, "length_mm": 75},
                      solver={"iterations": 8, "subsets": 4})
    run(deck, "job=pet-simulate", "phantom.activity=0.096", "output.file=mu.h5")
    return deck


WINDOW = "scanner.energy_window_kev=[380, 650]", "scanner.energy_resolution=0.15"
QUICK = "data.attenuation=mu.h5", "scatter.voxel_mm=30", "scatter.multiple=false"


@full_speed
def test_a_sinogram_with_time_of_flight_gives_its_phantom_back(small):
    def centre():
        return read()[1:4, 7:12, 7:12].mean()
    run(small, *QUICK, *WINDOW, "job=pet-simulate", "output.file=counts.h5", "output.export=y.hs",
        "output.corrections=true")
    fraction = read("additive", "counts.h5").sum() / read("counts", "counts.h5").sum()
    deck = write_deck(data={"prompts": "counts.h5"}, image={"like": "mu.h5:/phantom"},
                      solver={"iterations": 8, "subsets": 4})
    run(deck, *QUICK, *WINDOW)
    assert fraction > 0.15 and read("scatter_fraction") == pytest.approx([fraction], abs=0.02)
    assert centre() == pytest.approx(1, rel=0.03)
    run(deck, "data.attenuation=mu.h5")
    assert centre() > 1.15


def test_the_keys_of_the_estimate(small):
    assert 'scatter = "estimate"' in recko("check", small, *overrides([*QUICK, *WINDOW])).stdout
    run(small, *QUICK, *WINDOW, "job=pet-simulate", "output.corrections=true")
    assert read("additive").sum() > 0.1 * read("counts").sum()
    os.rename("result.h5", "terms.h5")
    given = recko("check", small, *overrides([*QUICK, *WINDOW, "data.additive=terms.h5"]))
    assert '"estimate"' not in given.stdout
    for settings, words in [
            (["data.scatter=estimate"], "needs data.attenuation or data.ct"),
            ([*QUICK, WINDOW[0]], "scanner.energy_resolution"),
            ([*QUICK, *WINDOW, "scanner.energy_window_kev=[650, 380]"], "below 511"),
            ([*QUICK, *WINDOW, "scatter.detectors=[256, 256]"], "at most 4096"),
            ([*QUICK, *WINDOW, "scatter.voxel_mm=0.5"], "too small")]:
        expect_refusal(run(small, *settings, status=2), words)
