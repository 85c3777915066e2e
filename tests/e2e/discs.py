"""A ring of crystals around discs of activity, with exact chords and curves from SciPy.

As a program, it writes the data of the decks in inputs/pet into the present folder.
"""
import h5py
import nibabel
import numpy as np
import scipy.integrate
from rings import Rings
from support import write_deck

RING = Rings(around=128, rings=1, radius=60)
SIDE, VOXEL_MM, HALF_LIFE = 44, 2.0, 6586.2
Y, X = (np.indices((SIDE, SIDE)) - (SIDE - 1) / 2) * VOXEL_MM
# Each is x, y and a radius. The others lie within the body, and the anatomy lacks the lesion.
DISCS = {"body": (0, 0, 38), "tumour": (16, 10, 11), "artery": (-18, 8, 10),
         "lesion": (4, -22, 5), "node": (-14, -14, 4.5)}
DURATIONS = [20] * 6 + [60] * 3 + [300] * 11
ENDS = np.r_[0, np.cumsum(DURATIONS)]


def within(name, margin=0):
    x, y, radius = DISCS[name]
    return np.hypot(X - x, Y - y) < radius + margin


def background():
    return within("body", -6) & ~np.any([within(name, 5) for name in list(DISCS)[1:]], axis=0)


def chords(x, y, radius):
    """For the pair a < b, in row a * crystals + b."""
    a, b = np.divmod(np.arange(RING.count**2), RING.count)
    way = RING.xyz[b, :2] - RING.xyz[a, :2]
    off = (x - RING.xyz[a, 0]) * way[:, 1] - (y - RING.xyz[a, 1]) * way[:, 0]
    return 2 * (a < b) * np.sqrt(np.maximum(0, radius**2 - off**2 / (way**2).sum(1).clip(1e-9)))


def project(**values):
    """Each disc has its value, or its values in the frames. One that is not named is the body's."""
    return sum(np.multiply.outer(value - (name != "body") * values["body"], chords(*DISCS[name]))
               for name, value in values.items())


def save_anatomy(file="anatomy.nii.gz", noise=0):
    """In Hounsfield units, on a finer grid of its own."""
    x, y = np.mgrid[-45:45:0.75, -47:47:0.75]
    values = np.random.default_rng(1).normal(-1000, noise, x.shape)
    for name, step in {"body": 1030, "tumour": 40, "artery": -30, "node": 60}.items():
        values += step * (np.hypot(x - DISCS[name][0], y - DISCS[name][1]) < DISCS[name][2])
    affine = nibabel.affines.from_matvec(np.diag([0.75, 0.75, 9]), [-45, -47, 0])
    nibabel.Nifti1Image(values[..., None].astype("f4"), affine).to_filename(file)
    return file


def plasma(seconds):
    """In Bq/ml, after Feng, Huang and Wang (Int. J. Biomed. Comput. 32, 95, 1993)."""
    t = np.maximum(seconds, 0) / 60
    return 100 * ((851 * t - 42.7) * np.exp(-4.13 * t) + 21.9 * np.exp(-0.119 * t)
                  + 20.8 * np.exp(-0.0104 * t))


def tissue(k1=0.0, k2=0.0, k3=0.0, blood=0.0):
    """The decays for each ml in each frame, of two compartments and some blood."""
    def change(seconds, state):
        free, bound, _ = state
        return [(k1 * plasma(seconds) - (k2 + k3) * free) / 60, k3 * free / 60,
                (free + bound + blood * plasma(seconds)) * 0.5**(seconds / HALF_LIFE)]
    return np.diff(scipy.integrate.solve_ivp(change, ENDS[[0, -1]], [0, 0, 0], t_eval=ENDS,
                                             rtol=1e-8, max_step=10).y[2])


def trapped():
    return project(body=tissue(0.1, 0.4, 0.02, 0.04), tumour=tissue(0.15, 0.3, 0.1, 0.06),
                   artery=tissue(blood=1))


SLOPES = {"body": 0.1 * 0.02 / 0.42, "tumour": 0.15 * 0.1 / 0.4}
SAMPLES = np.r_[0:120:3, 120:600:30, 600:3601:200]


def save_blood(file="blood.tsv"):
    np.savetxt(file, np.c_[SAMPLES, plasma(SAMPLES)], "%.6g", "\t", comments="",
               header="time\tplasma_radioactivity")
    return file


def spots():
    return project(body=1, tumour=3, artery=0.3, lesion=4, node=4)


def deck(counts, **sections):
    with h5py.File("counts.h5", "w") as f:
        f["counts"] = counts.astype("f4")
    return write_deck(sections={
        "data": {"prompts": "counts.h5"}, "scanner": {"crystals": RING.save(), "from_data": False},
        "matrix": {"model": "ray"},
        "image": {"shape": [SIDE, SIDE, 1], "voxel_size_mm": [VOXEL_MM] * 3}, **sections})


if __name__ == "__main__":
    generator = np.random.default_rng(1)
    with h5py.File("discs.h5", "w") as scans:
        for dataset, means in {"dynamic": trapped() / 2e5, "static": spots()}.items():
            scans.create_dataset(dataset, data=generator.poisson(means).astype("u2"),
                                 compression=9, shuffle=True, chunks=means.shape)
    np.savetxt("discs-crystals.txt", RING.xyz, "%.4f", header="x y z")
    save_anatomy("discs-anatomy.nii.gz")
    save_blood("discs-blood.tsv")
