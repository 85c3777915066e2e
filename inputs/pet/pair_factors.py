"""Writes factors.h5, with a factor for each pair of the crystals of pair-factors.toml."""
import h5py
import numpy as np

crystals, per_module = 128, 8

# Here, pairs of modules that face each other exactly have half the efficiency of the others.
module = np.arange(crystals) // per_module
factors = np.where(abs(module[:, None] - module) == 8, 0.5, 1)

with h5py.File("factors.h5", "w") as file:
    file["multiplicative"] = factors.ravel()  # That of c1 < c2 is at c1 * crystals + c2.
