"""Bad data give one message, status 3, and leave an earlier result alone."""
import resource
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import csr4_bytes, expect_refusal, recko, run, save, save_matrix


def refused(deck, settings, *words, status=3, **options):
    Path("result.h5").write_text("an earlier result")
    before = set(Path().iterdir())
    expect_refusal(run(deck, *settings, status=status, **options), *words)
    assert Path("result.h5").read_text() == "an earlier result"
    assert set(Path().iterdir()) == before


@pytest.mark.parametrize("options", [{}, {"compression": "gzip"}])
@pytest.mark.parametrize("array, value, words", [
    ("indices", 240, "out of range (240)"), ("indices", -1, "out of range"),
    ("data", np.nan, "is NaN"), ("data", -2, "is negative (-2)"), ("data", np.inf, "is infinite"),
    ("indptr", 10**6, "offsets fall"),
])
def test_bad_matrix_entries(stored, array, value, words, options):
    getattr(stored.a, array)[500] = value
    save_matrix("a.h5", stored.a, **options)
    refused(stored.deck, [], "a.h5", words)


def test_csc_is_never_taken_for_csr(stored):
    save_matrix("a.h5", stored.a.tocsc())
    refused(stored.deck, [], "a.h5", "CSC")
    with h5py.File("a.h5", "r+") as f:
        f["matrix"].attrs["format"] = "csc"
    refused(stored.deck, [], "a.h5", "not as CSR")


@pytest.mark.parametrize("name", ["a.h5", "a.csr4", "a.mtx"])
def test_cut_off_matrices(stored, name):
    if name != "a.h5":
        recko("convert", "a.h5", name)
    whole = Path(name).read_bytes()
    Path(name).write_bytes(whole[:whole.rindex(b"\n", 0, len(whole) // 2)])
    refused(stored.deck, [f"matrix.file={name}"], name, "cut off")


def test_symmetry_flags(stored):
    Path("a.csr4").write_bytes(csr4_bytes(stored.a, stored.shape, flags=5))
    refused(stored.deck, ["matrix.file=a.csr4"], "a.csr4", "symmetry flags (5)")


@pytest.mark.parametrize("text, words", [
    ("real general\n700 240 1\n701 1 1\n", "a.mtx:3: the row index 701"),
    ("real general\n700 240 1\n1 1 1,5\n", "a.mtx:3: the value must be a number"),
    ("real general\n700 240 1\n1 1 1\n2 2 2\n", "a.mtx:4: there are more entries"),
    ("complex general\n700 240 1\n1 1 1 1\n", "complex"),
    ("real general\n99999999999999 240 1\n1 1 1\n", "of memory"),
])
def test_bad_matrix_market(stored, text, words):
    Path("a.mtx").write_text("%%MatrixMarket matrix coordinate " + text)
    refused(stored.deck, ["matrix.file=a.mtx"], words)


@pytest.mark.parametrize("key, values, words", [
    ("prompts", np.ones(699), "699 bins"), ("prompts", -np.ones(700), "bin 0 is negative"),
    ("additive", np.full(700, np.nan), "is NaN"), ("multiplicative", np.ones((2, 700)), "2 frames"),
    ("prompts", "text", "real numbers"),
])
def test_bad_measurements(stored, key, values, words):
    save("bad.h5", values=values)
    refused(stored.deck, [f"data.{key}=bad.h5:/values"], "bad.h5", words)


@pytest.mark.parametrize("setting, words", [
    ("data.prompts=lost.h5", "lost.h5: cannot open"), ("data.prompts=.", "a folder"),
    ("data.prompts=scan.h5:/other", "no dataset /other; it has /counts"),
    ("data.prompts=deck.toml", "format is unknown"), ("image.shape=[8,6,4]", "240 columns"),
    ("output.export=deck.toml/x.png", "x.png: cannot"),
])
def test_missing_and_mismatched_files(stored, setting, words):
    refused(stored.deck, [setting], words)


def test_an_image_that_nothing_sees(stored):
    save("zero.h5", multiplicative=np.zeros(700))
    refused(stored.deck, ["data.multiplicative=zero.h5"], "nothing to reconstruct")


def test_overflow_is_a_numerical_failure(stored):
    save_matrix("a.h5", stored.a * 1e-30)
    save("scan.h5", counts=stored.counts * 1e20)
    refused(stored.deck, [], "range of single precision", status=4)


def test_a_job_too_large_for_memory_says_its_size(scanner_deck):
    refused(scanner_deck, ["solver.iterations=1000000000", "output.save_every=1"],
            "needs 16.8 TB of memory")


@pytest.mark.parametrize("limit", [2000, 12000])
def test_a_full_disk_replaces_nothing(scanner_deck, limit):
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    # HDF5 never frees a file that it has failed to close.
    Path("leaks.txt").write_text("leak:libhdf5\n")
    refused(scanner_deck, ["output.export=x.raw"], "result.h5: cannot write", preexec_fn=fill_disk,
            env={"LSAN_OPTIONS": "suppressions=leaks.txt:print_suppressions=0"})
