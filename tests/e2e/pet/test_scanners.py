"""With only the events, the scanner and the mu map, any scanner must give the right image."""
import h5py
import nibabel
import numpy as np
import pytest
from photons import MU_WATER, Modules, madpet2, row
from rings import centroid, save_events
from support import full_speed, run, write_deck

RADIUS, COLD, COLD_RADIUS, EVENTS = 26, (10, 0, 0), 8, 2500000

# The tables give no directions, and no more than a user would know.
SCANNERS = {
    "ring": (Modules(96, row(1, 0), row(10, 3), 2.9, [(45, 10)]), "x y z depth"),
    "blocks": (Modules(10, row(8, 3), np.r_[row(8, 3) - 18, row(8, 3) + 18], 2.9, [(45, 10)]),
               "x y z module depth"),
    "panels": (Modules(4, row(28, 3.2), row(10, 3.2), 3.1, [(48, 10)]), "x y z module depth"),
    "layers": (madpet2(12), "x y z module layer depth width height"),
}


def scan(scanner, events, seed=1):
    """A cylinder of water as long as the scanner, with a cold sphere."""
    rng = np.random.default_rng(seed)
    found = []
    while sum(len(first) for first, _ in found) < events:
        area, turn, along = rng.random((3, 100000), "f4")
        radius, angle = RADIUS * np.sqrt(area), 2 * np.pi * turn
        points = np.array([radius * np.cos(angle), radius * np.sin(angle),
                           scanner.half_length() * (2 * along - 1)])
        hot = ((points - np.array(COLD, "f4")[:, None])**2).sum(axis=0) > COLD_RADIUS**2
        found.append(scanner.coincidences(points.compress(hot, 1).T, RADIUS, rng, water=RADIUS))
    save_events(*(np.concatenate(side) for side in zip(*found)))
    x, y = np.meshgrid(row(240, 0.25), row(240, 0.25))
    mu = np.repeat(10 * MU_WATER * (np.hypot(x, y) < RADIUS)[..., None], 2, axis=2)
    affine = nibabel.affines.from_matvec(np.diag([0.25, 0.25, 50]), [x.min(), y.min(), -25])
    nibabel.Nifti1Image(mu.astype("f4"), affine).to_filename("mu.nii")


def figures(half_length):
    """The means of slabs and of shells, and of the cold sphere's core, over the cylinder's."""
    with h5py.File("result.h5") as f:
        image, keys = f["image"][()], dict(f["image"].attrs)
    z, y, x = np.meshgrid(*[keys["origin_mm"][i] + keys["voxel_size_mm"][i] * np.arange(n)
                            for i, n in zip((2, 1, 0), image.shape)], indexing="ij")
    r, apart = np.hypot(x, y), np.sqrt((x - COLD[0])**2 + y**2 + z**2)
    end = half_length - 3
    warm = (r < RADIUS - 4) & (abs(z) < end) & (apart > COLD_RADIUS + 3)

    def means(values, edges):
        return np.array([image[warm & (values >= low) & (values < high)].mean()
                         for low, high in zip(edges, edges[1:])]) / image[warm].mean()

    return (means(z, np.linspace(-end, end, int(end / 2) + 1)), means(r, [0, 6, 10, 14, 18, 22]),
            image[apart < COLD_RADIUS - 3].mean() / image[warm].mean())


@full_speed
@pytest.mark.parametrize("name", SCANNERS)
def test_a_uniform_cylinder_is_flat_and_its_cold_sphere_is_cold(name):
    scanner, columns = SCANNERS[name]
    # The ring's innermost shell is 2.4% high, and EVENTS would scatter it by 1.5%.
    scan(scanner, 3 * EVENTS if name == "ring" else EVENTS)
    run(write_deck(data={"events": "events.h5", "attenuation": "mu.nii"},
                   scanner={"crystals": scanner.save(columns)}))
    slabs, shells, cold = figures(scanner.half_length())
    print(name, "slabs", slabs.round(3), "shells", shells.round(3), "cold", cold)
    assert abs(slabs - 1).max() < 0.04
    assert abs(shells - 1).max() < 0.04
    assert cold < 0.15


@pytest.mark.parametrize("axes", [[0, 1, 2], [0, 2, 1]], ids=["facing y", "facing z"])
def test_the_grid_covers_all_between_two_wide_panels(axes):
    scanner, rng = Modules(2, row(24, 4), row(8, 4), 3.9, [(15, 4)]), np.random.default_rng(2)
    sources = np.array([[0, 0, 0], [34, 3, 4]])
    points = sources[rng.integers(2, size=60000)] + rng.normal(0, 1, (60000, 3))
    ways = rng.normal(size=points.shape)
    ways /= np.linalg.norm(ways, axis=1)[:, None]
    ends = []
    for sign in (1, -1):  # These photons stop in the middle of the panels.
        hit = points + ways * ((17 * sign - points[:, 1]) / ways[:, 1])[:, None]
        place, ring = np.floor(hit[:, 0] * -sign / 4 + 12), np.floor(hit[:, 2] / 4 + 4)
        seen = (abs(hit[:, 0]) < 48) & (abs(hit[:, 2]) < 16)
        ends.append(np.where(seen, place + 24 * ((sign > 0) + 2 * ring), -1).astype(int))
    save_events(*(end[np.minimum(*ends) >= 0] for end in ends))
    np.savetxt("crystals.txt", np.c_[tuple(scanner.columns()[name] for name in "xyz")][:, axes])
    run(write_deck(data={"events": "events.h5"}, scanner={"crystals": "crystals.txt"}))
    assert centroid()[axes] == pytest.approx(sources.mean(axis=0), abs=1.5)
