"""Runs the real binary, and checks it with NumPy, SciPy and h5py."""
import json
import os
import struct
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse

ROOT = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("RECKO_BINARY", str(ROOT / "build" / "recko"))
SANITIZED = os.environ.get("RECKO_SANITIZED") == "1"
DATA = Path(os.environ.get("RECKO_TEST_DATA", ROOT.parent / "shared" / "data"))

needs_data = pytest.mark.skipif(not (DATA / "pet").is_dir(), reason="RECKO_TEST_DATA has no data")
full_speed = pytest.mark.skipif(SANITIZED, reason="too large to run with sanitizers")

SMALL_SCANNER = {
    "scanner": {"rings": 3, "modules": 10, "crystals_per_module": 4, "crystal_size_mm": [2, 2]},
    "scanner.layers": {"radius_mm": 15, "depth_mm": 4},
    "image": {"shape": [21, 20, 5], "voxel_size_mm": [1.25, 1.25, 1.25]},
}


def mpirun(ranks):
    launcher = os.environ.get("RECKO_MPIEXEC", "mpirun")
    return [launcher, "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
            "--mca", "btl", "self,vader", "-n", str(ranks)]


def environment(ranks=0, **more):
    # Open MPI leaks, and that is not for these tests to report.
    leaks = {"ASAN_OPTIONS": "detect_leaks=0", "OMP_NUM_THREADS": "1"} if ranks else {}
    return {**os.environ, **leaks, **more}


def recko(*arguments, status=0, ranks=0, env=None, **options):
    command = (mpirun(ranks) if ranks else []) + [BINARY, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300,
                          env=environment(ranks, **(env or {})), **options)
    assert done.returncode == status, done.stdout + done.stderr
    return done


def overrides(settings):
    return [word for setting in settings for word in ("--set", setting)]


def run(deck, *settings, restart=None, **options):
    return recko("run", deck, *overrides(settings), *(["--restart", restart] if restart else []),
                 **options)


def messages(done):
    return [line for line in done.stderr.splitlines()
            if line.startswith("recko: ") and not line.startswith("recko: warning")]


def expect_refusal(done, *words):
    """One message, with all the words in it, and no output left behind."""
    found = messages(done)
    assert len(found) == 1, done.stderr
    for word in words:
        assert word in found[0]
    assert not list(Path().glob("*.partial*"))


def as_toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {as_toml(own)}" for key, own in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        return f"[{', '.join(map(as_toml, value))}]"
    return json.dumps(value, default=str)


def write_deck(name="deck.toml", job="pet", sections=None, **more):
    lines = [f'job = "{job}"']
    for section, keys in {**(sections or {}), **more}.items():
        lines.append(f"[{section}]")
        lines += [f"{key} = {as_toml(value)}" for key, value in keys.items()]
    Path(name).write_text("\n".join(lines) + "\n")
    return name


def read(dataset="image", file="result.h5"):
    with h5py.File(file) as f:
        return f[dataset][()]


def distance(values, reference):
    values, reference = (np.asarray(v, float).ravel() for v in (values, reference))
    return np.linalg.norm(values - reference) / np.linalg.norm(reference)


def save(file, **datasets):
    with h5py.File(file, "w") as f:
        for name, values in datasets.items():
            f[name] = values


def save_matrix(file, a, index="i4", value="f4", **options):
    with h5py.File(file, "w") as f:
        group = f.create_group("matrix")
        group.attrs["shape"] = a.shape
        group.create_dataset("indptr", data=a.indptr.astype(index), **options)
        group.create_dataset("indices", data=a.indices.astype(index), **options)
        group.create_dataset("data", data=a.data.astype(value), **options)


def load_matrix(file):
    with h5py.File(file) as f:
        group = f["matrix"]
        arrays = tuple(group[name][()] for name in ("data", "indices", "indptr"))
        return scipy.sparse.csr_matrix(arrays, shape=tuple(group.attrs["shape"]))


def csr4_bytes(a, shape, flags=0):
    block = struct.pack("<I5f3I3f3I", 1, 6, 2, 2, 30, 0.087, 1, 1, 1, 0.5, 0.5, 0.5, *shape)
    pairs = np.rec.fromarrays([a.indices.astype("<u4"), a.data.astype("<f4")])
    return (struct.pack("<4sBBHIIQI", b"PCSR", 4, flags, 77, *a.shape, a.nnz, len(block)) + block
            + a.indptr[1:].astype("<u8").tobytes() + pairs.tobytes())


def mlem(a, counts, iterations, factors=1.0, additive=0.0):
    """The image from the default start, and the likelihood that each iteration began with."""
    a = a.astype(float)
    factors = factors * np.ones(a.shape[0])
    s = a.T @ factors
    x = np.where(s > 0, counts.sum() / s.sum(), 0)
    history = []
    for _ in range(iterations):
        mean = factors * (a @ x) + additive
        safe = np.where(mean > 0, mean, 1)
        history.append((counts * np.log(safe) - mean).sum())
        x = x * (a.T @ (factors * counts / safe)) / np.where(s > 0, s, 1)
    return x, np.array(history)


class Stored:
    """A random matrix with empty rows and columns, its counts, and a deck for them."""

    shape = [8, 6, 5]

    def __init__(self):
        rng = np.random.default_rng(1)
        dense = rng.random((700, 240)) * (rng.random((700, 240)) < 0.1)
        dense[::9] = 0
        dense[:, ::17] = 0
        self.a = scipy.sparse.csr_matrix(dense.astype("f4"))
        self.counts = rng.poisson(self.a @ rng.random(240) * 0.5)
        save_matrix("a.h5", self.a)
        save("scan.h5", counts=self.counts)
        self.deck = write_deck(data={"prompts": "scan.h5"}, matrix={"file": "a.h5"},
                               image={"shape": self.shape}, solver={"iterations": 6})
