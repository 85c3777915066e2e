"""Each reader's time and memory, at a usual size and at ten times that. It needs GNU time.

usage: python3 tests/bench/readers.py build/recko [READER]...
"""
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import scipy.sparse

RECKO = os.path.abspath(sys.argv[1])
RNG = np.random.default_rng(1)


def text(name, content):
    Path(name).write_text(content)
    return name


def rows(values, form):
    return (form + "\n") * len(values) % tuple(np.ravel(values).tolist())


def converted(source, name):
    subprocess.run([RECKO, "convert", source, name], check=True, stdout=subprocess.DEVNULL)
    return name


def deck(count):
    regions = "".join(f"[regions.r{i}]\nradius_mm = {i + 1}\n" for i in range(count))
    return text("x.toml", 'job = "pet"\n' + regions)


def crystals(count):
    return text("x.csv", "x,y,z\n" + rows(RNG.normal(0, 100, (count, 3)), "%.4f,%.4f,%.4f"))


def image(ending):
    def make(count):
        with h5py.File("image.h5", "w") as f:
            f["image"] = RNG.poisson(3, (count // 10**4, 100, 100)).astype("f4")
        return converted("image.h5", "x" + ending)
    return make


def banded(entries):
    n = entries // 10
    return scipy.sparse.diags(RNG.random((10, n)), range(10), (n, n + 9), "csr")


def matrix(ending, compression=None):
    def make(entries):
        a = banded(entries)
        with h5py.File("a.h5", "w") as f:
            for name in ("indptr", "indices", "data"):
                f.create_dataset("matrix/" + name, data=getattr(a, name), compression=compression)
            f["matrix"].attrs["shape"] = a.shape
        return "a.h5" if compression else converted("a.h5", "x" + ending)
    return make


def mat(entries):
    scipy.io.savemat("x.mat", {"A": banded(entries)}, do_compression=True)
    return "x.mat"


def safir(count):
    words = RNG.integers(0, 2**48, count, "u8")
    Path("x.safir").write_bytes(b"SAFIR CListModeData".ljust(32, b"\0") + words.tobytes())
    return "x.safir"


def siemens(count):
    RNG.integers(0, 344 * 252 * 4084, count, "u4").tofile("x.l")
    return "x.l"


def castor(count):
    RNG.integers(0, 1000, (count, 3), "u4").tofile("x.cdf")
    return text("x.cdh", f"Data filename: x.cdf\nData mode: list-mode\nNumber of events: {count}")


def fresnel(count):
    t, r, f = np.indices((8, 241, count // (8 * 241))).reshape(3, -1)
    values = np.c_[t + 1, (45 * t + 60 + r) % 360 + 1, f + 2, RNG.normal(0, 0.1, (len(t), 4))]
    return text("x.txt", rows(values, "%d %d %.1f %e %e %e %e"))


def velo(events):
    x, y, z = RNG.normal(0, 30, (3, 2000)).round(5).tolist()
    particles = [[i, list(range(5 * i, 5 * i + 5))] for i in range(400)]
    event = {"x": x, "y": y, "z": z,
             "montecarlo": {"description": ["key", "hits"], "particles": particles}}
    return text("x.json", (json.dumps(event) + "\n") * events)


def track_text(events):
    track = ("Track: 1, Sum2: 0, Backward: 0, Hits: 5\n"
             + rows(RNG.normal(0, 30, (5, 3)), "%f %f %f 0 0 63 63 0 0"))
    return text("x.txt", ("Event: 1, Tracks: 400\n" + track * 400) * events)


def hits(count):
    values = np.c_[np.arange(count), RNG.normal(0, 300, (count, 3))]
    return text("x-hits.csv", "hit_id,x,y,z\n" + rows(values, "%d,%.4f,%.4f,%.4f"))


READERS = {
    "deck": (deck, 25, "regions"), "crystals": (crystals, 32000, "rows"),
    "interfile": (image(".hv"), 2 * 10**6, "voxels"),
    "nifti-gz": (image(".nii.gz"), 2 * 10**6, "voxels"),
    "csr4": (matrix(".csr4"), 10**6, "entries"),
    "hdf5-lzf": (matrix(".h5", "lzf"), 500000, "entries"),
    "matrix-market": (matrix(".mtx"), 300000, "entries"),
    "rutherford-boeing": (matrix(".rb"), 300000, "entries"), "mat": (mat, 300000, "entries"),
    "safir": (safir, 10**6, "events"), "siemens": (siemens, 10**6, "events"),
    "castor": (castor, 10**6, "events"), "fresnel": (fresnel, 17352, "rows"),
    "json": (velo, 100, "events"), "track-text": (track_text, 100, "events"),
    "hit-table": (hits, 100000, "rows"),
}


def measure(file):
    command = "devices" if file.endswith(".toml") else "info"
    subprocess.run(["time", "-o", "usage", "-f", "%U %S %M", RECKO, command, file], check=True,
                   stdout=subprocess.DEVNULL, env={**os.environ, "OMP_NUM_THREADS": "1"})
    user, system, kibibytes = map(float, Path("usage").read_text().split())
    return user + system, kibibytes * 1024 / 1e6


print("| reader | usual size | CPU s | at 10x | peak MB | at 10x |\n|---|---|---|---|---|---|")
for reader in sys.argv[2:] or READERS:
    make, size, unit = READERS[reader]
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        (seconds, memory), (more_seconds, more_memory) = (measure(make(n * size)) for n in (1, 10))
    print(f"| {reader} | {size:,} {unit} | {seconds:.2f} | {more_seconds:.2f} | {memory:.0f} "
          f"| {more_memory:.0f} |", flush=True)
