"""A head that moves in a scanner of rings, by Monte Carlo in NumPy and SciPy.

As a program, it writes the data of the decks in inputs/pet into the present folder.
"""
import h5py
import nibabel
import numpy as np
from rings import MM_PER_PS, Rings, save_events
from scipy.spatial.transform import Rotation
from support import write_deck

RING = Rings(around=96, rings=14, radius=76, pitch=5)
SHAPE, VOXEL_MM, SECONDS, HALF_LIFE, FWHM_PS = [36, 36, 24], 2.5, 60, 60, 120
HEAD, MU_PER_MM = np.array([40, 30, 22]), 0.018  # As dense as bone, so that its map matters.
SPOTS, SPOT_SIGMA = np.array([[22, 6, 5], [-20, -10, -6], [-4, 17, -4]]), 2.5
POINTS = np.moveaxis(np.indices(SHAPE[::-1])[::-1], 0, -1) * VOXEL_MM
POINTS = POINTS - POINTS.mean(axis=(0, 1, 2))
# One sector counts half as much, wherever the head is.
EFFICIENCIES = np.where(RING.number < 20, 0.5, 1)


class Poses:
    """Each holds from its time on."""

    def __init__(self, times, shifts, degrees):
        self.times, self.shifts = np.asarray(times, float), np.asarray(shifts, float)
        self.turns = Rotation.from_rotvec(np.radians(degrees))

    def at(self, times):
        rows = np.searchsorted(self.times, times, "right") - 1
        return self.turns.as_matrix()[rows], self.shifts[rows]

    def save(self, file="poses.csv"):
        np.savetxt(file, np.c_[self.times, self.shifts, np.roll(self.turns.as_quat(), 1, axis=1)],
                   "%.8f", ",", header="time_s,tx_mm,ty_mm,tz_mm,qw,qx,qy,qz", comments="")
        return file


def along_path(parts):
    """To 20 mm and 10 degrees, at even steps of time."""
    return Poses(np.arange(len(parts)) * SECONDS / len(parts), np.outer(parts, [12, -9.6, 12.8]),
                 np.outer(parts, [4.8, 6, -6.4]))


STILL = along_path([0])
STREAMED = "data.stream=true", "matrix.rays=1"
# Few pairs and voxels, for what needs no sharp image.
COARSE = ("image.shape=[12, 12, 8]", "image.voxel_size_mm=[7.5, 7.5, 7.5]", "matrix.rays=1",
          "scanner.min_angle_deg=110", "solver.subsets=2")
DECAYS = 3_000_000


def decays(count, rng):
    points = rng.uniform(-1, 1, (2 * count, 3))
    points = HEAD * points[np.linalg.norm(points, axis=1) < 1][:count]
    points[:count // 8] = rng.normal(SPOTS[np.arange(count // 8) % 3], SPOT_SIGMA)
    return points


def detect(points, times, turns, shifts, rng, head=HEAD):
    """The events of decays at points of the head, which attenuates them. Its turns may stretch."""
    heading, rise = rng.uniform(0, 2 * np.pi, len(points)), rng.uniform(-0.5, 0.5, len(points))
    way = np.c_[np.sqrt(1 - rise**2)[:, None] * np.c_[np.cos(heading), np.sin(heading)], rise]
    # The inverse times the determinant, which also thins the tissue by that.
    backs = np.cross(turns[:, :, [1, 2, 0]], turns[:, :, [2, 0, 1]], axis=1)
    p, d = points / head, np.einsum("nji,nj->ni", backs, way) / head
    a, b, c = (d * d).sum(1), (p * d).sum(1), (p * p).sum(1) - 1
    chance = np.exp(-MU_PER_MM * 2 * np.sqrt((b * b - a * c).clip(0)) / a)
    p = np.einsum("nij,nj->ni", turns, points) + shifts
    a, b, c = 1 - rise**2, (p * way)[:, :2].sum(1), (p * p)[:, :2].sum(1) - RING.radius**2
    crystals = []
    for side in (-1, 1):
        x, y, z = (p + ((side * np.sqrt(b * b - a * c) - b) / a)[:, None] * way).T
        ring = np.rint(z / RING.pitch + (RING.rings - 1) / 2).astype(int)
        number = np.rint(np.arctan2(y, x) / (2 * np.pi) * RING.around).astype(int) % RING.around
        chance *= EFFICIENCIES[number] * (ring >= 0) * (ring < RING.rings)
        crystals.append(ring * RING.around + number)
    tof = b / a / MM_PER_PS + rng.normal(0, FWHM_PS / 2.3548, len(points))
    seen = np.flatnonzero(rng.random(len(points)) < chance)
    seen = seen[np.argsort(times[seen])]
    return {"first": crystals[0][seen], "second": crystals[1][seen], "time_s": times[seen],
            "tof_ps": tof[seen].astype("f4")}


def decay_times(count, rng):
    return -HALF_LIFE * np.log2(rng.uniform(0.5**(SECONDS / HALF_LIFE), 1, count))


def scan(poses, count=1_000_000, seed=1):
    rng = np.random.default_rng(seed)
    points, times = decays(count, rng), decay_times(count, rng)
    return detect(points, times, *poses.at(times), rng)


def save_image(file, values, shift=0, **options):
    with h5py.File(file, "w") as f:
        f.create_dataset("image", data=values.astype("f4"), **options)
        f["image"].attrs.update(voxel_size_mm=[VOXEL_MM] * 3, origin_mm=POINTS[0, 0, 0] + shift)
    return file


def save_map(file="mu.h5", head=HEAD):
    corners = (np.indices((3, 3, 3)).reshape(3, -1).T - 1) * VOXEL_MM / 3
    inside = sum(np.linalg.norm((POINTS + c) / head, axis=-1) < 1 for c in corners) / 27
    return save_image(file, 10 * MU_PER_MM * inside, compression=9)


def save_field(file, matrix, shift, axes=(1, 1, 1)):
    """Its vectors and its places are along the scanner's axes, times `axes`."""
    corners = 120 * np.moveaxis(np.indices((2, 2, 2)), 0, -1) - 60.0
    mm = (corners @ matrix.T + shift - corners) * axes
    affine = nibabel.affines.from_matvec(120.0 * np.diag(axes), -60.0 * np.array(axes))
    image = nibabel.Nifti1Image(mm[:, :, :, None].astype("f4"), affine)
    image.header.set_intent("displacement vector")
    image.to_filename(file)
    return file


def save_crystals(file="crystals.txt"):
    np.savetxt(file, np.c_[RING.xyz, EFFICIENCIES], "%.6g", header="x y z efficiency")
    return file


def deck(events, **sections):
    save_events(**events, attributes={"duration_s": SECONDS, "tof_fwhm_ps": FWHM_PS})
    return write_deck(sections={
        "data": {"events": "events.h5", "attenuation": save_map()},
        "scanner": {"crystals": save_crystals(), "from_data": False}, "matrix": {"rays": 2},
        "calibration": {"half_life_s": HALF_LIFE}, "solver": {"iterations": 2, "subsets": 8},
        "image": {"shape": SHAPE, "voxel_size_mm": [VOXEL_MM] * 3}, **sections})


def measures(image):
    """The activity in all, and in the middle; and the spots' places and widths."""
    offsets = POINTS[..., None, :] - SPOTS
    distance = np.linalg.norm(offsets, axis=-1)
    flat = (np.linalg.norm(POINTS / HEAD, axis=-1) < 0.8) & (distance.min(-1) > 11)
    excess = (image - image[flat].mean())[..., None] * (distance < 8)
    places = np.einsum("zyxs,zyxsa->sa", excess, offsets) / excess.sum(axis=(0, 1, 2))[:, None]
    widths = np.sqrt(np.einsum("zyxs,zyxsa->a", excess, offsets**2) / excess.sum())
    return {"total": image.sum(), "flat": image[flat].mean(), "spots": excess.sum(),
            "places": places, "widths": widths}


def expect_as_still(image, wanted):
    found = measures(image)
    print({name: np.round(found[name] / wanted[name], 3) for name in ("widths", "total", "flat")})
    assert abs(found["widths"] / wanted["widths"] - 1).max() < 0.05
    assert all(abs(found[name] / wanted[name] - 1) < 0.02 for name in ("total", "flat"))
    assert abs(found["places"]).max() < 0.4


if __name__ == "__main__":
    GATES = np.array([0, 1, 2, 3, 3, 2, 1, 0])
    NOD = along_path(GATES / 3)
    NOD.save("head-poses.csv")
    np.savetxt("head-gates.csv", np.c_[NOD.times, GATES], "%g", ",", header="time_s,gate",
               comments="")
    for gate in range(4):
        save_field(f"head-field{gate}.nii.gz", NOD.turns[gate].as_matrix(), NOD.shifts[gate])
    listed = scan(NOD, 800_000)
    with h5py.File("head.h5", "w") as scan_file:
        lists = scan_file.create_group("events")
        lists.attrs["duration_s"] = SECONDS
        for name, values in {"crystal1": listed["first"].astype("u2"),
                             "crystal2": listed["second"].astype("u2"),
                             "time_s": np.floor(10 * listed["time_s"]) / 10}.items():
            lists.create_dataset(name, data=values, compression=9, shuffle=True,
                                 chunks=values.shape)
    save_map("head-mu.h5")
    save_crystals("head-crystals.txt")
