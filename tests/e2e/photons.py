"""Tracks photons through MADPET-II's crystals, one by one. It shares no code with recko's models.

A photon is absorbed where its optical depth runs out; there is no scatter and no positron range.
"""
import numpy as np

MU = 0.087
LAYERS = [(35.5, 6.0), (45.75, 8.0)]
ACROSS = np.array([-3.6, -1.3, 1.3, 3.6])


def absorb(points, ways, rings, rng, step=0.25):
    """The crystal that takes each photon, or -1."""
    crystals = np.full(len(points), -1)
    depth = rng.exponential(1 / MU, len(points))
    flat = np.linalg.norm(ways[:, :2], axis=1)
    middle = -(points[:, :2] * ways[:, :2]).sum(axis=1) / flat**2
    start = middle + np.sqrt(middle**2 + (35**2 - (points[:, :2]**2).sum(axis=1)) / flat**2)
    at = (points + (start + step * rng.random(len(points)))[:, None] * ways).astype("f4")
    ways, alive = (step * ways).astype("f4"), np.arange(len(points))
    while len(alive):
        x, y, z = at.T
        module = np.rint(np.arctan2(x, -y) * (9 / np.pi))
        sin, cos = np.sin(module * (np.pi / 9)), np.cos(module * (np.pi / 9))
        radial, side = x * sin - y * cos, x * cos + y * sin
        place = np.digitize(side, [-2.45, 0, 2.45])
        ring = np.clip(np.rint(z / 2.3 + (rings - 1) / 2), 0, rings - 1)
        inside = ((abs(side - ACROSS[place]) < 1) & (abs(z - 2.3 * (ring - (rings - 1) / 2)) < 1)
                  & sum((radial > face) & (radial < face + deep) for face, deep in LAYERS) > 0)
        depth -= step * inside
        taken = depth < 0
        number = place + 4 * (module % 18 + 18 * ((radial > 44) + 2 * ring))
        crystals[alive[taken]] = number[taken]
        keep = ~taken & (radial < 54) & (abs(z) < 1.15 * rings)
        at, ways, depth, alive = (at + ways)[keep], ways[keep], depth[keep], alive[keep]
    return crystals


def coincidences(points, rings, rng):
    """The pairs of crystals, and the part of all directions that the photons were sent in."""
    steepest = 2.3 * rings / np.hypot(2.3 * rings, 35)
    rise = rng.uniform(-steepest, steepest, len(points))
    heading = rng.uniform(0, 2 * np.pi, len(points))
    flat = np.sqrt(1 - rise**2)
    ways = np.c_[flat * np.cos(heading), flat * np.sin(heading), rise]
    first = absorb(points, ways, rings, rng)
    second = absorb(points[first >= 0], -ways[first >= 0], rings, rng)
    first, second = first[first >= 0][second >= 0], second[second >= 0]
    apart = (first // 4 - second // 4) % 18
    return first[(apart >= 3) & (apart <= 15)], second[(apart >= 3) & (apart <= 15)], steepest
