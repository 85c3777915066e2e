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
    """The index of the nearest place, from a table with steps of 0.01 mm, and the way to it."""
    steps = np.arange(places[0], places[-1] + 0.01, 0.01)
    table = np.searchsorted((places[1:] + places[:-1]) / 2, steps).astype("i4")
    index = table.take(((values - places[0]) * 100 + 0.5).astype("i4"), mode="clip")
    return index, abs(values - places.astype("f4").take(index))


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

    def entries(self, points, ways):
        """Where photons reach the radius of the front faces, forwards and backwards."""
        (x, y, _), (u, v, _) = points, ways
        flat = u * u + v * v
        middle = -(x * u + y * v) / flat
        half = np.sqrt(middle**2 + (self.layers[0][0]**2 - x * x - y * y) / flat)
        return points + (middle + half) * ways, points + (middle - half) * ways

    def absorb(self, at, ways, rng):
        """The crystal that takes each photon, or -1."""
        faces, depths = np.array(self.layers, "f4").T
        turn = 2 * np.pi / self.modules
        alive, crystals = np.arange(at.shape[1]), np.full(at.shape[1], -1)
        while len(alive):
            at = at + rng.standard_exponential(len(alive), "f4") / MU * ways
            x, y, z = at
            module = np.rint(np.arctan2(x, -y) / turn)
            sin, cos = np.sin(turn * module), np.cos(turn * module)
            radial = x * sin - y * cos
            place, aside = nearest(self.across, x * cos + y * sin)
            ring, above = nearest(self.along, z)
            layer = sum((radial > face for face in faces[1:]), np.zeros(len(x), "i4"))
            taken = ((np.maximum(aside, above) < self.size / 2) & (radial > faces[0])
                     & (radial < (faces + depths).take(layer)))
            i = np.flatnonzero(taken)
            crystals[alive[i]] = place[i] + len(self.across) * (
                module[i].astype(int) % self.modules
                + self.modules * (layer[i] + len(faces) * ring[i]))
            i = np.flatnonzero(~taken & (radial < faces[-1] + depths[-1])
                               & (abs(z) < self.half_length()))
            at, ways, alive = at.take(i, 1), ways.take(i, 1), alive[i]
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
        points = points.T.astype("f4", order="C")
        rise, heading = 2 * rng.random((2, points.shape[1]), "f4") - 1
        rise, heading = rise * self.steepest(reach), heading * np.pi
        flat, sin, cos = np.sqrt(1 - rise**2), np.sin(heading), np.cos(heading)
        ways = np.array([flat * cos, flat * sin, rise])
        ahead, behind = self.entries(points, ways)
        up = np.sign(rise)
        going = np.maximum(ahead[2] * up, -behind[2] * up) < self.half_length()
        if water:
            free = rng.standard_exponential(len(rise), "f4") / MU_WATER
            going &= (free * flat / 2)**2 > water**2 - (points[0] * sin - points[1] * cos)**2
        i = np.flatnonzero(going)
        first = self.absorb(ahead.take(i, 1), ways.take(i, 1), rng)
        i, first = i[first >= 0], first[first >= 0]
        second = self.absorb(behind.take(i, 1), -ways.take(i, 1), rng)
        first, second = first[second >= 0], second[second >= 0]
        apart = (first // len(self.across) - second // len(self.across)) % self.modules
        kept = np.minimum(apart, self.modules - apart) >= self.least_apart
        return first[kept], second[kept]


def madpet2(rings):
    return Modules(18, np.array([-3.6, -1.3, 1.3, 3.6]), row(rings, 2.3), 2,
                   [(35.5, 6), (45.75, 8)], 3)
