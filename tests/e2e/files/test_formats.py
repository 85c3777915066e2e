from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
from support import (csr4_bytes, distance, expect_refusal, load_matrix, mlem, read, recko, run,
                     save, save_matrix)

IMAGE_HEADER = """!INTERFILE :=
name of data file := the data.v
!number format := signed integer
!number of bytes per pixel := 2
data offset in bytes[1] := 3
image scaling factor[1] := {0.5, 2}
!matrix size [1] := 4
!matrix size [2] := 3
!matrix size [3] := 2
scaling factor (mm/pixel) [1] := 2
scaling factor (mm/pixel) [2] := 2.5
scaling factor (mm/pixel) [3] := 3
!END OF INTERFILE :=
"""


@pytest.mark.parametrize("index, value, options", [
    ("u2", "f8", {}), (">i8", ">f4", {}), ("i8", "f2", {}),
    ("i4", "f4", {"compression": "gzip", "chunks": (100,)}),
])
def test_hdf5_matrices_of_any_type(stored, index, value, options):
    save_matrix("a.h5", stored.a, index, value, **options)
    recko("convert", "a.h5", "b.h5")
    assert np.array_equal(load_matrix("b.h5").data, stored.a.data.astype(value))
    assert np.array_equal(load_matrix("b.h5").indices, stored.a.indices)


def test_formats_are_known_by_content(stored):
    Path("named wrongly.mtx").write_bytes(csr4_bytes(stored.a, stored.shape))
    stored.counts.astype("<i4").tofile("scan.LMsino")
    run(stored.deck, "matrix.file=named wrongly.mtx", "data.prompts=scan.LMsino", "image.shape=")
    assert read().shape == (5, 6, 8)
    assert distance(read(), mlem(stored.a, stored.counts, 6)[0]) < 1e-5


def test_matrices_survive_every_conversion(stored):
    for source, target in [("a.h5", "b.mtx"), ("b.mtx", "c.csr4"), ("c.csr4", "d.h5")]:
        recko("convert", source, target)
        assert f"700 x 240, {stored.a.nnz} entries" in recko("info", target).stdout
    assert (load_matrix("d.h5") != stored.a).nnz == 0
    assert (scipy.io.mmread("b.mtx").astype("f4") != stored.a).nnz == 0


@pytest.mark.parametrize("text, dense", [
    ("coordinate real general\n% a comment\n\n2 2 3\n2 1 1.5D0\n1 2 2\n2 1 1", [[0, 2], [2.5, 0]]),
    ("COORDINATE Pattern Symmetric\r\n2 2 2\r\n2\t1\r\n2 2 \r\n", [[0, 1], [1, 1]]),
    ("array integer general\n2 2\n1\n2\n3\n4\n", [[1, 3], [2, 4]]),
    ("array real symmetric\n2 2\n1\n2\n3\n", [[1, 2], [2, 3]]),
])
def test_matrix_market_variants(text, dense):
    Path("a.mtx").write_bytes(b"\xef\xbb\xbf%%MatrixMarket matrix " + text.encode())
    recko("convert", "a.mtx", "a.h5")
    assert load_matrix("a.h5").toarray().tolist() == dense


@pytest.mark.parametrize("encode", [
    lambda text: text.encode(),
    lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    lambda text: text.replace("\n", "\r").encode("utf-16"),
    lambda text: ("; a comment\n" + text.replace("matrix size ", "MATRIX_SIZE\t")).encode(),
])
def test_interfile_images_follow_stirs_defaults(encode):
    Path("x.hv").write_bytes(encode(IMAGE_HEADER))
    Path("the data.v").write_bytes(b"abc" + np.arange(24, dtype=">i2").tobytes())
    recko("convert", "x.hv", "x.h5")
    with h5py.File("x.h5") as f:
        assert np.array_equal(f["image"], np.arange(24).reshape(2, 3, 4) * [[[0.5]], [[2]]])
        assert list(f["image"].attrs["origin_mm"]) == [-4, -2.5, -1.5]


@pytest.mark.parametrize("old, new, words", [
    (":= 2.5", ":= 2,5", ["x.hv:11", "decimal point"]),
    ("[3] := 2\n", "[3] := 2\nmatrix size[3] := 5\n", ["x.hv:10", "another value on line 9"]),
    ("[1] := 4", "[1] := 5", ["the data.v", "cut off"]),
    ("!matrix size [2] := 3\n", "", ["matrix size [2]", "missing"]),
    ("the data.v", "lost.v", ["x.hv:2", "lost.v"]),
])
def test_bad_interfile_headers(old, new, words):
    Path("x.hv").write_text(IMAGE_HEADER.replace(old, new))
    Path("the data.v").write_bytes(bytes(51))
    expect_refusal(recko("convert", "x.hv", "x.h5", status=3), *words)
    assert not Path("x.h5").exists()


def test_raw_images_need_a_shape():
    values = np.arange(24, dtype="f4")
    values.tofile("x.raw")
    assert "sum 276" in recko("info", "x.raw").stdout
    expect_refusal(recko("convert", "x.raw", "x.h5", status=2), "--shape")
    recko("convert", "x.raw", "x.h5", "--shape", "4,3,2", "--voxel-size-mm", "1,2,3")
    recko("convert", "x.raw", "y.hv", "--like", "x.h5")
    assert "4 x 3 x 2 voxels of 1 x 2 x 3 mm, centred at (0, 0, 0)" in recko("info", "y.hv").stdout
    recko("convert", "y.hv", "y.png")
    assert "pixels" in recko("info", "y.png").stdout


def test_fractions_do_not_become_counts():
    save("scan.h5", counts=[1, 2.5])
    expect_refusal(recko("convert", "scan.h5", "scan.LMsino", status=3), "bin 1 is 2.5")
    assert not Path("scan.LMsino").exists()


def test_a_later_format_version_is_refused(stored):
    recko("convert", "a.h5", "b.h5")
    with h5py.File("b.h5", "r+") as f:
        f.attrs["format_version"] = 2
    expect_refusal(recko("info", "b.h5", status=3), "format version 2")
