"""Matrices and right-hand sides in every format that the job solve reads and writes."""
import re
import struct
import zlib
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from support import (DATA, expect_refusal, load_matrix, read, recko, run, save, save_matrix,
                     write_deck)

SAMPLES = DATA / "matrices"
needs_samples = pytest.mark.skipif(not SAMPLES.is_dir(), reason="RECKO_TEST_DATA has no matrices")

# Files; rows, columns, non-zeros, Frobenius norm, sum, symmetry; the status of a solve.
KNOWN = [
    ("young1c.mtx", 841, 841, 4089, 6.4845331992e3, 1.956267153e4 - 6.076984e3j, "none", 0),
    ("qc324.rb", 324, 324, 26730, 5.6289217042, -60.64176227 - 2.849052251j, "symmetric", 0),
    ("mhd1280b.rb", 1280, 1280, 22778, 110.21057775, 617.4006735, "Hermitian", 0),
    ("494_bus.mtx 494_bus.mat", 494, 494, 1666, 5.7513159617e4, 2198.655747, "symmetric", 0),
    ("bcsstk01.rb", 48, 48, 400, 7.5218215644e9, 4.662504342e10, "symmetric", 0),
    ("west0067.mtx west0067.rua", 67, 67, 294, 13.12166897, 34.3087486, "none", 0),
    ("west0479.mtx west0479.rb", 479, 479, 1888, 7.1045915184e5, -1.750540075e6, "none", 0),
    ("cryg2500.mtx", 2500, 2500, 12349, 4.2849996356e4, -1.350842175e4, "none", 0),
    ("can___24.mtx", 24, 24, 160, 12.649110641, 160, "symmetric", 0),
    ("lap_25.rb", 25, 25, 169, 13, 169, "symmetric", 4),
    ("farm.rb", 7, 17, 41, 404.83947436, 1023, "none", 3),
    ("lp_afiro.rra", 27, 51, 102, 11.193477386, 44.37, "none", 3),
    ("variant_complex.mtx", 3, 3, 9, 2.5173734328, 4.497 + 5.212j, "none", 0),
    ("variant_full.mtx", 3, 3, 9, 1.6561784324, 4.497, "none", 0),
    ("variant_full_symmetric.mtx", 4, 4, 16, 75.604812501, 282.2043402, "symmetric", 0),
    ("variant_matrix_int32.mtx", 7, 7, 11, 3.0370004993e9, 43, "none", 4),
    ("variant_empty.mtx", 3, 4, 0, 0, 0, "none", 3),
]


def converted(source):
    recko("convert", source, "out.h5", "--force")
    return load_matrix("out.h5")


def random_matrix(field=float, rows=9, columns=9):
    rng = np.random.default_rng(2)
    values = rng.normal(size=(rows, columns, 2)) @ [1, 1j] * (rng.random((rows, columns)) < 0.4)
    return (values if field is complex else values.real) + 5 * np.eye(rows, columns)


@needs_samples
@pytest.mark.parametrize("names, rows, columns, non_zeros, norm, total, symmetry, status", KNOWN)
def test_sample_matrices(names, rows, columns, non_zeros, norm, total, symmetry, status):
    for name in names.split():
        said = recko("info", SAMPLES / name).stdout
        assert f"matrix: {rows} x {columns}," in said and f" {non_zeros:,} not zero" in said
        assert f"symmetry: {symmetry}\n" in said
        assert float(re.search(r"norm: (\S+)", said)[1]) == pytest.approx(norm, rel=1e-9)
        a = converted(SAMPLES / name)
        assert a.sum() == pytest.approx(total, rel=1e-9)
        done = run(write_deck(job="solve", system={"matrix": SAMPLES / name}), status=status)
        if status:
            expect_refusal(done, "singular" if status == 4 else "square")
            continue
        x, b = read("solution")[0], a @ np.ones(rows)
        assert abs(b - a @ x).max() <= 1e-12 * (abs(a).sum(1).max() * abs(x).max() + abs(b).max())


@needs_samples
def test_samples_that_are_refused():
    expect_refusal(recko("info", SAMPLES / "lap_25.pse", status=3), "unassembled elements")
    skew = SAMPLES / "variant_skew_fp64.mtx"
    assert "symmetry: skew-symmetric" in recko("info", skew).stdout
    expect_refusal(run(write_deck(job="solve", system={"matrix": skew}), status=3), "infinite")


@pytest.mark.parametrize("form", [np.array, scipy.sparse.coo_matrix])
@pytest.mark.parametrize("symmetry, mirror", [
    ("general", lambda a: 0), ("symmetric", lambda a: a.T), ("skew-symmetric", lambda a: -a.T),
    ("hermitian", lambda a: a.T.conj())])
def test_matrix_market_variants(form, symmetry, mirror):
    a = random_matrix(complex)
    a = a + mirror(a)
    stored = a if symmetry == "general" else np.tril(a)
    first = {"general": -9, "skew-symmetric": 1}.get(symmetry, 0)
    places = [(i, j) for j in range(9) for i in range(9) if i - j >= first]
    dense = form is np.array
    lines = [("" if dense else f"{i + 1} {j + 1} ") + f"{a[i, j].real:.17g} {a[i, j].imag:.17g}"
             for i, j in places if dense or stored[i, j]]
    Path("a.mtx").write_text(
        f"%%MatrixMarket matrix {'array' if dense else 'coordinate'} complex {symmetry}\n"
        f"9 9 {'' if dense else len(lines)}\n" + "\n".join(lines))
    assert np.array_equal(converted("a.mtx").toarray(), a)


@pytest.mark.parametrize("field", [float, complex])
def test_conversions_lose_nothing(field):
    a = random_matrix(field, 7, 11)
    scipy.io.savemat("a.mat", {"Problem": {"name": "x", "A": scipy.sparse.csc_matrix(a), "id": 3}},
                     do_compression=True)
    for source, target in [("a.mat", "b.rb"), ("b.rb", "c.mtx"), ("c.mtx", "d.h5"),
                           ("d.h5", "e.mat")]:
        recko("convert", source, target)
    assert np.array_equal(scipy.io.loadmat("e.mat")["A"].toarray(), a)
    assert np.array_equal(scipy.io.mmread("c.mtx").toarray(), a)


def test_other_writers():
    a = random_matrix()
    scipy.io.hb_write("a.rua", scipy.sparse.csc_matrix(a))
    assert np.array_equal(converted("a.rua").toarray(), a)
    save_matrix("csc.h5", scipy.sparse.csc_matrix(a), ">u2", ">f8", compression="gzip")
    with h5py.File("csc.h5", "a") as f:
        f["matrix"].attrs["format"] = np.bytes_("csc")
    assert np.array_equal(converted("csc.h5").toarray(), a)
    scipy.io.savemat("two.mat", {"p": a, "q": a.astype("i2")})
    expect_refusal(recko("info", "two.mat", status=3), "/p, /q")
    assert np.array_equal(converted("two.mat:/q").toarray(), a.astype("i2"))


BOEING = """\
Fields that touch, and a right-hand side
             4             1             1             2             1
RUA                        2             2             3             0
(3I1)           (3I1)           (1P,2D10.3)         (2F4.1)
F                          1             0
134
122
-4.000D+00-1.000-100
 2.000D+00
-8.0-6.0
"""


def test_fortran_fields_and_a_right_side_in_the_same_file():
    Path("a.txt").write_bytes(b"\xef\xbb\xbf" + BOEING.replace("\n", "\r\n").encode())
    assert converted("a.txt").toarray().tolist() == [[-4, 0], [-1e-100, 2]]
    run(write_deck(job="solve", system={"matrix": "a.txt", "rhs": "a.txt"}))
    assert read("solution").tolist() == [[2, -3]]


@pytest.mark.parametrize("text, words", [
    (BOEING.replace("122", "132"), "row 3 and column 1"),
    (BOEING.replace("134", "143"), "offsets must rise"),
    (BOEING.replace("2D10.3", "2Q10.3"), "format of the values"),
    (BOEING[:-20], "cut off"),
    (BOEING.replace("        3             0", "999999999             0"), "header"),
    ("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n1 2 1\n2 1 1\n", "its mirror"),
    ("%%MatrixMarket matrix coordinate complex hermitian\n1 1 1\n1 1 1 1\n", "diagonal"),
    ("%%MatrixMarket matrix coordinate complex general\n2000000000 9 1\n1 1 1 1\n", "too large"),
    ("%%MatrixMarket matrix array real general\n90000 90000\n1\n", "cannot hold")])
def test_bad_matrices(text, words):
    Path("a").write_text(text)
    expect_refusal(run(write_deck(job="solve", system={"matrix": "a"}), status=3), words)


@pytest.mark.parametrize("tag, words", [(b"\x01\x3f", "unknown type"), (b"\x02\0", "not text")])
def test_a_matlab_name_of_another_type(tag, words):
    scipy.io.savemat("a.mat", {"A": scipy.sparse.eye(3)})
    Path("a.mat").write_bytes(Path("a.mat").read_bytes().replace(b"\1\0\1\0A", tag + b"\1\0A"))
    expect_refusal(recko("info", "a.mat", status=3), words)


def test_a_matlab_file_that_is_cut_off():
    scipy.io.savemat("a.mat", {"A": random_matrix()})
    Path("a.mat").write_bytes(Path("a.mat").read_bytes()[:-16])
    expect_refusal(recko("info", "a.mat", status=3), "a.mat")


@pytest.mark.parametrize("name", ["b.mtx", "b.mat", "b.h5", "b.h5:/rhs"])
def test_complex_right_sides_for_a_real_matrix(name):
    a, b = random_matrix(), random_matrix(complex, 9, 3)
    scipy.io.mmwrite("a.mtx", a, precision=17)
    scipy.io.mmwrite("b.mtx", b, precision=17)
    scipy.io.savemat("b.mat", {"A": a, "b": b})
    save("b.h5", rhs=b.T)
    run(write_deck(job="solve", system={"matrix": "a.mtx", "rhs": name}), "output.export=['x.mtx']")
    assert np.allclose(read("solution"), np.linalg.solve(a, b).T, rtol=0, atol=1e-13)
    assert np.array_equal(scipy.io.mmread("x.mtx"), read("solution").T)


@pytest.mark.parametrize("packed", [False, True])
def test_a_mat_files_sizes_are_checked_against_its_data(packed):
    scipy.io.savemat("a.mat", {"A": np.ones((3, 5))})
    whole = Path("a.mat").read_bytes()
    variable = whole[128:].replace(struct.pack("<2i", 3, 5), struct.pack("<2i", 30000, 50000))
    if packed:
        variable = zlib.compress(variable)
        variable = struct.pack("<2I", 15, len(variable)) + variable
    Path("a.mat").write_bytes(whole[:128] + variable)
    expect_refusal(recko("info", "a.mat", status=3), "a.mat", "the data that its sizes call for")


def test_a_mat_file_with_short_indices_is_refused():
    scipy.io.savemat("a.mat", {"A": scipy.sparse.eye(5, format="csc")})
    indices = struct.pack("<6i", 20, *range(5))
    Path("a.mat").write_bytes(Path("a.mat").read_bytes().replace(
        struct.pack("<i", 5) + indices, struct.pack("<i", 4) + indices))
    expect_refusal(recko("info", "a.mat", status=3), "a.mat", "not of 32 bits")
