import os
import re
import subprocess
import sys
from pathlib import Path

import nibabel
import numpy as np
import pytest
from support import BINARY, ROOT, full_speed, read

PARTS = re.split(r"(?m)^## 5", (ROOT / "docs/tutorial.md").read_text())


def follow(text):
    """Saves the decks, and runs the commands in one shell."""
    path = f"{Path(BINARY).parent}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    for block in re.findall(r"```toml\n(.*?)```", text, re.S):
        Path(block.split()[1]).write_text(block)
    subprocess.run(["bash", "-ec", "".join(re.findall(r"```sh\n(.*?)```", text, re.S))], check=True,
                   env={**os.environ, "PATH": path})


def inside(name, centre, radius, half_length):
    image = nibabel.load(name)
    x, y, z = nibabel.affines.apply_affine(image.affine, np.indices(image.shape[:3]).T).T
    near = (np.hypot(x - centre[0], y - centre[1]) < radius) & (abs(z) < half_length)
    return image.get_fdata()[near]


@full_speed
def test_from_events_to_bq_per_ml():
    follow(PARTS[0])
    for name in ("image.nii.gz", "smooth.nii.gz"):
        values = inside(name, (8, -5), 15, 10)
        assert values.mean(axis=0) == pytest.approx([50000, 50000], rel=0.02)
        assert values.std() < 0.2 * 50000
    assert Path("report.html").exists()


@full_speed
def test_from_a_raw_scan_to_suv():
    follow(PARTS[1])
    assert inside("suv.nii.gz", (10, 0), 40, 25).mean() == pytest.approx(3, rel=0.03)
    assert read("scatter_fraction", "suv.h5") == pytest.approx(
        read("scatter_fraction", "patient.h5"), abs=0.03)
    assert "randoms and scatter" in Path("suv.html").read_text()
