"""Files as people and programs save them give the same result, or a message with the cause."""
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import (DATA, expect_refusal, load_matrix, needs_data, read, recko, run, save,
                     save_matrix)

TABLE = "x y z efficiency\n1400.5 0 -2 1\n0 40.25 2.5 0\n"


@pytest.mark.parametrize("text", [
    "2024 survey 7\n\nname\tx (mm)\ty\tz\tefficiency\nleft one\t1400.5\t0\t-2\t1\n"
    "\t0\t40.25\t2.5\t0",
    'x,y,z,name,efficiency\n1400.5,0,-2,"a; b, ""c"" #1",1\n0,40.25,2.5,"two\nlines",0\n',
    'x,y,z,efficiency,notes\n"1400,5",0,\u22122,1,\n,,,,\n0,"40,25","2,5",0,dead since May\n',
    "sep=;\na;b;c;d;e;X;Y;Z;Efficiency\nu;v;w;u;block #1;1,4005D3;0;-2;1\nu;v;w;u;v;0;40,25;2,5;0",
])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_tables_from_spreadsheets(text, encoding):
    Path("plain.txt").write_text(TABLE)
    Path("saved.csv").write_text(text, encoding=encoding)
    assert recko("info", "saved.csv").stdout == recko("info", "plain.txt").stdout


@pytest.mark.parametrize("text, words", [
    ("x;y;z\n1,400;0;0\n0;40.25;0\n", ["a.csv:3", "may mark thousands"]),
    ("x;y;z\n1.400,5;0;0\n0;4;0\n", ["a.csv:2", "no marks between its thousands"]),
    ('x,y,z,name\n1,2,3,a\n4,5,6,"b\n7,8,9,c\n', ["a.csv:3", "none closes it"]),
    ("x,y,z,efficiency\n1,2,3,\n4,5,6,1\n", ["a.csv:2", 'field 4 must be a number, not ""']),
])
def test_ambiguous_tables(text, words):
    Path("a.csv").write_text(text)
    expect_refusal(recko("info", "a.csv", status=3), *words)


@pytest.mark.parametrize("encode", [
    lambda text: text.replace("\n", " \t\r\n\r\n").encode("utf-8-sig"),
    lambda text: ("# é\n" + text.strip().replace(" = ", "\t=\t")).encode("utf-16"),
    lambda text: text.replace("\n", "\r").replace('"pet"', '"PET"').encode(),
])
def test_decks_from_any_editor(stored, encode):
    deck = Path(stored.deck)
    plain = recko("check", deck).stdout.split("[output]")[0]
    deck.write_bytes(encode(deck.read_text()))
    assert recko("check", deck).stdout.split("[output]")[0] == plain


@pytest.mark.parametrize("line, words", [
    (b"solver.tolerance = 1D-3", "exponents with e"), (b"solver.tolerance = 0,5", "decimal point"),
    (b'data.prompts = "C:\\data\\x.h5"', "single quotes"), (b"# caf\xe9 noir", "as UTF-8"),
    ("data.prompts = “x.h5”".encode(), "straight quotes"),
    (b"output.report = tru", "saw 'tru '"), (b'"a\\nb" = 1', "unknown key a b;"),
    (b'"solver.subsets" = 1\n[solver]\nsubsets = 2', "is also given at"),
])
def test_what_toml_forbids_is_explained(line, words):
    Path("deck.toml").write_bytes(b'job = "pet"\n' + line + b"\n")
    expect_refusal(recko("check", "deck.toml", status=2), "deck.toml:2", words)


@pytest.mark.skipif(not shutil.which("localedef") or not Path("/usr/share/i18n/locales").is_dir(),
                    reason="there are no sources of locales")
def test_the_locale_changes_nothing(scanner_deck):
    # Turkish has decimal commas, and its own upper case of i.
    subprocess.run(["localedef", "-i", "tr_TR", "-f", "ISO-8859-9", "./made-here"], check=True)
    # The C library leaks its copy of LOCPATH.
    turkish = {"LOCPATH": str(Path.cwd()), "LC_ALL": "made-here", "ASAN_OPTIONS": "detect_leaks=0"}
    assert subprocess.check_output([shutil.which("locale"), "decimal_point"], env=turkish) == b",\n"
    Path("map.txt").write_text(TABLE.upper())
    found = []
    for env in ({"LC_ALL": "C"}, turkish, {"LC_ALL": "no_SUCH.locale"}):
        run(scanner_deck, "output.export=é.hv", env=env)
        found.append([Path("é.hv").read_bytes(), Path("é.v").read_bytes(),
                      *(recko("info", name, env=env).stdout for name in ("é.hv", "map.txt"))])
    assert found[0] == found[1] == found[2]


def expect_matrix(stored, file="a.h5"):
    recko("convert", file, "b.h5")
    assert (load_matrix("b.h5") != stored.a).nnz == 0


@pytest.mark.parametrize("index, options", [
    (">u8", {"compression": "lzf", "shuffle": True, "chunks": (600,)}),
    ("f8", {"compression": "gzip", "shuffle": True, "fletcher32": True}),
    ("i4", {"compression": "szip"}),
])
def test_h5pys_compressions(stored, index, options):
    if options["compression"] not in h5py.filters.encode:
        pytest.skip("this h5py cannot write it")
    save_matrix("a.h5", stored.a, index, **options)
    expect_matrix(stored)


def test_an_unknown_compression_is_named():
    with h5py.File("x.h5", "w") as f:
        counts = f.create_dataset("counts", (4,), "f4", chunks=(4,), compression=400,
                                  allow_unknown_filter=True)
        counts.id.write_direct_chunk((0,), bytes(16))
    expect_refusal(recko("convert", "x.h5", "y.h5", status=3), "filter 400", "HDF5_PLUGIN_PATH")


def save_as_matlab(file, group, **arrays):
    """As `save -v7.3` does: after a block of text, as matrices, with characters as numbers."""
    with h5py.File(file, "w", userblock_size=512) as f:
        for name, values in arrays.items():
            is_text = isinstance(values, str)
            values = np.array([*map(ord, values)], "u2") if is_text else np.array(values, "f8")
            dataset = f.create_dataset(f"{group}/{name}", data=np.atleast_2d(values))
            dataset.attrs["MATLAB_class"] = np.bytes_("char" if is_text else "double")
    with open(file, "r+b") as f:
        f.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


@pytest.mark.parametrize("shape", [(1, -1), (-1, 1)])
def test_matlabs_rows_and_columns_are_vectors(stored, shape):
    run(stored.deck, "output.file=plain.h5")
    arrays = {name: getattr(stored.a, name).reshape(shape)
              for name in ("indptr", "indices", "data")}
    save_as_matlab("a.mat", "matrix", shape=stored.a.shape, format="csr", **arrays)
    save_as_matlab("scan.mat", "", counts=stored.counts.reshape(shape))
    run(stored.deck, "matrix.file=a.mat", "data.prompts=scan.mat")
    assert np.array_equal(read(), read(file="plain.h5"))


def space_padded(group, name, text):
    kind = h5py.h5t.FORTRAN_S1.copy()
    kind.set_size(12)
    attribute = h5py.h5a.create(group.id, name.encode(), kind, h5py.h5s.create(h5py.h5s.SCALAR))
    attribute.write(np.array(text.ljust(12), "S12"), kind)


@pytest.mark.parametrize("label", [
    lambda g, text: g.attrs.create("format", text.upper()),
    lambda g, text: g.attrs.create("h5sparse_format", np.bytes_(text)),
    lambda g, text: g.attrs.create("encoding-type", [text + "_matrix"]),
    lambda g, text: space_padded(g, "format", text),
    lambda g, text: g.create_dataset("format", data=np.bytes_(text)),
    lambda g, text: g.create_dataset("format", data=text),
])
def test_a_square_csc_matrix_is_refused_under_any_label(stored, label):
    square = stored.a[:240]
    save("scan.h5", counts=stored.counts[:240])
    for text, status in (("csr", 0), ("csc", 3)):
        save_matrix("a.h5", square.asformat(text))
        with h5py.File("a.h5", "r+") as f:
            label(f["matrix"], text)
        done = recko("check", stored.deck, status=status)
    expect_refusal(done, "not as CSR")


def test_matlabs_sparse_matrices_are_not_taken_for_csr(stored):
    a = stored.a.tocsc()
    save_as_matlab("a.mat", "matrix", jc=a.indptr, ir=a.indices, data=a.data)
    expect_refusal(run(stored.deck, "matrix.file=a.mat", status=3), "a.mat", "CSC")


def test_offsets_are_not_rounded(stored):
    with h5py.File("a.h5", "r+") as f:
        del f["matrix/indptr"]
        f["matrix/indptr"] = stored.a.indptr + 0.5
    expect_refusal(run(stored.deck, status=3), "indptr must hold whole numbers")


@pytest.mark.parametrize("name", [" x.hv", ";x.hv", "a ;b.hv", "a\nb.hv", "${HOME}.hv"])
def test_interfile_names_no_file_that_would_be_misread(name):
    save("x.h5", image=np.ones((2, 2, 2)))
    expect_refusal(recko("convert", "x.h5", name, status=2), "cannot name this file")
    assert list(Path().iterdir()) == [Path("x.h5")]


@needs_data
def test_stirs_sample_headers_are_described():
    headers = sorted((DATA / "pet/stir_headers").iterdir())
    assert len(headers) >= 7
    for header in headers:
        assert "geometry: sinogram of" in recko("info", header).stdout


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_half_a_surrogate_pair_is_refused_and_does_not_end_the_text(encoding):
    text = "\ufeff%%MatrixMarket matrix array real general\n% \ud83d \udc00\n2 1\n3\n4\n"
    Path("a.mtx").write_bytes(text.encode(encoding, "surrogatepass"))
    expect_refusal(recko("info", "a.mtx", status=3), "a.mtx: its UTF-16 is damaged")


def test_lzf_chunks_that_an_earlier_filter_made_longer():
    with h5py.File("a.h5", "w") as file:
        layout = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
        layout.set_chunk((1000,))
        layout.set_fletcher32()
        layout.set_filter(h5py.h5z.FILTER_LZF)
        space = h5py.h5s.create_simple((1000,))
        h5py.h5d.create(file.id, b"counts", h5py.h5t.NATIVE_FLOAT, space, layout)
        file["counts"][...] = 2
    assert "min 2, max 2, sum 2000" in recko("info", "a.h5").stdout
