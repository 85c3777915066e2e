"""Kernel EM, Bowsher's weights, BSREM, and a resolution that varies."""
import discs
import h5py
import numpy as np
import pytest
from discs import within
from rings import centroid, save_events
from support import ROOT, distance, expect_refusal, full_speed, load_matrix, read, run, save

GUIDED = {"kem": ["solver.algorithm=kem"],
          "bowsher": ["solver.algorithm=bsrem", "prior.beta=12"]}
VARYING = ("image.resolution=[{radius_mm=2, radial_mm=1.5, tangential_mm=1.5, axial_mm=1},"
           "{radius_mm=10, radial_mm=4, tangential_mm=2, axial_mm=2.5}]")


def figures():
    """Over frames that differ only in noise: that of the background, and the two contrasts."""
    images = read()[:, 0]
    level = images[:, discs.background()].mean()
    return (np.sqrt(images[:, discs.background()].var(axis=0, ddof=1).mean()) / level,
            *((images[:, within(name)].mean() / level - 1) / 3 for name in ("node", "lesion")))


@full_speed
def test_anatomy_gives_more_contrast_at_equal_noise():
    counts = np.random.default_rng(1).poisson(discs.spots(), (8, discs.RING.count**2))
    deck = discs.deck(counts, solver={"iterations": 10, "subsets": 8})
    filtered = []
    for fwhm in (16, 12, 9, 7, 5, 3, 0):
        run(deck, f"output.filter_fwhm_mm={fwhm}")
        filtered.append(figures())
    noises, contrasts, _ = np.transpose(filtered)
    for name, settings in GUIDED.items():
        run(deck, *settings, f"prior.anatomy={discs.save_anatomy(noise=5)}")
        noise, node, lesion = figures()
        print(name, noise, node, lesion, "OSEM", np.interp(noise, noises, contrasts))
        assert noises[0] < noise < noises[-1] / 2
        assert node > 1.1 * np.interp(noise, noises, contrasts)
        assert lesion > 0.5 and 3 * lesion > 10 * noise
        assert read()[:, 0, discs.background()].mean() == pytest.approx(1, rel=0.03)


@full_speed
@pytest.mark.parametrize("guided", [False, True])
def test_bsrem_and_svrg_reach_the_same_image(guided):
    deck = discs.deck(np.random.default_rng(1).poisson(discs.spots()), solver={"algorithm": "svrg"},
                      prior={"beta": 3, **({"anatomy": discs.save_anatomy()} if guided else {})})
    run(deck, "solver.iterations=60", "output.file=svrg.h5")
    run(deck, "solver.algorithm=bsrem")
    print("by default", distance(read(), read(file="svrg.h5")))
    run(deck, "solver.algorithm=bsrem", "solver.iterations=200")
    print("at 200", distance(read(), read(file="svrg.h5")))
    assert distance(read(), read(file="svrg.h5")) < 0.01


def places(shape):
    """[voxel][xyz], on the grid of the small scanner."""
    return 1.25 * (np.indices(shape).reshape(3, -1).T - (np.array(shape) - 1) / 2)[:, ::-1]


def kernel(anatomy, seen):
    steps = (places(seen.shape)[:, None] - places(seen.shape)) / 1.25
    near, gaps = abs(steps).max(axis=2) < 2.5, abs(anatomy.ravel()[:, None] - anatomy.ravel())
    last = np.ceil(40 * (near.sum(axis=1) - 1) / 124).astype(int)
    limits = np.sort(np.where(near, gaps, np.inf))[np.arange(seen.size), last]
    k = near * (gaps <= limits[:, None]) * 0.5**(4 * (steps**2).sum(axis=2) / 9)
    k *= np.outer(seen, seen)
    return k / k.sum(axis=1, keepdims=True).clip(1e-300)


def spread(shape):
    """Each column is the Gaussian of its voxel, which is normalised on a larger grid."""
    def gaussians(offsets):
        x, y, _ = places(shape).T
        widths = [np.interp(np.hypot(x, y), [2, 10], ends) / 2.35482
                  for ends in ([1.5, 4], [1.5, 2], [1, 2.5])]
        turned = (offsets[..., 0] + 1j * offsets[..., 1]) * np.exp(-1j * np.arctan2(y, x))
        squares = [(turned.real / widths[0])**2 + (turned.imag / widths[1])**2,
                   (offsets[..., 2] / widths[2])**2]
        return np.prod([np.exp(-s / 2) * (s <= 3.5**2) for s in squares], axis=0)
    return (gaussians(places(shape)[:, None] - places(shape))
            / gaussians(places((7, 11, 11))[:, None]).sum(axis=0))


def test_the_kernel_and_the_varying_blur_are_their_definitions(scanner_deck):
    shape, grid = (4, 12, 13), "image.shape=[13, 12, 4]"
    anatomy = np.random.default_rng(1).integers(-50, 50, shape)
    save("anatomy.h5", image=anatomy)
    run(scanner_deck, grid, "job=pet-matrix", "output.file=a.h5")
    run(scanner_deck, grid, "job=pet-simulate", "output.file=scan.h5")
    run(scanner_deck, grid, "data.prompts=scan.h5", "image.outside=false", "solver.subsets=1",
        "solver.algorithm=kem", "prior.anatomy=anatomy.h5", VARYING)
    counts, seen = read("counts", "scan.h5"), read("sensitivity") > 0
    k = kernel(anatomy, seen)
    a = load_matrix("a.h5") @ spread(shape) @ k
    x = 1.0 * seen.ravel()
    for _ in range(6):
        x *= a.T @ (counts / (a @ x).clip(1e-300)) / a.sum(axis=0).clip(1e-300)
    assert distance(read(), k @ x) < 1e-5


@pytest.mark.parametrize("name", GUIDED)
def test_streamed_events_with_times_of_flight_resume_and_split_over_ranks(ring, name):
    first, second, tof = ring.blob(decays=8000)
    save_events(first, second, tof_ps=tof, attributes={"tof_fwhm_ps": 80})
    deck = ring.deck(matrix={"rays": 1}, solver={"iterations": 3, "subsets": 3})
    settings = [*GUIDED[name], "data.stream=true", f"prior.anatomy={discs.save_anatomy()}", VARYING,
                "prior.kernel_fwhm_mm=3"]  # The source is no thicker.
    run(deck, *settings)
    whole = read()
    assert np.linalg.norm(centroid() - [9, -6, 2.5]) < 0.7
    run(deck, *settings, "solver.iterations=2", "checkpoint.every_iterations=1")
    expect_refusal(run(deck, *settings, "prior.neighbours=5", restart="auto", status=3), "solver")
    assert "resuming" in run(deck, *settings, restart="auto").stdout
    assert np.array_equal(read(), whole)
    run(deck, *settings, ranks=2)
    assert distance(read(), whole) < 1e-4


def test_what_cannot_guide_is_refused():
    deck = discs.deck(discs.spots(), solver={"algorithm": "kem"})
    expect_refusal(run(deck, status=2), "prior.anatomy", "is needed")
    anatomy = f"prior.anatomy={discs.save_anatomy()}"
    expect_refusal(run(deck, anatomy, "prior.beta=1", status=2), "prior.beta", "bsrem")
    expect_refusal(run(deck, anatomy, VARYING.replace("=2,", "=12,", 1), status=2), "rising")
    with h5py.File("far.h5", "w") as f:
        f["image"] = np.arange(8.0).reshape(2, 2, 2)
        f["image"].attrs.update(voxel_size_mm=[1, 1, 1], origin_mm=[0, 0, 100])
    expect_refusal(run(deck, "prior.anatomy=far.h5", status=3), "far.h5", "shows nothing")


@full_speed
@pytest.mark.parametrize("name", ["bsrem", "bowsher", "kernel-em"])
def test_the_decks_of_the_inputs(name):
    run(ROOT / f"inputs/pet/{name}.toml")
    assert read(file=f"{name}.h5")[0, within("tumour", -4)].mean() == pytest.approx(3, rel=0.05)
