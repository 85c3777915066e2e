"""A scanner of rings and its events, in NumPy alone, with writers for the list-mode formats."""
from pathlib import Path

import h5py
import numpy as np
from support import write_deck

MM_PER_PS = 0.149896229


class Rings:
    """Crystal c of ring r is number r * around + c. Crystal 0 is on +x, unlike recko's own."""

    def __init__(self, around=48, rings=5, radius=40.0, pitch=4.0):
        self.around, self.rings, self.radius, self.pitch = around, rings, radius, pitch
        self.count = around * rings
        self.ring, self.number = np.divmod(np.arange(self.count), around)
        angle = 2 * np.pi * self.number / around
        self.xyz = np.c_[radius * np.cos(angle), radius * np.sin(angle),
                         pitch * (self.ring - (rings - 1) / 2)]

    def save(self, file="crystals.txt"):
        np.savetxt(file, np.c_[self.ring, self.number, self.xyz], fmt="%d %d %.9f %.9f %.9f",
                   header="ring crystal x y z")
        return file

    def deck(self, **sections):
        usual = {"data": {"events": "events.h5"}, "scanner": {"crystals": self.save()},
                 "image": {"shape": [19, 18, 7], "voxel_size_mm": [3, 3, 2.5]},
                 "solver": {"iterations": 4}}
        return write_deck(sections={**usual, **sections})

    def detect(self, points, rng, slope=0.25):
        """A line through each point: its crystals, and the first's time minus the second's."""
        heading = rng.uniform(0, 2 * np.pi, len(points))
        way = np.c_[np.cos(heading), np.sin(heading), rng.uniform(-slope, slope, len(points))]
        middle = -(points[:, :2] * way[:, :2]).sum(axis=1)
        reach = np.sqrt(self.radius**2 - (points[:, :2]**2).sum(axis=1) + middle**2)
        ends, seen = [], True
        for t in (middle - reach, middle + reach):
            hit = points + t[:, None] * way
            ring = np.rint(hit[:, 2] / self.pitch + (self.rings - 1) / 2).astype(int)
            number = np.rint(np.arctan2(hit[:, 1], hit[:, 0]) / (2 * np.pi) * self.around)
            ends.append(ring * self.around + number.astype(int) % self.around)
            seen = seen & (ring >= 0) & (ring < self.rings)
        tof = -middle * np.linalg.norm(way, axis=1) / MM_PER_PS
        return ends[0][seen], ends[1][seen], tof[seen]

    def blob(self, centre=(9, -6, 2.5), sigma=3.0, decays=20000, seed=1):
        rng = np.random.default_rng(seed)
        return self.detect(rng.normal(centre, [sigma, sigma, sigma / 3], (decays, 3)), rng)

    def histogram(self, first, second, weights=None):
        rows = np.minimum(first, second) * self.count + np.maximum(first, second)
        return np.bincount(rows, weights, self.count**2)

    def save_castor(self, name="ring"):
        radial = self.xyz * [1, 1, 0] / self.radius
        np.c_[self.xyz, radial].astype("<f4").tofile(f"{name}.lut")
        Path(f"{name}.hscan").write_text(
            f"modality: PET\nscanner name: {name}\nnumber of elements: {self.count}\n"
            f"number of layers: 1\nnumber of crystals in layer: {self.count}  # all\n"
            "crystals size depth: 10\nmean depth of interaction: -1\n")


def save_events(first, second, file="events.h5", attributes=None, **lists):
    with h5py.File(file, "w") as f:
        group = f.create_group("events")
        group.attrs.update(attributes or {})
        for name, values in {"crystal1": first, "crystal2": second, **lists}.items():
            group[name] = values


def save_castor_data(file, mode, fields, **keys):
    """The fields are pairs of a NumPy type and the values, in the order of a record."""
    count = len(fields[-1][1])
    records = np.zeros(count, [(f"f{i}", kind) for i, (kind, _) in enumerate(fields)])
    for i, (_, values) in enumerate(fields):
        records[f"f{i}"] = values
    records.tofile(f"{file}.cdf")
    header = {"Data filename": f"{file}.cdf", "Number of events": count, "Data mode": mode,
              "Data type": "PET", "Start time (s)": 0, "Duration (s)": 10, "Scanner name": "ring"}
    lines = [f"{key}: {value}\n" for key, value in {**header, **keys}.items()]
    Path(f"{file}.cdh").write_text("".join(lines))
    return f"{file}.cdh"


def flags(*names):
    return {f"{name} flag": 1 for name in names}


def centroid(file="result.h5", frame=None, above=0.0):
    with h5py.File(file) as f:
        image = f["image"][()] if frame is None else f["image"][frame]
        origin, size = f["image"].attrs["origin_mm"], f["image"].attrs["voxel_size_mm"]
    image = np.where(image > above * image.max(), image, 0).astype(float)
    return origin + size * (np.indices(image.shape) * image).sum(axis=(1, 2, 3))[::-1] / image.sum()
