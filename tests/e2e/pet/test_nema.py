"""NEMA's phantom, drawn and measured again with NumPy."""
import h5py
import numpy as np
import pytest
import scipy.ndimage
import scipy.sparse
from support import expect_refusal, full_speed, read, run, save, save_matrix, write_deck

DIAMETERS = np.array([10, 13, 17, 22, 28, 37])
SHAPE, VOXEL = np.array([76, 76, 26]), np.array([4, 4, 8])


def places(axis, samples=1):
    count = SHAPE[axis] * samples
    return (np.arange(count) - (count - 1) / 2) * VOXEL[axis] / samples


def wall_distance(x, y):
    return np.where(y < 35, 147 - np.hypot(x, y - 35),
                    77 - np.hypot(np.maximum(abs(x) - 70, 0), y - 35))


def spheres(centre, angle=0, sense=1):
    angles = np.radians(angle + sense * 60 * np.arange(-5, 1))
    return centre + 57.2 * np.c_[np.cos(angles), np.sin(angles), 0 * angles]


def phantom(centre, balls, turn=1, end=1):
    """With `turn` its flat side is at -y, and with `end` its short end at -z."""
    z, y, x = np.meshgrid(*(places(k, 3) for k in (2, 1, 0)), indexing="ij", sparse=True)
    u, v, w = x - centre[0], turn * (y - centre[1]), end * (z - centre[2])
    fine = 1.0 * ((wall_distance(u, v) > 0) & (np.hypot(u, v) > 25) & (w > -110) & (w < 70))
    for (a, b, c), diameter in zip(balls, DIAMETERS):
        fine += 3 * ((x - a)**2 + (y - b)**2 + (z - c)**2 < diameter**2 / 4)
    return fine.reshape(SHAPE[2], 3, SHAPE[1], 3, SHAPE[0], 3).mean(axis=(1, 3, 5))


def deck_with(image=None, **more):
    """The matrix is the identity, so the result is the counts."""
    save_matrix("a.h5", scipy.sparse.identity(SHAPE.prod(), format="csr"))
    if image is not None:
        save("scan.h5", counts=image.ravel())
        more |= {"data": {"prompts": "scan.h5"}, "analysis": {"nema_ratio": 4}}
    return write_deck(matrix={"file": "a.h5"}, solver={"iterations": 1},
                      image={"shape": SHAPE.tolist(), "voxel_size_mm": VOXEL.tolist()}, **more)


def circle(image, centre, diameter):
    within = np.hypot(places(0, 8) - centre[0], places(1, 8)[:, None] - centre[1]) < diameter / 2
    weights = within.reshape(SHAPE[1], 8, SHAPE[0], 8).sum(axis=(1, 3))
    return (weights * image[abs(places(2) - centre[2]).argmin()]).sum() / weights.sum()


@full_speed
def test_the_simulated_phantom_has_the_standards_sizes():
    centre = np.array([2, -6, 12])
    run(deck_with(phantom={"kind": "nema-iq", "centre_mm": centre.tolist()},
                  simulation={"noise": False}))
    drawn = read("phantom")
    body = (np.pi * (147**2 + 77**2) / 2 + 140 * 77 - np.pi * 25**2) * 180
    assert drawn.sum() * VOXEL.prod() == pytest.approx(
        body + 3 * np.pi / 6 * (DIAMETERS**3).sum(), rel=1e-3)
    assert abs(drawn - phantom(centre, spheres(centre))).mean() < 0.01
    assert read("nema/sphere_centres_mm") == pytest.approx(spheres(centre))
    assert abs(read("nema/lung_residual")).max() < 1e-6 > read("nema/background_variability").max()
    assert 0.9 < read("nema/contrast_recovery")[-1] < 1


@full_speed
@pytest.mark.parametrize("angle, sense, turn, end", [(0, 1, 1, 1), (131, -1, -1, -1)])
def test_a_scan_is_found_and_measured_as_the_standard_says(angle, sense, turn, end):
    centre = np.array([3, 8 * turn, 13 * end])
    balls = spheres(centre, angle, sense)
    blurred = scipy.ndimage.gaussian_filter(phantom(centre, balls, turn, end), 2.5 / VOXEL[::-1])
    image = np.random.default_rng(1).poisson(200 * blurred + 10).astype(float)
    run(deck_with(image))
    with h5py.File("result.h5") as f:
        found = {name: values[()] for name, values in f["nema"].items()}
    assert abs(found["sphere_centres_mm"] - balls).max() < 1.5
    circles = found["background_centres_mm"]
    assert len(circles) == 12
    assert wall_distance(circles[:, 0] - centre[0], turn * (circles[:, 1] - centre[1])).min() > 32.5
    gaps = np.linalg.norm(circles[:, None] - found["sphere_centres_mm"], axis=2) - DIAMETERS / 2
    assert gaps.min() >= 15 + 37 / 2

    for i, diameter in enumerate(DIAMETERS):
        means = [circle(image, place + [0, 0, shift], diameter)
                 for place in circles for shift in (-20, -10, 0, 10, 20)]
        hot = circle(image, found["sphere_centres_mm"][i], diameter)
        assert found["contrast_recovery"][i] == pytest.approx(
            (hot / np.mean(means) - 1) / 3, rel=0.01)
        assert found["background_variability"][i] == pytest.approx(
            np.std(means, ddof=1) / np.mean(means), rel=0.02)
    along = end * (found["lung_z_mm"] - centre[2])
    assert -81 < along.min() < -72 and 32 < along.max() < 41
    assert found["lung_residual"].mean() == pytest.approx(10 / 210, rel=0.05)


@full_speed
def test_another_object_gets_no_figures():
    centre = np.zeros(3)
    for image in (phantom(centre, []), phantom(centre, spheres(centre)[[0, 1, 2, 5, 3, 4]])):
        assert "NEMA's figures are left out" in run(deck_with(100 * image)).stderr
        with h5py.File("result.h5") as f:
            assert "nema" not in f


def test_the_phantoms_own_map_is_water_and_is_kept(scanner_deck):
    run(scanner_deck, "job=pet-simulate", "data.attenuation=phantom", "output.file=ball.h5")
    with h5py.File("ball.h5") as f:
        volume = f["attenuation"][()].sum() * f["attenuation"].attrs["voxel_size_mm"].prod() / 0.096
    assert volume == pytest.approx(4 / 3 * np.pi * 3**3, rel=0.01)
    run(scanner_deck, "job=pet-simulate", "data.attenuation=ball.h5")
    assert np.array_equal(read("counts"), read("counts", "ball.h5"))


@pytest.mark.parametrize("settings, words", [
    (["phantom.kind=nema-iq"], "sizes are fixed"), (["phantom.ratio=4"], "only for kind"),
    (["analysis.nema_ratio=4"], "not for a simulated shape")])
def test_keys_that_do_not_fit(scanner_deck, settings, words):
    expect_refusal(run(scanner_deck, *settings, status=2), words)


def test_what_a_scan_lacks(stored):
    expect_refusal(run(stored.deck, "analysis.nema_ratio=4", status=2), "at least 264 x 194 x 41")
    expect_refusal(run(stored.deck, "data.attenuation=phantom", status=2), "only with a shape")
