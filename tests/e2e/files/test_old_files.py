"""Files of every format version stay usable."""
import re
import shutil

import h5py
import pytest
from support import ROOT, distance, load_matrix, read, recko, run

VERSIONS = sorted(int(folder.name[7:]) for folder in (ROOT / "tests/data").glob("format-*"))


def test_every_version_has_its_files():
    present = int(re.search(r"format version (\d+)", recko("--version").stdout)[1])
    assert VERSIONS == list(range(1, present + 1))


@pytest.fixture(params=VERSIONS)
def version(request):
    shutil.copytree(ROOT / f"tests/data/format-{request.param}", "old")
    return request.param


def test_they_are_described_and_converted(version):
    for name, words in {"result": "image: 5 x 4 x 2", "matrix": "256 x 40, 1524 entries",
                        "counts": "sum 10002622", "checkpoint": "checksum: good"}.items():
        text = recko("info", f"old/{name}.h5").stdout
        assert f"format version {version}\n" in text and words in text
    recko("convert", "old/matrix.h5", "matrix.h5")
    assert (load_matrix("matrix.h5") != load_matrix("old/matrix.h5")).nnz == 0
    recko("convert", "old/result.h5", "image.h5")
    with h5py.File("image.h5") as new, h5py.File("old/result.h5") as old:
        assert (new["image"][()] == old["image"][()]).all()
        assert list(new["image"].attrs["origin_mm"]) == list(old["image"].attrs["origin_mm"])


def test_the_checkpoint_resumes_to_the_result(version):
    done = run("old/deck.toml", "data.prompts=old/counts.h5", "matrix.file=old/matrix.h5",
               restart="old/checkpoint.h5")
    assert "after iteration 4" in done.stdout
    # Backends add floats in different orders.
    assert distance(read(), read(file="old/result.h5")) < 1e-5
