"""Writes a matrix and counts for own-matrix.toml: 60 parallel views of 48 x 48 voxels."""
import h5py
import numpy as np
import scipy.sparse

views, bins, n = 60, 68, 48
y, x = np.mgrid[:n, :n] - (n - 1) / 2  # Flattened, x runs fastest, as recko's columns do.

# A voxel is shared between the two bins that its centre falls between.
blocks = []
for angle in np.arange(views) * np.pi / views:
    place = (x * np.cos(angle) + y * np.sin(angle)).ravel() + (bins - 1) / 2
    blocks.append(scipy.sparse.csr_matrix(np.maximum(0, 1 - abs(np.arange(bins)[:, None] - place))))
a = scipy.sparse.vstack(blocks, format="csr")

with h5py.File("matrix.h5", "w") as file:
    group = file.create_group("matrix")
    group["indptr"], group["indices"], group["data"] = a.indptr, a.indices, a.data
    group.attrs["shape"] = a.shape

activity = 10 * (np.hypot(x, y) < 20) + 30 * (np.hypot(x - 8, y + 5) < 5)
with h5py.File("counts.h5", "w") as file:
    file["counts"] = np.random.default_rng(1).poisson(a @ activity.ravel())
