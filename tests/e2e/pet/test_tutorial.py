import os
import re
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from support import BINARY, ROOT, full_speed


@full_speed
def test_every_step_of_the_tutorial():
    path = f"{Path(BINARY).parent}:{os.environ['PATH']}"
    text = (ROOT / "docs/tutorial.md").read_text()
    for kind, block in re.findall(r"```(\w+)\n(.*?)```", text, re.S):
        if kind == "toml":
            Path(block.split()[1]).write_text(block)
        else:
            subprocess.run(["bash", "-ec", block], check=True, env={**os.environ, "PATH": path})
    for name in ("image.nii.gz", "smooth.nii.gz"):
        image = nibabel.load(name)
        x, y, z = nibabel.affines.apply_affine(image.affine, np.indices(image.shape[:3]).T).T
        inside = image.get_fdata()[(np.hypot(x - 8, y + 5) < 15) & (abs(z) < 10)]
        assert inside.mean(axis=0) == pytest.approx([50000, 50000], rel=0.02)
        assert inside.std() < 0.2 * 50000
    assert Path("report.html").exists()
