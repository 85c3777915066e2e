"""HDF5 gives zeros for what it does not find. recko must not."""
import os

import h5py
import numpy as np
import pytest
from support import expect_refusal, read, run, save


def virtual(counts, sources=("one.h5", "two.h5")):
    layout = h5py.VirtualLayout(counts.shape, "f4")
    for half, name in enumerate(sources):
        part = slice(350 * half, 350 * half + 350)
        save(f"parts/{name}", counts=counts[part])
        layout[part] = h5py.VirtualSource(name, "counts", shape=(350,))
    with h5py.File("parts/scan.h5", "w") as f:
        f.create_virtual_dataset("counts", layout)


def external(counts):
    with h5py.File("parts/scan.h5", "w") as f:
        f.create_dataset("counts", data=counts.astype("f4"), external="parts/raw")


def linked(counts):
    save("parts/one.h5", counts=counts)
    with h5py.File("parts/scan.h5", "w") as f:
        f["counts"] = h5py.ExternalLink("one.h5", "/counts")


def written(counts, length=700, name="parts/scan.h5", **options):
    with h5py.File(name, "w") as f:
        dataset = f.create_dataset("counts", counts.shape, "f4", **options)
        if length > 0:
            dataset[:length] = counts[:length]


def packed(counts, length=700):
    written(counts, length, chunks=(64,), compression="gzip")


@pytest.mark.parametrize("write, damage, words", [
    (written, lambda counts: written(counts, 0), "not written"),
    (packed, lambda counts: packed(counts, 640), "10 of its 11 chunks"),
    (virtual, lambda _: os.remove("parts/two.h5"), "two.h5 is missing"),
    (virtual, lambda _: save("parts/two.h5", other=[1]), "no dataset counts"),
    (virtual, lambda counts: save("parts/two.h5", counts=counts[:9]), "too short"),
    (virtual, lambda counts: written(counts[:350], 0, "parts/two.h5"), "not written"),
    (virtual, lambda counts: virtual(counts, ["one.h5"]), "350 of its values have no source"),
    (external, lambda _: os.truncate("parts/raw", 400), "cut off"),
    (linked, lambda _: os.remove("parts/one.h5"), "link"),
])
def test_whole_data_are_read_and_missing_ones_refused(stored, write, damage, words):
    os.mkdir("parts")
    run(stored.deck, "output.file=plain.h5")
    write(stored.counts)
    run(stored.deck, "data.prompts=parts/scan.h5")
    assert np.array_equal(read(), read(file="plain.h5"))
    damage(stored.counts)
    expect_refusal(run(stored.deck, "data.prompts=parts/scan.h5", status=3), words)


def test_a_matrix_with_unwritten_values_is_refused(stored):
    with h5py.File("a.h5", "r+") as f:
        del f["matrix/data"]
        f.create_dataset("matrix/data", (stored.a.nnz,), "f4")
    expect_refusal(run(stored.deck, status=3), "/matrix/data", "not written")


@pytest.mark.parametrize("write, held", [(written, "scan.h5"), (virtual, "two.h5"),
                                         (linked, "one.h5")])
def test_a_file_that_is_open_for_writing_is_refused(stored, write, held):
    os.mkdir("parts")
    write(stored.counts)
    with h5py.File(f"parts/{held}", "r+"):
        expect_refusal(run(stored.deck, "data.prompts=parts/scan.h5", status=3), "for writing")
    with h5py.File(f"parts/{held}"):
        run(stored.deck, "data.prompts=parts/scan.h5")
