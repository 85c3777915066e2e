"""Inputs that contradict each other are refused, and those that only differ are not."""
import h5py
import numpy as np
import pytest
from rings import Rings, save_events
from support import expect_refusal, full_speed, read, recko, run, save

CALIBRATED = "calibration.factor=100"


def cylinder(ring, length=24, decays=200000):
    rng = np.random.default_rng(2)
    radius, angle = 15 * np.sqrt(rng.random(decays)), rng.uniform(0, 2 * np.pi, decays)
    points = np.c_[radius * np.cos(angle), radius * np.sin(angle),
                   length * (rng.random(decays) - 0.5)]
    return ring.detect(points, rng)[:2]


def save_water(shape, voxel_mm, centre_mm=(0, 0, 0)):
    with h5py.File("mu.h5", "w") as f:
        f["image"] = np.full(shape[::-1], 0.096, "f4")
        f["image"].attrs["voxel_size_mm"] = voxel_mm
        f["image"].attrs["origin_mm"] = centre_mm - (np.array(shape) - 1) * voxel_mm / 2
    return "data.attenuation=mu.h5"


@full_speed
@pytest.mark.parametrize("as_bins", [False, True])
def test_a_mu_map_must_hold_the_activity(ring, as_bins):
    def check(*settings, **options):
        data = ["data.prompts=scan.h5"] if as_bins else []
        return recko("check", ring.deck(), *[f"--set={s}" for s in [*data, *settings]], **options)

    def measure(first, second):
        save_events(first, second)
        save("scan.h5", counts=ring.histogram(first, second))

    measure(*cylinder(ring))
    check(save_water([30, 30, 24], np.ones(3)))
    for centre in ([0, 0, 12], [0, 0, -12]):
        expect_refusal(check(save_water([30, 30, 24], np.ones(3), centre), status=3), "its end")
    expect_refusal(check(save_water([30, 30, 24], np.full(3, 0.1)), status=3), "misses the")
    expect_refusal(check(save_water([5, 5, 24], np.ones(3)), status=3), "pass it by")
    # A map that is cut close around a short source is right, even among a third of randoms.
    first, second = cylinder(ring, length=10)
    randoms = np.random.default_rng(3).integers(0, ring.count, (2, len(first) // 2))
    measure(np.r_[first, randoms[0]], np.r_[second, randoms[1]])
    check(save_water([30, 30, 12], np.ones(3)))


def body_scan(centre, scatter=0.0, randoms=0.0, hot=0.0, decays=300000):
    """A cylinder 50 mm wide and 24 long. Scatter is 12 mm astray, and a hot spot is at its edge."""
    ring, rng = Rings(around=96, rings=12, radius=60), np.random.default_rng(4)
    radius, angle = 25 * np.sqrt(rng.random(decays)), rng.uniform(0, 2 * np.pi, decays)
    points = np.c_[radius * np.cos(angle), radius * np.sin(angle), rng.uniform(-12, 12, decays)]
    points[rng.random(decays) < hot] = [23, 0, 10]
    points += centre + rng.normal(0, 12, (decays, 3)) * (rng.random((decays, 1)) < scatter)
    pairs = np.array(ring.detect(points[np.hypot(*points.T[:2]) < 59], rng)[:2])
    count = int(pairs.shape[1] * randoms / (1 - randoms))
    save_events(*np.c_[pairs, rng.integers(0, ring.count, (2, count))])
    return ring.deck(image={"shape": [30, 30, 12], "voxel_size_mm": [4, 4, 4]})


def check_tight_map(deck, centre, status=0):
    return recko("check", deck, "--set", save_water([25, 25, 12], np.full(3, 2), centre),
                 status=status)


@full_speed
@pytest.mark.parametrize("background", [{}, {"scatter": 0.4}, {"randoms": 0.4}])
@pytest.mark.parametrize("centre", [[0, 0, 0], [14, -9, 5]])
def test_a_tight_mu_map_passes_only_where_it_belongs(centre, background):
    deck = body_scan(centre, **background)
    check_tight_map(deck, centre)
    check_tight_map(deck, np.add(centre, [2, -2, 1]))
    for shift in [*np.diag([12.5, -12.5, -6]), *np.diag([-25, 25, 12]), [25, 25, 0]]:
        expect_refusal(check_tight_map(deck, np.add(centre, shift), 3), "misses the activity")


@pytest.mark.parametrize("options", [{"hot": 0.5}, {"hot": 1}, {"decays": 2000}, {"decays": 6000}])
def test_neither_a_hot_spot_nor_noise_is_taken_for_a_misplaced_mu_map(options):
    for background in ({"scatter": 0.4}, {"randoms": 0.4}):
        check_tight_map(body_scan([0, 0, 0], **options, **background), [0, 0, 0])


def test_a_table_must_be_that_of_the_events(ring):
    save_events(*ring.blob(decays=3000)[:2], file="bare.h5")
    recko("convert", "bare.h5", "events.h5", "--like", ring.save())
    run(ring.deck())
    np.savetxt("deeper.txt", ring.xyz * [1.1, 1.1, 1])
    run("deck.toml", "scanner.crystals=deeper.txt")
    for name, xyz in {"sorted.txt": ring.xyz[np.argsort(ring.number, kind="stable")],
                      "mirrored.txt": ring.xyz * [1, 1, -1],
                      "longer.txt": Rings(rings=6).xyz}.items():
        np.savetxt(name, xyz)
        expect_refusal(run("deck.toml", f"scanner.crystals={name}", status=3), "other crystals")
    recko("convert", "events.h5", "moved.h5", "--like", "mirrored.txt")
    run("deck.toml", "scanner.crystals=mirrored.txt", "data.events=moved.h5")


def test_a_table_must_be_that_of_the_bins(ring):
    save("bare.h5", counts=ring.histogram(*ring.blob(decays=3000)[:2]))
    recko("convert", "bare.h5", "scan.h5", "--like", ring.save())
    run(ring.deck(data={"prompts": "scan.h5"}))
    np.savetxt("mirrored.txt", ring.xyz * [-1, 1, 1])
    expect_refusal(run("deck.toml", "scanner.crystals=mirrored.txt", status=3), "other crystals")


def test_a_sensitivity_serves_the_same_factors_in_another_form(ring):
    first, second = cylinder(ring, decays=20000)
    save_events(first, second)
    save("scan.h5", counts=ring.histogram(first, second))
    water = save_water([11, 11, 7], np.full(3, 4.1))
    recko("convert", "mu.h5", "mu.nii")
    run(ring.deck(), water, "output.file=first.h5")
    for data in ({"events": "events.h5"}, {"prompts": "scan.h5"}):
        run(ring.deck(data=data), "data.attenuation=mu.nii", "data.sensitivity=first.h5",
            "solver.subsets=1")
        assert np.allclose(read(), read(file="first.h5"), atol=1e-3 * read().max())


@pytest.mark.parametrize("settings", [[], ["frames.start_s=0", "frames.duration_s=2400"]])
def test_the_tail_of_a_decay_has_no_strays(ring, settings):
    first, second, _ = ring.blob(decays=6000)
    times = -76 * np.log2(np.linspace(1, 0, len(first), endpoint=False))
    decay = [CALIBRATED, "calibration.half_life_s=76"]
    save_events(first, second, attributes={"duration_s": 2400}, time_s=times)
    run(ring.deck(), *decay)
    right = read().sum()
    save_events(first, second, time_s=times)
    run("deck.toml", *decay, *settings)
    assert read().sum() == pytest.approx(right, rel=1e-3)


@pytest.mark.parametrize("stray", [-30, 4294.967])
def test_a_stray_time_does_not_move_the_frames(ring, stray):
    first, second, _ = ring.blob(decays=6000)
    times = np.linspace(0, 20, len(first), endpoint=False)
    save_events(first, second, attributes={"duration_s": 20}, time_s=times)
    run(ring.deck(frames={"duration_s": [10, 20]}), CALIBRATED)
    right = read().sum(axis=(1, 2, 3))
    times[0] = stray
    save_events(first, second, attributes={"duration_s": 20}, time_s=times)
    run("deck.toml", CALIBRATED)
    assert read().sum(axis=(1, 2, 3)) == pytest.approx(right, rel=2e-3)
    save_events(first, second, time_s=times)
    expect_refusal(run("deck.toml", CALIBRATED, status=3), "depends on the duration")


def test_attributes_that_would_be_passed_over_are_refused(ring):
    first, second, _ = ring.blob(decays=3000)
    save_events(first, second, time_s=np.linspace(0, 20, len(first)))
    for units, status in (("ms", 3), ("seconds", 0)):
        with h5py.File("events.h5", "a") as f:
            f["events/time_s"].attrs["units"] = units
        assert ("must be in s" in run(ring.deck(), status=status).stderr) == (status == 3)
    water = save_water([30, 30, 24], np.ones(3))
    with h5py.File("mu.h5", "a") as f:
        f["image"].attrs["origin"] = f["image"].attrs.pop("origin_mm")
    expect_refusal(run("deck.toml", water, status=3), "origin_mm")


@pytest.mark.parametrize("attributes", [{}, {"duration_s": 20}])
@pytest.mark.parametrize("stray", [-500, 25, 4294.967])
def test_a_stray_time_does_not_stretch_the_scan(ring, attributes, stray):
    first, second, _ = ring.blob(decays=6000)
    times = np.linspace(0, 20, len(first))
    save_events(first, second, attributes=attributes, time_s=times)
    run(ring.deck(), CALIBRATED)
    right = read().sum()
    times[len(times) // 2] = stray
    save_events(first, second, attributes=attributes, time_s=times)
    expect_refusal(run("deck.toml", CALIBRATED, status=3), f"{stray:g}", "frames.start_s")
    run("deck.toml", CALIBRATED, "frames.start_s=0", "frames.duration_s=20")
    # Two of the thousands of events are now outside the frame.
    assert read().sum() == pytest.approx(right, rel=2e-3)
    run("deck.toml")  # Counts do not depend on the duration.


@pytest.mark.parametrize("attributes, timed, frames", [
    ({}, True, [5, 30]), ({"duration_s": 20}, True, [20, 5]), ({"duration_s": 20}, False, [10])])
def test_frames_must_fit_the_scan(ring, attributes, timed, frames):
    first, second, _ = ring.blob(decays=3000)
    times = {"time_s": np.linspace(0, 20, len(first))} if timed else {}
    save_events(first, second, attributes=attributes, **times)
    done = run(ring.deck(frames={"duration_s": frames}), CALIBRATED, status=3)
    expect_refusal(done, "depends on the duration")


def test_times_in_another_unit_are_not_cut_into_frames(ring):
    first, second, _ = ring.blob(decays=6000)
    save_events(first, second, attributes={"duration_s": 20},
                time_s=np.linspace(0, 20000, len(first)))
    expect_refusal(run(ring.deck(frames={"duration_s": [10, 10]}), status=3), "both are in seconds")
    run("deck.toml", "frames.duration_s=[1e4, 1e4]")  # Then it is the duration that is wrong.


def test_frames_of_plain_counts_are_what_they_say(ring):
    first, second, _ = ring.blob(decays=3000)
    save_events(first, second, attributes={"duration_s": 20})
    run(ring.deck(frames={"duration_s": [10]}))
    assert read("frames/duration_s") == [20]
    save_events(first, second, time_s=np.r_[-9, np.linspace(0, 20, len(first) - 1)])
    expect_refusal(run("deck.toml", status=3), "far from all others", "frames.start_s")


def test_a_background_needs_no_true_ratio(ring):
    save_events(*ring.blob()[:2])
    regions = {"regions.hot": {"centre_mm": [9, -6, 2.5], "radius_mm": 4, "background": "rest"},
               "regions.rest": {"radius_mm": 20}}
    assert "over background" in run(ring.deck(**regions)).stdout
    hot, rest = (read(f"history/regions/{name}/mean") for name in ("hot", "rest"))
    assert np.allclose(read("history/regions/hot/ratio"), hot / rest) and hot[-1] > 10 * rest[-1]
