"""usage: python3 plot_result.py RESULT.h5 PLOT.png"""
import sys

import h5py
import matplotlib.pyplot as plt

with h5py.File(sys.argv[1]) as result:
    image = result["image"][()]  # [z][y][x], or [frame][z][y][x]
    size = result["image"].attrs["voxel_size_mm"]  # These two are x, y, z.
    origin = result["image"].attrs["origin_mm"]
    units = result["image"].attrs["units"]
    likelihood = result["history/log_likelihood"][()]

if image.ndim == 4:
    image, likelihood = image[-1], likelihood[:, -1]
nz, ny, nx = image.shape
left, top, _ = origin - size / 2

figure, (picture, curve) = plt.subplots(1, 2, figsize=(10, 4), layout="constrained")
shown = picture.imshow(image[nz // 2], cmap="hot",
                       extent=(left, left + nx * size[0], top + ny * size[1], top))
picture.set(title=f"z = {origin[2] + nz // 2 * size[2]:g} mm", xlabel="x (mm)", ylabel="y (mm)")
figure.colorbar(shown, label=units)
curve.plot(range(1, len(likelihood) + 1), likelihood, "o-")
curve.set(xlabel="iteration", ylabel="log-likelihood")
figure.savefig(sys.argv[2])
