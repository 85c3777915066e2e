"""List mode against histograms of the same events."""
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from rings import MM_PER_PS, Rings, centroid, save_events
from support import (SMALL_SCANNER, distance, expect_refusal, full_speed, load_matrix,
                     mlem, read, recko, run, save, write_deck)


def as_histogram(deck, counts, *settings):
    save("counts.h5", counts=counts)
    run(deck, "data.prompts=counts.h5", "output.file=bins.h5", *settings)
    return read(file="bins.h5")


def save_map(file="mu.h5"):
    mu = np.zeros((4, 8, 8))
    mu[:, 1:7, 2:8] = 0.096
    save(file, image=mu)
    recko("convert", file, "mu.nii", "--shape", "8,8,4", "--voxel-size-mm", "6,6,6")
    return "data.attenuation=mu.nii"


@pytest.mark.parametrize("settings", [
    [], ["matrix.layout=matrix-free"], ["matrix.layout=sliced"], ["matrix.model=tube"],
    ["matrix.rays=2", "matrix.symmetry=false"], ["image.resolution_fwhm_mm=4"],
    ["matrix.model=detector", "scanner.crystal_depth_mm=6", "matrix.rays=2"]
])
def test_list_mode_equals_the_histogram(ring, settings):
    first, second, _ = ring.blob()
    save_events(first, second)
    rng = np.random.default_rng(2)
    np.savetxt("efficiencies.txt", rng.uniform(0.5, 1.5, ring.count))
    save("terms.h5", scatter=np.triu(rng.uniform(0, 0.02, (ring.count, ring.count)), 1).ravel())
    settings = [*settings, "data.efficiencies=efficiencies.txt", "data.scatter=terms.h5",
                "scanner.dead_crystals=[3, 100]", save_map()]
    run(ring.deck(), *settings)
    assert distance(read(), as_histogram("deck.toml", ring.histogram(first, second),
                                         *settings)) < 1e-4
    for name in ("sensitivity", "history/log_likelihood"):
        assert distance(read(name), read(name, "bins.h5")) < 1e-5
    assert np.allclose(centroid(above=0.2), [9, -6, 2.5], atol=0.8)


def test_list_mode_equals_numpy_and_can_use_a_stored_matrix(ring):
    first, second, _ = ring.blob()
    save_events(first, second)
    run(ring.deck(), "job=pet-matrix", "output.file=a.h5")
    expected, _ = mlem(load_matrix("a.h5"), ring.histogram(first, second), 4)
    for settings in ([], ["matrix.file=a.h5"]):
        run("deck.toml", *settings)
        assert distance(read(), expected) < 1e-5


def test_subsets_take_events_in_turn(ring):
    first, second, _ = ring.blob()
    save_events(first, second)
    run(ring.deck(), "job=pet-matrix", "output.file=a.h5")
    run("deck.toml", "solver.subsets=3", "solver.iterations=1")
    a = load_matrix("a.h5").astype(float)
    s = a.T @ np.ones(a.shape[0])
    x = 1.0 * (s > 0)
    for k in range(3):
        counts = ring.histogram(first[k::3], second[k::3])
        share = counts.sum() / len(first)
        x *= a.T @ (counts / np.maximum(a @ x, 1e-300)) / np.where(s > 0, share * s, 1)
    assert distance(read(), x) < 1e-5


def test_pairs_with_counts_are_the_same_as_their_events(ring):
    first, second, _ = ring.blob()
    counts = ring.histogram(first, second)
    rows = np.flatnonzero(counts)
    save_events(rows % ring.count, rows // ring.count, counts=counts[rows])
    run(ring.deck())
    assert distance(read(), as_histogram("deck.toml", counts)) < 1e-5


@pytest.mark.parametrize("layout", ["auto", "matrix-free"])
def test_frames_are_cut_by_time(ring, layout):
    places = [(9, -6, 2.5), (-12, 3, -2.5), (0, 10, 0)]
    blobs = [ring.blob(place, decays=4000) for place in places]
    times = [np.linspace(2 * k, 2 * k + 2, len(b[0]), endpoint=False) for k, b in enumerate(blobs)]
    first, second = (np.concatenate([b[k] for b in blobs]) for k in (0, 1))
    save_events(first, second, time_s=np.concatenate(times))
    deck = ring.deck(frames={"start_s": [0, 4, 9], "duration_s": 2}, matrix={"layout": layout})
    run(deck)
    assert read().shape == (3, 7, 18, 19) and not read()[2].any()
    assert list(read("frames/start_s")) == [0, 4, 9]
    counts = [ring.histogram(*blobs[k][:2]) for k in (0, 2)] + [np.zeros(ring.count**2)]
    assert distance(read(), as_histogram(deck, counts)) < 1e-5
    assert distance(read("history/log_likelihood"),
                    read("history/log_likelihood", "bins.h5")) < 1e-6
    expect_refusal(run(deck, "frames.start_s=[50]", status=3), "no prompts", "from 0 to")
    expect_refusal(run(deck, "frames.start_s=[0, 1]", status=2), "before the last has ended")


def test_delayed_events_take_the_randoms_out(ring):
    rng = np.random.default_rng(3)
    first, second, _ = ring.blob(decays=60000)
    save_events(first, second)
    run(ring.deck(), "solver.iterations=30", "output.file=clean.h5")
    singles = 1 + 0.8 * np.cos(2 * np.pi * ring.number / ring.around)
    a, b = rng.choice(ring.count, (2, 4 * len(first)), p=singles / singles.sum())
    delayed = np.r_[np.zeros(len(first), bool), np.arange(len(a)) % 2 == 1]
    save_events(np.r_[first, a], np.r_[second, b], delayed=delayed)
    run("deck.toml", "solver.iterations=30")
    assert read().sum() == pytest.approx(read(file="clean.h5").sum(), rel=0.1)
    run("deck.toml", "solver.iterations=30", "data.randoms=none", "image.outside=false")
    assert read().sum() > 2 * read(file="clean.h5").sum()


@pytest.mark.parametrize("bin_ps", [0, 20])
def test_time_of_flight_places_events_along_their_lines(ring, bin_ps):
    first, second, tof = ring.blob(sigma=1)
    tof += np.random.default_rng(4).normal(0, 60 / 2.355, len(tof))
    tof = np.rint(tof / bin_ps) * bin_ps if bin_ps else tof
    save_events(first, second, tof_ps=tof, attributes={"tof_fwhm_ps": 60, "tof_bin_ps": bin_ps})
    deck = ring.deck(solver={"iterations": 1})
    run(deck, "tof.use=false", "output.file=plain.h5")
    run(deck, "matrix.layout=matrix-free", "output.file=free.h5")
    run(deck)
    assert distance(read(file="free.h5"), read()) < 1e-5
    assert np.allclose(centroid(), [9, -6, 2.5], atol=0.5)
    assert (read() * read("sensitivity")).sum() == pytest.approx(len(first), rel=1e-5)
    # A Gaussian along each line adds to the measurement's own spread.
    x = np.arange(-9, 10) * 3.0
    variance = (read().sum(axis=(0, 1)) * (x - 9)**2).sum() / read().sum()
    assert variance == pytest.approx((60 * MM_PER_PS / 2.355)**2 + 3, rel=0.25)
    assert read().max() > 3 * read(file="plain.h5").max()


def test_a_sensitivity_is_reused_only_where_it_fits(ring):
    save_events(*ring.blob()[:2])
    run(ring.deck(), "output.file=first.h5", "scanner.dead_crystals=5")
    done = run("deck.toml", "data.sensitivity=first.h5", "scanner.dead_crystals=5")
    assert np.array_equal(read(), read(file="first.h5"))
    assert "over all pairs" not in done.stdout
    expect_refusal(run("deck.toml", "data.sensitivity=first.h5", status=3), "other efficiencies")
    for setting, words in [("matrix.rays=2", "another matrix"),
                           ("scanner.max_axial_mm=9", "another geometry"),
                           ("image.shape=[19, 18, 6]", "but the image is")]:
        expect_refusal(run("deck.toml", "data.sensitivity=first.h5", setting, status=3), words)


@pytest.mark.parametrize("settings", [["matrix.layout=matrix-free"], ["solver.algorithm=svrg"]])
def test_ranks_and_restarts_give_the_same_image(ring, settings):
    first, second, _ = ring.blob()
    save_events(first, second, time_s=np.linspace(0, 1.99, len(first)))
    settings = [*settings, save_map(), "frames.duration_s=[1, 1]", "solver.subsets=2"]
    run(ring.deck(), *settings, "output.file=one.h5")
    run("deck.toml", *settings, "solver.iterations=3", "checkpoint.every_iterations=1", ranks=3)
    run("deck.toml", *settings, restart="auto", ranks=2)
    assert distance(read(), read(file="one.h5")) < 1e-5


@full_speed
def test_more_than_65536_crystals_in_two_layers():
    """Without its top bit, a number of the outer layer would be one of the inner."""
    inner, outer = Rings(512, 128, 100, 0.5), Rings(512, 8, 110, 0.5)
    np.savetxt("crystals.csv", np.r_[inner.xyz, outer.xyz], delimiter=",", header="x,y,z")
    rng = np.random.default_rng(5)
    first, second, _ = outer.detect(np.tile([6.0, -4, 1], (4000, 1)), rng, slope=0.004)
    save_events(first + inner.count, second + inner.count)
    deck = write_deck(data={"events": "events.h5"},
                      scanner={"crystals": "crystals.csv", "max_axial_mm": 1.1,
                               "min_angle_deg": 160},
                      image={"shape": [21, 21, 9], "voxel_size_mm": [1, 1, 0.5]})
    assert "69632 crystals" in run(deck).stdout
    assert np.allclose(centroid(), [6, -4, 1], atol=0.2)


@full_speed
def test_a_matrix_that_cannot_be_stored_is_computed_and_the_plan_says_so():
    if "backend Cuda" in recko("--version").stdout:
        pytest.skip("CUDA's libraries alone take more address space than this test allows")

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1000 << 20, 1000 << 20))

    scanner = {"name": "madpet2", "rings": 4}
    deck = write_deck(scanner=scanner, image={"shape": [140, 140, 20], "voxel_size_mm": [0.5] * 3},
                      matrix={"symmetry": False}, phantom={"kind": "cylinder"},
                      solver={"iterations": 1}, devices={"max_devices_to_use": 0})
    run(deck, "matrix.symmetry=true", "output.file=stored.h5")
    done = run(deck, preexec_fn=limit)
    assert "matrix-free" in done.stdout and "does not fit" in done.stdout
    assert distance(read(), read(file="stored.h5")) < 1e-5
    expect_refusal(run(deck, "matrix.layout=fused", status=3, preexec_fn=limit), "the job needs")


@pytest.mark.parametrize("model", ["ray", "tube"])
def test_matrix_free_histograms_equal_stored_ones(model):
    deck = write_deck(sections=SMALL_SCANNER, phantom={"kind": "sphere", "centre_mm": [4, -2, 0]},
                      matrix={"model": model}, simulation={"frames": 3},
                      solver={"iterations": 3, "subsets": 3})
    run(deck, "output.file=stored.h5")
    for settings, ranks in (([], 0), (["matrix.symmetry=false"], 2)):
        run(deck, "matrix.layout=matrix-free", *settings, ranks=ranks)
        assert distance(read(), read(file="stored.h5")) < 1e-5


def test_counts_that_all_miss_the_image_are_no_success(ring):
    save_events([0, 1], [2, 3])
    expect_refusal(run(ring.deck(), status=3), "none of the 2 counts")


def test_long_runs_on_few_counts_stay_finite_and_positive(ring):
    save_events(*ring.blob(decays=60)[:2])
    run(ring.deck(), "solver.iterations=300", "solver.subsets=4", "scanner.dead_crystals=[0, 1]")
    assert np.isfinite(read()).all() and read().min() == 0 and read().max() > 0


def test_the_resolved_deck_of_a_result_runs_again(ring):
    first, second, tof = ring.blob(decays=3000)
    save_events(first, second, tof_ps=tof, time_s=np.linspace(0, 2, len(tof)),
                delayed=np.arange(len(tof)) % 9 == 0)
    run(ring.deck(tof={"fwhm_ps": 90}, frames={"duration_s": [1, 1]}, prior={"beta": 0.1},
                  solver={"algorithm": "svrg"}, calibration={"half_life_s": 9}), save_map())
    with h5py.File("result.h5") as f:
        Path("again.toml").write_text(f.attrs["deck"])
    run("again.toml", "output.file=again.h5")
    assert np.array_equal(read(file="again.h5"), read())


@pytest.mark.parametrize("attributes, settings, seconds, words", [
    ({"duration_s": 20}, ["frames.duration_s=[5, 30]"], [5, 15], "it is shortened"),
    ({}, ["frames.duration_s=[5, 30]"], [5, 30], "has only 15 s of the scan"),
    ({"duration_s": 1}, [], [20], "their own times are used")])
def test_frames_are_checked_against_the_scan(ring, attributes, settings, seconds, words):
    first, second, _ = ring.blob(decays=3000)
    save_events(first, second, attributes=attributes, time_s=np.linspace(0, 20, len(first)))
    done = run(ring.deck(), *settings, "tof.bin_ps=5")
    assert list(read("frames/duration_s")) == seconds and words in done.stderr
    assert "tof.bin_ps has no effect" in done.stderr


def test_the_grid_follows_a_table_that_is_off_centre_and_warns_of_unseen_planes():
    ring = Rings(rings=1)
    save_events(*ring.blob((9, -6, 0))[:2])
    ring.xyz = np.r_[ring.xyz + [0, 0, 100], ring.xyz + [0, 0, 108]]
    np.savetxt("two.txt", ring.xyz)
    deck = write_deck(data={"events": "events.h5"},
                      scanner={"crystals": "two.txt", "max_axial_mm": 1},
                      image={"shape": [19, 18, 5], "voxel_size_mm": [3, 3, 2]})
    said = run(deck, "matrix.model=ray").stderr
    assert "no ray passes through 3 planes" in said and "dead" not in said
    assert np.allclose(centroid(), [9, -6, 100], atol=0.5)
