"""Tracks photons through crystals, one by one. It shares no code with recko's models.

A photon takes free paths of the crystals' material, and is absorbed if one ends in a crystal
(Woodcock's method). There is no scatter and no positron range.
"""
from dataclasses import dataclass

import numpy as np

MU, MU_WATER = 0.087, 0.0096


def row(count, pitch):
    return pitch * (np.arange(count) - (count - 1) / 2)


def nearest(places, values):
    return np.searchsorted((places[1:] + places[:-1]) / 2, values)


@dataclass
class Modules:
    """Flat modules around the axis, with their crystals numbered as recko's own are."""
    modules: int
    across: np.ndarray  # The crystals' places across a module, and along the axis.
    along: np.ndarray
    size: float
    layers: list  # The radius of the front face, and the depth.
    least_apart: int = 1

    def columns(self):
        """Those of a table of the crystals' centres."""
        shape = len(self.along), len(self.layers), self.modules, len(self.across)
        ring, layer, module, place = (index.ravel() for index in np.indices(shape))
        face, depth = np.array(self.layers, float)[layer].T
        sin, cos = (turn(2 * np.pi * module / self.modules) for turn in (np.sin, np.cos))
        radius, side = face + depth / 2, self.across[place]
        return {"x": radius * sin + side * cos, "y": side * sin - radius * cos,
                "z": self.along[ring], "module": module, "layer": layer, "depth": depth,
                "width": self.size + 0 * depth, "height": self.size + 0 * depth}

    def save(self, names, file="crystals.csv"):
        columns = self.columns()
        np.savetxt(file, np.column_stack([columns[name] for name in names.split()]), "%.7g", ",",
                   header=names.replace(" ", ","), comments="")
        return file

    def absorb(self, points, ways, rng):
        """The crystal that takes each photon, or -1."""
        faces, depths = np.array(self.layers, float).T
        turn = 2 * np.pi / self.modules
        flat = (ways[:, :2]**2).sum(axis=1)
        middle = -(points[:, :2] * ways[:, :2]).sum(axis=1) / flat
        start = middle + np.sqrt(middle**2 + (faces[0]**2 - (points[:, :2]**2).sum(axis=1)) / flat)
        at, alive = points + start[:, None] * ways, np.arange(len(points))
        crystals = np.full(len(points), -1)
        while len(alive):
            at = at + rng.exponential(1 / MU, (len(at), 1)) * ways
            x, y, z = at.T
            module = np.rint(np.arctan2(x, -y) / turn).astype(int) % self.modules
            sin, cos = (f(turn * np.arange(self.modules))[module] for f in (np.sin, np.cos))
            radial, side = x * sin - y * cos, x * cos + y * sin
            place, ring = nearest(self.across, side), nearest(self.along, z)
            layer = np.maximum(np.searchsorted(faces, radial) - 1, 0)
            taken = ((abs(side - self.across[place]) < self.size / 2)
                     & (abs(z - self.along[ring]) < self.size / 2)
                     & (abs(radial - faces[layer] - depths[layer] / 2) < depths[layer] / 2))
            number = place + len(self.across) * (
                module + self.modules * (layer + len(faces) * ring))
            crystals[alive[taken]] = number[taken]
            keep = ~taken & (radial < faces[-1] + depths[-1]) & (abs(z) < self.half_length())
            at, ways, alive = at[keep], ways[keep], alive[keep]
        return crystals

    def half_length(self):
        return self.along[-1] + self.size / 2

    def steepest(self, reach):
        """The largest sine of a pair's rise, for decays within `reach` of the axis."""
        return np.sin(np.arctan2(self.half_length(), np.sqrt(self.layers[0][0]**2 - reach**2)))

    def coincidences(self, points, reach, rng, water=0):
        """The pairs of crystals. Photons are sent only in the `steepest` part of all directions.

        `water` is the radius of an endless cylinder about the axis, which holds the points.
        """
        rise = self.steepest(reach) * rng.uniform(-1, 1, len(points))
        heading = rng.uniform(0, 2 * np.pi, len(points))
        flat = np.sqrt(1 - rise**2)
        ways = np.c_[flat * np.cos(heading), flat * np.sin(heading), rise]
        if water:
            offset = points[:, 0] * np.sin(heading) - points[:, 1] * np.cos(heading)
            free = rng.exponential(1 / MU_WATER, len(points))
            through = free * flat > 2 * np.sqrt(water**2 - offset**2)
            points, ways = points[through], ways[through]
        first = self.absorb(points, ways, rng)
        second = self.absorb(points[first >= 0], -ways[first >= 0], rng)
        first, second = first[first >= 0][second >= 0], second[second >= 0]
        apart = (first // len(self.across) - second // len(self.across)) % self.modules
        kept = np.minimum(apart, self.modules - apart) >= self.least_apart
        return first[kept], second[kept]


def madpet2(rings):
    return Modules(18, np.array([-3.6, -1.3, 1.3, 3.6]), row(rings, 2.3), 2,
                   [(35.5, 6), (45.75, 8)], 3)
