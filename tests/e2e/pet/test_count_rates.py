"""Dead time and randoms, on photons that arrive one by one, and the keys for CT and SUV."""
from pathlib import Path

import nibabel
import numpy as np
import pytest
from rings import Rings, save_events
from support import distance, expect_refusal, full_speed, read, run, save

RING = Rings()
MODULE = RING.number // 6
SECONDS, HALF_LIFE = 8, 8


def arrivals(count, rng):
    return np.sort(-HALF_LIFE * np.log2(1 - rng.random(count) * (1 - 0.5**(SECONDS / HALF_LIFE))))


def survivors(times, counters, dead_s, paralysable):
    live = np.ones(len(times), bool)
    for counter in np.unique(counters):
        own = np.flatnonzero(counters == counter)
        own = own[np.argsort(times[own])]
        if paralysable:
            live[own[1:]] = np.diff(times[own]) > dead_s
            continue
        ready = 0
        for i, time in zip(own, times[own].tolist()):
            live[i] = time >= ready
            ready = time + dead_s if time >= ready else ready
    return live


@pytest.fixture
def deck():
    deck = RING.deck(matrix={"rays": 1}, frames={"duration_s": [4, 4]},
                     calibration={"half_life_s": HALF_LIFE}, solver={"iterations": 20})
    np.savetxt("crystals.txt", np.c_[RING.xyz, MODULE], "%.7g", header="x y z module")
    return deck


def totals(deck, *settings):
    """Each frame's activity around the source."""
    run(deck, *settings)
    return read()[..., 3:6, 2:11, 8:17].sum(axis=(-1, -2, -3))


def save_scan(first, second, times):
    save_events(first, second, time_s=times, attributes={"duration_s": SECONDS})


@pytest.mark.parametrize("paralysable", [False, True])
def test_dead_time_from_the_prompts(deck, paralysable):
    first, second, _ = RING.blob(decays=150000)
    times = arrivals(len(first), np.random.default_rng(1))
    save_scan(first, second, times)
    truth = totals(deck)
    dead_s = 0.44 * SECONDS / len(times)
    live = survivors(times, 0 * first, dead_s, paralysable)
    assert live.mean() < 0.7
    save_scan(first[live], second[live], times[live])
    settings = (f"dead_time.prompts_ns={1e9 * dead_s}",
                f"dead_time.paralysable={paralysable}".lower())
    assert totals(deck, *settings) == pytest.approx(truth, rel=0.01)
    expect_refusal(run(deck, *settings, "dead_time.prompts_ns=1e7", status=2), "is too long")


@full_speed
def test_dead_time_and_randoms_from_the_singles(deck):
    rng = np.random.default_rng(1)
    first, second, _ = RING.blob(decays=200000)
    times = arrivals(len(first), rng)
    save_scan(first, second, times)
    truth = totals(deck)
    # Lone photons come most on one side.
    chances = 1 + 0.6 * np.cos(2 * np.pi * RING.number / RING.around)
    lone = rng.choice(RING.count, 30 * len(first), p=chances / chances.sum())
    crystals, times = np.r_[first, second, lone], np.r_[times, times, arrivals(len(lone), rng)]
    dead_s = 0.17 * 8 * SECONDS / len(times)
    live = survivors(times, MODULE[crystals], dead_s, True)
    assert (live[:len(first)] & live[len(first):2 * len(first)]).mean() < 0.71
    order = np.flatnonzero(live)[np.argsort(times[live])]
    crystals, times = crystals[order], times[order]
    window_s = 0.03 * SECONDS / len(times)
    pairs = np.flatnonzero((np.diff(times) <= window_s / 2) & (np.diff(MODULE[crystals]) != 0))
    save_scan(crystals[pairs], crystals[pairs + 1], times[pairs])
    rates = np.array([np.bincount(crystals[times // 4 == frame]) / 4 for frame in (0, 1)])
    save("singles.h5", singles=rates)
    settings = [f"dead_time.singles_ns={1e9 * dead_s}", "dead_time.paralysable=true",
                "data.singles=singles.h5"]
    randoms = f"scanner.coincidence_window_ns={1e9 * window_s}"
    assert totals(deck, *settings, randoms) == pytest.approx(truth, rel=0.03)
    assert read("frames/live_time")[0] < read("frames/live_time")[1]
    # Without the randoms, they spread over the whole image.
    corrected = read().sum()
    totals(deck, *settings)
    assert read().sum() > 1.05 * corrected
    rows = [f"{frame};{module};{rates[frame, MODULE == module].sum() / 1000};checked"
            for module in range(8) for frame in (1, 0)]
    Path("singles.csv").write_text("\n".join(["Frame;Module;Singles [kHz];Remarks", *rows]))
    assert totals(deck, *settings, randoms, "data.singles=singles.csv") == pytest.approx(
        truth, rel=0.03)
    expect_refusal(run(deck, *settings, "frames.duration_s=8", status=3), "2 frames")


@pytest.mark.parametrize("kvp, bone", [(80, 0.0989 + 0.0384), (110, 0.09835 + 0.04835)])
def test_a_ct_on_an_oblique_grid_attenuates_as_its_mu_map(scanner_deck, kvp, bone):
    def image(turn, values):
        affine = nibabel.affines.from_matvec(turn * [0.5, 0.4, 0.6])
        affine[:3, 3] = -affine[:3, :3] @ [39.5, 39.5, 39.5]
        x, y, z = nibabel.affines.apply_affine(affine, np.indices((80, 80, 80)).T).T
        kinds = (np.hypot(x - 2, y) < 10).astype(int) + (np.hypot(x - 4, y - 3) < 4)
        return nibabel.Nifti1Image(np.array(values, "f4")[kinds], affine)
    nibabel.save(image(np.eye(3), [0, 0.096, bone]), "mu.nii")
    nibabel.save(image(nibabel.eulerangles.euler2mat(0.5, 0.3, -0.2), [-1024, 0, 1000]), "ct.nii")
    job = "job=pet-simulate", "output.corrections=true", "matrix.rays=1"
    run(scanner_deck, *job, "data.attenuation=mu.nii", "output.file=mu.h5")
    expect_refusal(run(scanner_deck, *job, "data.ct=ct.nii", status=2), "data.ct_kvp")
    expect_refusal(run(scanner_deck, *job, "data.ct=mu.nii", "data.ct_kvp=80", status=3), "air has")
    run(scanner_deck, *job, "data.ct=ct.nii", f"data.ct_kvp={kvp}")
    assert distance(np.log(read("multiplicative")), np.log(read("multiplicative", "mu.h5"))) < 0.03


def test_an_isotope_and_a_dose_give_suv(deck):
    first, second, _ = RING.blob()
    save_scan(first, second, arrivals(len(first), np.random.default_rng(1)))
    plain = totals(deck, "calibration.factor=7")
    settings = "calibration.factor=7", "calibration.isotope=Cu-64"
    assert totals(deck, *settings) == pytest.approx(plain / 0.175, rel=1e-4)
    suv = "output.units=suv", "calibration.dose_mbq=300", "calibration.injection_s=-16"
    expect_refusal(run(deck, *settings, *suv, status=2), "calibration.weight_kg")
    expect_refusal(run(deck, *suv, status=2), "needs calibration.factor")
    assert totals(deck, *settings, *suv, "calibration.weight_kg=75") == pytest.approx(
        plain / 0.175 / (300e6 / 4 / 75e3), rel=1e-4)
