"""Writes a CT of a "patient" of water for clinical.toml, and efficiencies for its crystals."""
import nibabel
import numpy as np

x, y, z = np.mgrid[-89:90:2, -89:90:2, -89:90:2]
water = (np.hypot(x - 10, y) < 55) & (abs(z) < 40)
affine = np.diag([2.0, 2, 2, 1])
affine[:3, 3] = -89
nibabel.save(nibabel.Nifti1Image(np.where(water, 0, -1000).astype("i2"), affine), "ct.nii.gz")
np.savetxt("secret.txt", np.random.default_rng(1).uniform(0.6, 1, 12 * 8 * 10))
