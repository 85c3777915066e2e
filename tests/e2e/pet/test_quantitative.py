"""Activity in Bq/ml, from counts that follow from the chords through a cylinder."""
import h5py
import nibabel
import numpy as np
import pytest
from rings import Rings, save_events
from support import distance, expect_refusal, full_speed, read, run, save, write_deck

ACTIVITY, FACTOR, HALF_LIFE, RADIUS, CENTRE = 5000.0, 2e5, 1200.0, 20.0, np.array([4.0, -3.0])


def chords(ring, i, j):
    way = ring.xyz[j] - ring.xyz[i]
    flat = np.maximum(np.linalg.norm(way[:, :2], axis=1), 1e-9)
    start = ring.xyz[i, :2] - CENTRE
    aside = (start[:, 0] * way[:, 1] - start[:, 1] * way[:, 0]) / flat
    inside = 2 * np.sqrt(np.maximum(0, RADIUS**2 - aside**2)) * (flat > 1e-6)
    return inside * np.linalg.norm(way, axis=1) / flat


def save_map(scale=1.0):
    """On a grid of its own, off centre, with x running backwards."""
    x, y = np.meshgrid(30 - 0.5 * np.arange(110), -28 + 0.5 * np.arange(100), indexing="ij")
    mu = 0.096 * scale * (np.hypot(x - CENTRE[0], y - CENTRE[1]) < RADIUS)
    affine = [[-0.5, 0, 0, 30], [0, 0.5, 0, -28], [0, 0, 30, -15], [0, 0, 0, 1]]
    nibabel.save(nibabel.Nifti1Image(np.dstack([mu, mu]), np.array(affine)), "mu.nii.gz")
    return "mu.nii.gz"


@full_speed
@pytest.mark.parametrize("voxel", [2, 3.5])
def test_a_cylinder_has_its_activity_in_every_frame(voxel):
    ring, rng = Rings(around=96, rings=4), np.random.default_rng(1)
    i, j = np.triu_indices(ring.count, 1)
    efficiency = rng.uniform(0.7, 1.3, ring.count)
    length = chords(ring, i, j)
    both = efficiency[i] * efficiency[j]
    rate = ACTIVITY / FACTOR * length * np.exp(-0.0096 * length) * both
    lists = []
    for start, duration in ((0, 30), (900, 60)):
        decay = 2**(-(start + duration / 2) / HALF_LIFE)
        randoms = 0.1 * duration * both
        for delayed, mean in ((0, duration * decay * rate + randoms), (1, randoms)):
            pairs = np.repeat(np.arange(len(i)), rng.poisson(mean))
            lists.append([i[pairs], j[pairs], rng.uniform(start, start + duration, len(pairs)),
                          np.full(len(pairs), delayed)])
    order = rng.permutation(sum(len(part[0]) for part in lists))
    first, second, time, delayed = (np.concatenate(part)[order] for part in zip(*lists))
    save_events(first, second, time_s=time, delayed=delayed)
    save("efficiencies.h5", efficiencies=efficiency)
    size = int(60 / voxel)
    run(ring.deck(data={"events": "events.h5", "attenuation": save_map(),
                        "efficiencies": "efficiencies.h5"},
                  image={"shape": [size, size, 4], "voxel_size_mm": [voxel, voxel, 4]},
                  frames={"start_s": [0, 900], "duration_s": [30, 60]},
                  calibration={"factor": FACTOR, "half_life_s": HALF_LIFE},
                  solver={"iterations": 5, "subsets": 6}, output={"export": ["image.nii"]}),
        "regions.inner.centre_mm=[4, -3, 0]", "regions.inner.radius_mm=14",
        "regions.inner.length_mm=20")
    assert read("history/regions/inner/mean")[-1] == pytest.approx([ACTIVITY] * 2, rel=0.02)
    assert b"Bq/ml" in nibabel.load("image.nii").header["descrip"].item()
    with h5py.File("result.h5") as f:
        assert f["image"].attrs["units"] == "Bq/ml"


@pytest.fixture
def bins(ring):
    i, j = np.triu_indices(ring.count, 1)
    counts = np.zeros(ring.count**2)
    counts[i * ring.count + j] = chords(ring, i, j)
    save("counts.h5", counts=counts)
    return ring.deck(data={"prompts": "counts.h5"})


@pytest.mark.parametrize("scale, settings, words", [
    (0.1, [], '"1/mm"'), (1, ["data.attenuation_units=1/mm"], "typically 0.96/cm"),
    (1e4, [], "not a CT image"), (-1e4, [], "Hounsfield"), (0, [], "all zero"),
    (1, ["image.centre_mm=[0, 0, 90]"], "wholly outside"),
])
def test_implausible_mu_maps_are_refused(bins, scale, settings, words):
    expect_refusal(run(bins, f"data.attenuation={save_map(scale)}", *settings, status=3), words)


def test_units_of_the_mu_map(bins):
    run(bins, f"data.attenuation={save_map()}", "output.file=cm.h5")
    run(bins, f"data.attenuation={save_map(0.1)}", "data.attenuation_units=1/mm")
    assert distance(read(), read(file="cm.h5")) < 1e-6


def test_conventions_of_normalisation_and_additive_terms(bins, ring):
    rng = np.random.default_rng(2)
    factors = rng.uniform(0.5, 2, ring.count**2) * (rng.random(ring.count**2) > 0.1)
    terms = rng.uniform(0, 3, ring.count**2) * (factors > 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        save("ours.h5", multiplicative=factors, randoms=terms / 4, scatter=3 * terms / 4)
        save("stir.h5", normalisation=1 / factors, additive=np.nan_to_num(terms / factors))
    run(bins, "data.multiplicative=ours.h5", "data.randoms=ours.h5", "data.scatter=ours.h5",
        "output.file=first.h5")
    stir = ["data.normalisation=stir.h5", "data.additive=stir.h5", "data.additive_convention=stir"]
    expect_refusal(run(bins, *stir, status=2), "data.normalisation_convention")
    run(bins, *stir, "data.normalisation_convention=inverse")
    assert np.isfinite(read()).all() and distance(read(), read(file="first.h5")) < 1e-6


def test_frames_in_one_pass_have_their_own_durations(bins):
    counts = read("counts", "counts.h5")
    save("counts.h5", counts=np.outer([2, 5, 30], counts))
    run(bins, "frames.duration_s=[2, 5, 30]", "calibration.factor=7", "matrix.symmetry=false",
        "solver.iterations=15")
    assert distance(read()[0], read()[2]) < 1e-5
    assert read()[1, 1:6, 6:10, 8:12].mean() == pytest.approx(7, rel=0.02)
    expect_refusal(run(bins, "calibration.factor=7", status=2), "frames.duration_s is needed")


def test_masks_and_thresholds_hold_voxels_at_zero(bins):
    run(bins, "output.file=whole.h5")
    run(bins, "image.sensitivity_threshold=0.4")
    low = read("sensitivity") <= 0.4 * read("sensitivity").max()
    assert read(file="whole.h5")[low].any() and not read()[low].any() and read()[~low].any()
    mask = np.zeros((7, 18, 19))
    mask[:, 1:16, 3:] = 1
    save("mask.h5", image=mask)
    for algorithm in ("osem", "svrg"):
        run(bins, "image.mask=mask.h5", f"solver.algorithm={algorithm}")
        assert not read()[mask == 0].any() and read()[3, 8, 10] > 0.5


@pytest.mark.parametrize("size", [16, 17])
def test_even_and_odd_grids_are_filled_to_their_borders(size):
    scanner = {"rings": 2, "modules": 40, "crystal_size_mm": [4, 4]}
    run(write_deck(sections={"scanner.layers": {"radius_mm": 30, "depth_mm": 4}}, scanner=scanner,
                   image={"shape": [size, size, 2], "voxel_size_mm": [2, 2, 4]},
                   matrix={"model": "ray"}, simulation={"noise": False},
                   phantom={"kind": "cylinder", "radius_mm": 100, "length_mm": 100}))
    assert np.allclose(read(), 1, rtol=1e-4)


@pytest.mark.parametrize("setting, words", [
    ("image.voxel_size_mm=[2, 2, 2]", "was built for 19 x 18 x 7"),
    ("image.centre_mm=[10, 0, 0]", "was built for"),
    ("scanner.crystals=wide.txt", "other crystals")])
def test_a_deck_cannot_relabel_a_stored_matrix(bins, setting, words):
    run(bins, "job=pet-matrix", "output.file=a.h5")
    Rings(radius=70).save("wide.txt")
    expect_refusal(run(bins, "matrix.file=a.h5", setting, status=3), words)


def test_a_mu_map_with_its_corner_at_the_origin_is_refused(bins):
    mu = np.full((20, 20, 20), 0.096)
    mu[0, 0, 0] = -1e-6
    nibabel.save(nibabel.Nifti1Image(mu, np.diag([3, 3, 3, 1])), "mu.nii")
    expect_refusal(run(bins, "data.attenuation=mu.nii", status=3), '"clip"')
    done = run(bins, "data.attenuation=mu.nii", "data.negative_counts=clip", status=3)
    expect_refusal(done, "misses the activity", "its origin")
