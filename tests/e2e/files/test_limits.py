"""Past a limit, or with sizes that the file cannot hold, the refusal is quick and small."""
import gzip
import struct
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
from costs import expect_cheap_refusal

JOB = 'job = "pet"\n'
IMAGE = "!INTERFILE :=\nname of data file := x\nnumber format := float\n" + "".join(
    f"matrix size [{axis}] := 1000\nscaling factor (mm/pixel) [{axis}] := 1\n"
    for axis in (1, 2, 3)) + "number of bytes per pixel := 4\n"

DECKS = {
    "size": (lambda: "#" * 2**21, "at most 1 MB"),
    "lists": (lambda: "a = " + "[" * 10**5, "16 deep"),
    "dots": (lambda: "a." * 10**5 + "a = 1", "16 deep"),
    "quoted dots": (lambda: '"#,".' * 10**5 + "a = 1", "16 deep"),
    "both": (lambda: ("a." * 1900 + "a = [\n{") * 120 + "}]" * 120, "16 deep"),
    "tables": (lambda: "".join(f"[[a{i}]]\n" for i in range(80000)), "10000 keys"),
    "regions": (lambda: "".join(f"[regions.r{i}]\nradius_mm = 1\n" for i in range(300)),
                "at most 256"),
}


@pytest.mark.parametrize("case", DECKS)
def test_decks(case):
    make, words = DECKS[case]
    Path("deck.toml").write_text(JOB + make())
    expect_cheap_refusal(["check", "deck.toml"], 2, words)


def nifti_of_a_gigabyte():
    header = nibabel.Nifti1Header()
    header.set_data_shape((640, 640, 640))
    return header.binaryblock + bytes(100)


def nifti_of_needles():
    """Nine voxels of 0.002 x 1 x 1 mm, askew."""
    affine = nibabel.affines.from_matvec(nibabel.eulerangles.euler2mat(0.5, 0.6, 0.7)
                                         * [0.002, 1, 1])
    return nibabel.Nifti1Image(np.ones((3, 1, 3), "f4"), affine).to_bytes()


FILES = {
    "long.hv": (lambda: IMAGE + "a := b\n" * 200000, "at most 1 MB"),
    "sizes.hv": (lambda: IMAGE, "calls for 4000000000"),
    "line.txt": (lambda: "1 " * 2**21, "longer than 1 MB"),
    "words.txt": (lambda: "a,b\n" * 10**6, "in its first 1 MB"),
    "commas.csv": (lambda: ("," * 60000 + "a\n") * 17 + "1,2\n", "need a heading"),
    "quote.csv": (lambda: 'x,y,z\n1,2,"' + ("3" * 9000 + "\n") * 1000, "none closes it"),
    "sizes.nii": (nifti_of_a_gigabyte, "cut off"),
    "sizes.nii.gz": (lambda: gzip.compress(nifti_of_a_gigabyte()), "cut off"),
    "needles.nii": (nifti_of_needles, "1000 times its voxels"),
    "rows.csr4": (lambda: struct.pack("<4sBBHIIQI", b"PCSR", 4, 0, 0, 2**29, 9, 1, 0), "cut off"),
    "block.csr4": (lambda: struct.pack("<4sBBHIIQI", b"PCSR", 4, 0, 0, 1, 9, 1, 2**31), "1 MB"),
    "count.cdh": (lambda: "Data filename: x\nData mode: list-mode\nNumber of events: 99999999",
                  "cut off"),
    "rows.mtx": (lambda: "%%MatrixMarket matrix coordinate real general\n50000000 9 1\n1 1 1",
                 "too many for its 1 entries"),
    "x.hscan": (lambda: "number of elements: 16000000", "cut off"),
}


@pytest.mark.parametrize("name", FILES)
def test_files(name):
    make, words = FILES[name]
    content = make()
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    for data in ("x", "x.lut"):
        Path(data).write_bytes(bytes(24))
    expect_cheap_refusal(["info", name], 3, words)


@pytest.mark.parametrize("chunks", [None, (1000,)])
def test_datasets_that_were_never_written(chunks):
    with h5py.File("x.h5", "w") as f:
        f.create_dataset("counts", (10**9,), "f4", chunks=chunks)
    expect_cheap_refusal(["info", "x.h5"], 3, "were not written")
