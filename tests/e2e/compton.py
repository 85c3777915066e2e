"""Tracks photons through a cylinder of water, with Compton scatter. It shares no code with recko.

Flights end where an exponential says, angles come from a table of the Klein-Nishina formula, and
each photon's energy is blurred. The scanner is a thin cylinder that stops all that reach it.
"""
from dataclasses import dataclass

import h5py
import numpy as np
from rings import MM_PER_PS, Rings

MU = 0.0096
COSINES = np.linspace(-1, 1, 2001)
KEVS = np.linspace(100, 511, 138)


def tables():
    """For each energy: the attenuation, and the cosines at even steps of their distribution."""
    kept = 1 / (1 + KEVS[:, None] / 511 * (1 - COSINES))
    density = kept**3 + kept - kept**2 * (1 - COSINES**2)
    below = np.cumsum(density, axis=1) - (density + density[:, :1]) / 2
    steps = (np.arange(1000) + 0.5) / 1000
    return (MU * below[:, -1] / below[-1, -1],
            np.array([np.interp(steps * row[-1], row, COSINES) for row in below], "f4"))


ATTENUATIONS, QUANTILES = tables()


def to_wall(at, way, radius):
    flat = way[0]**2 + way[1]**2 + 1e-12
    middle = -(at[0] * way[0] + at[1] * way[1]) / flat
    return middle + np.sqrt(np.maximum(0, middle**2 + (radius**2 - at[0]**2 - at[1]**2) / flat))


def directions(count, rng):
    way = rng.standard_normal((3, count), "f4")
    return way / np.linalg.norm(way, axis=0)


@dataclass
class Scan:
    """A cylinder about the axis, with a cold rod that is as long."""
    ring: Rings
    radius: float = 130
    length: float = 280
    cold: tuple = (50, 0, 45)  # Its x, y and radius.
    window: tuple = (400, 650)
    resolution: float = 0.14

    def follow(self, at, way, rng):
        """Of the photons that are counted: their numbers, crystals, paths, and if they turned."""
        alive, found = np.arange(at.shape[1]), []
        kev, path = np.full(len(alive), 511, "f4"), np.zeros(len(alive), "f4")
        while len(alive):
            row = np.rint((kev - KEVS[0]) / (KEVS[1] - KEVS[0])).astype(int)
            flight = rng.standard_exponential(len(alive), "f4") / ATTENUATIONS[row].astype("f4")
            inside = ((flight < to_wall(at, way, self.radius))
                      & (abs(at[2] + flight * way[2]) < self.length / 2))
            found.append(self.count(*(v[..., ~inside] for v in (alive, at, way, kev, path)), rng))
            cosine = QUANTILES[row, rng.integers(1000, size=len(row))]
            kev = kev / (1 + kev / 511 * (1 - cosine))
            keep = inside & (kev > 0.75 * self.window[0])
            alive, at, way, kev, path, cosine = (
                v[..., keep] for v in (alive, at + flight * way, way, kev, path + flight, cosine))
            side = np.cross(way, directions(len(alive), rng), axis=0)
            way = cosine * way + np.sqrt(1 - cosine**2) * side / np.linalg.norm(side, axis=0)
        return [np.concatenate(part) for part in zip(*found)]

    def count(self, numbers, at, way, kev, path, rng):
        scanner, rest = self.ring, to_wall(at, way, self.ring.radius)
        x, y, z = at + rest * way
        ring = np.floor(z / scanner.pitch + scanner.rings / 2).astype(int)
        number = np.rint(np.arctan2(y, x) / (2 * np.pi) * scanner.around).astype(int)
        seen = kev + self.resolution * np.sqrt(511 * kev) / 2.355 * rng.standard_normal(len(kev))
        kept = ((ring >= 0) & (ring < scanner.rings)
                & (seen > self.window[0]) & (seen < self.window[1]))
        crystal = ring * scanner.around + number % scanner.around
        return numbers[kept], crystal[kept], (path + rest)[kept], kev[kept] < 511

    def events(self, draws, seed=1):
        """Both crystals, the exact time of flight, and whether either photon scattered."""
        rng, found = np.random.default_rng(seed), []
        for _ in range(draws // 100000):
            u = rng.random((3, 100000), "f4")
            r, angle = self.radius * np.sqrt(u[0]), 2 * np.pi * u[1]
            at = np.array([r * np.cos(angle), r * np.sin(angle), self.length * (u[2] - 0.5)])
            at = at[:, np.hypot(at[0] - self.cold[0], at[1] - self.cold[1]) > self.cold[2]]
            way = directions(at.shape[1], rng)
            numbers, *one = self.follow(at, way, rng)
            both, second, path, turned = self.follow(at[:, numbers], -way[:, numbers], rng)
            found.append([one[0][both], second, (one[1][both] - path) / (2 * MM_PER_PS),
                          one[2][both] | turned])
        return [np.concatenate(part) for part in zip(*found)]

    def bq_per_ml(self, draws, seconds):
        return 1000 * draws / (np.pi * self.radius**2 * self.length * seconds)

    def calibration_factor(self):
        """A line through x decays in each mm^3 counts x a^2 / (2 pi L^2) for each mm."""
        area = 2 * np.pi * self.ring.radius / self.ring.around * self.ring.pitch
        return 1000 * 2 * np.pi * (2 * self.ring.radius / area)**2

    def save_map(self, file="mu.h5", voxel=4.0):
        across = int(2 * self.radius / voxel) + 8
        fine = (np.arange(4 * across) - (4 * across - 1) / 2) * voxel / 4
        disc = np.hypot(fine, fine[:, None]) < self.radius
        plane = 10 * MU * disc.reshape(across, 4, across, 4).mean(axis=(1, 3))
        with h5py.File(file, "w") as f:
            f["image"] = np.pad(np.tile(plane, (20, 1, 1)), ((1, 1), (0, 0), (0, 0))).astype("f4")
            f["image"].attrs["voxel_size_mm"] = [voxel, voxel, self.length / 20]
        return file

    def means(self, file="result.h5", frame=None):
        """Those of the uniform part and of the cold rod, away from their edges."""
        with h5py.File(file) as f:
            image = f["image"][()] if frame is None else f["image"][frame]
            origin, size = f["image"].attrs["origin_mm"], f["image"].attrs["voxel_size_mm"]
        z, y, x = (origin[2 - i] + size[2 - i] * index
                   for i, index in enumerate(np.indices(image.shape)))
        middle = abs(z) < 0.35 * min(self.length, self.ring.rings * self.ring.pitch)
        from_rod = np.hypot(x - self.cold[0], y - self.cold[1]) - self.cold[2]
        warm = middle & (np.hypot(x, y) < self.radius - 25) & (from_rod > 20)
        return image[warm].mean(), image[middle & (from_rod < -20)].mean()
