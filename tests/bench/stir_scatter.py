"""Single scatter beside STIR's simulate_scatter, which must be on the PATH, on the same sampling.

Both take all pairs of 64 x 8 detectors, points 12 mm apart, and images of 6 mm voxels.

usage: python3 tests/bench/stir_scatter.py build/recko
"""
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np

RECKO = os.path.abspath(sys.argv[1])
DIFFERENCES = range(-7, 8)
LISTED = ",".join(map(str, DIFFERENCES))
TEMPLATE = f"""!INTERFILE :=
name of data file := template.s
!version of keys := STIR4.0
!type of data := PET
!PET data type := Emission
applied corrections := {{None}}
!number format := float
!number of bytes per pixel := 4
number of dimensions := 4
matrix axis label [4] := segment
!matrix size [4] := 15
matrix axis label [3] := view
!matrix size [3] := 32
matrix axis label [2] := axial coordinate
!matrix size [2] := {{{",".join(str(8 - abs(d)) for d in DIFFERENCES)}}}
matrix axis label [1] := tangential coordinate
!matrix size [1] := 63
minimum ring difference per segment := {{{LISTED}}}
maximum ring difference per segment := {{{LISTED}}}
Scanner parameters :=
Number of rings := 8
Number of detectors per ring := 64
Inner ring diameter (cm) := 80
Average depth of interaction (cm) := 0
Distance between rings (cm) := 2.4
Default bin size (cm) := 3.9
Maximum number of non-arc-corrected bins := 63
Default number of arc-corrected bins := 63
Energy resolution := 0.15
Reference energy (in keV) := 511
end scanner parameters :=
number of energy windows := 1
energy window lower level[1] := 400
energy window upper level[1] := 650
!END OF INTERFILE :=
"""
PARAMETERS = """Scatter Simulation Parameters :=
Scatter Simulation type := PET Single Scatter Simulation
PET Single Scatter Simulation Parameters :=
template projdata filename := template.hs
attenuation image filename := mu.hv
attenuation image for scatter points filename := points.hv
activity image filename := activity.hv
randomly place scatter points := 0
output filename prefix := stir
End PET Single Scatter Simulation Parameters :=
End Scatter Simulation Parameters :=
"""
DECK = """job = "pet-simulate"
scanner = {like = "template.hs", energy_window_kev = [400, 650], energy_resolution = 0.15}
data.attenuation = "mu.hv"
phantom.file = "activity.hv"
scatter = {detectors = [64, 8], voxel_mm = 12, multiple = false}
simulation.noise = false
output.corrections = true
"""


def timed(*command):
    start = time.perf_counter()
    text = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, text


def save_cylinder(name, voxel, value):
    """Its first and last planes lie on the first and last rings, as STIR takes them to."""
    planes, across = round(168 / voxel) + 1, round(264 / voxel) + 1
    fine = (np.arange(4 * across) - (4 * across - 1) / 2) * voxel / 4
    disc = np.hypot(fine - 20, fine[:, None] - 10) < 100
    plane = value * disc.reshape(across, 4, across, 4).mean(axis=(1, 3))
    inside = abs(np.arange(planes) - (planes - 1) / 2) * voxel + voxel / 2
    with h5py.File(f"{name}.h5", "w") as f:
        f["image"] = np.clip(1 + (66 - inside) / voxel, 0, 1)[:, None, None] * plane
        f["image"].attrs["voxel_size_mm"] = [voxel] * 3
    timed(RECKO, "convert", f"{name}.h5", f"{name}.hv")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name, text in [("template.hs", TEMPLATE), ("stir.par", PARAMETERS), ("deck.toml", DECK)]:
        Path(name).write_text(text)
    Path("template.s").write_bytes(bytes(4 * 64 * 32 * 63))
    for arguments in [("activity", 6.0, 1), ("mu", 6.0, 0.096), ("points", 12.0, 0.096)]:
        save_cylinder(*arguments)
    theirs = min(timed("simulate_scatter", "stir.par")[0] for _ in range(3))
    ours, log = min(timed(RECKO, "run", "deck.toml") for _ in range(3))
    print(*(line for line in log.splitlines() if line.startswith("scatter")))
    with h5py.File("points.h5") as f:
        print(f"STIR has {(f['image'][()] > 0.01).sum()} points")
    timed(RECKO, "convert", "result.h5:/additive", "recko.hs")
    a, b = (np.fromfile(f"{name}.s", "<f4") for name in ("recko", "stir"))
    print(f"STIR {theirs:.2f} s, recko {ours:.2f} s: {theirs / ours:.1f}x; the shapes are "
          f"{np.linalg.norm(a / a.sum() - b / b.sum()) / np.linalg.norm(b / b.sum()):.1%} apart")
