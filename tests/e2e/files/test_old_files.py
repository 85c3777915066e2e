"""Files of every format version stay usable."""
import re
import shutil
import tomllib
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import ROOT, distance, load_matrix, read, recko, run

DATA = ROOT / "tests/data"
VERSIONS = sorted(int(folder.name[7:]) for folder in DATA.glob("format-*"))
DECKS = sorted(DATA.glob("format-*/*/deck.toml"))
JOBS = re.findall(r'^  job = "(.*)":', recko("keys").stdout, re.MULTILINE)

# Datasets that hold nothing but rounding errors.
ROUNDING = {"residual", "backward_error"}
# Timings, and the checksum of bits that rounding changes.
VARYING = {"history/seconds", "time", "mops", "seal"}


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


def contents(file):
    with h5py.File(file) as f:
        names = []
        f.visit(names.append)
        return {name: f[name][()] for name in names if isinstance(f[name], h5py.Dataset)}


@pytest.fixture(params=DECKS, ids=lambda deck: str(deck.parent.relative_to(DATA)))
def case(request):
    """A subfolder, with the deck that wrote its result.h5 and, part way, its checkpoint.h5."""
    deck = request.param
    if deck.read_text().split('job = "')[1].split('"')[0] not in JOBS:
        pytest.skip("this job is not built")
    shutil.copytree(deck.parents[1], "old")
    return Path("old", deck.parent.name)


def test_each_file_opens_whole(case):
    for file in sorted(case.glob("*.h5")):
        with h5py.File(file) as f:
            content, version = f.attrs.get("content"), f.attrs.get("format_version")
        if version is None:
            continue  # An input that recko did not write.
        text = recko("info", file).stdout
        assert f"format version {version}\n" in text and f"content: {content}" in text
        old = contents(file)
        if content == "checkpoint":
            assert "checksum: good" in text
        elif content == "result":
            assert all(f"/{name}" in text for name in old)
        converted = [name for name in old if re.match("image$|counts$|events/|matrix/", name)]
        if converted:
            recko("convert", file, file.name)
            new = contents(file.name)
            for name in converted:
                np.testing.assert_array_equal(new[name], old[name], name)


def earlier_defaults(case):
    """The keys that CHANGELOG.md gives for PET's earlier results."""
    with h5py.File(case / "result.h5") as f:
        deck = tomllib.loads(f.attrs["deck"])
        if deck["job"] != "pet":
            return []
        shape, voxel = list(f["image"].shape[:-4:-1]), f["image"].attrs["voxel_size_mm"].tolist()
    keys = ["image.outside=false", "solver.subset_counts=0"]
    if "sensitivity" not in deck["data"]:
        keys += ["scanner.from_data=false", f"matrix.model={deck['matrix']['model']}"]
    if "image" not in tomllib.loads((case / "deck.toml").read_text()):
        keys += [f"image.shape={shape}", f"image.voxel_size_mm={voxel}"]
    names = [("solver", "unseen_by_subset"), ("solver", "iterations"), ("matrix", "fov_radius_mm")]
    return keys + [f"{a}.{b}={deck[a][b]}" for a, b in names if b in deck[a]]


@pytest.mark.parametrize("resumes", [True, False], ids=["resumed", "afresh"])
def test_each_deck_gives_its_result(case, resumes):
    checkpoint = case / "checkpoint.h5"
    done = run(case / "deck.toml", f"checkpoint.file={checkpoint if resumes else 'new.h5'}",
               *([] if resumes else earlier_defaults(case)),
               restart=checkpoint if resumes else None)
    assert ("resuming" in done.stdout) == resumes
    old, new = contents(case / "result.h5"), contents("result.h5")
    assert old and new.keys() >= old.keys()
    for name in old.keys() - VARYING:
        values, expected = new[name], old[name]
        assert values.shape == expected.shape, name
        if expected.dtype.kind not in "fc":
            np.testing.assert_array_equal(values, expected, name)
            continue
        known = np.isfinite(expected)
        np.testing.assert_array_equal(values[~known], expected[~known], name)
        difference = np.linalg.norm(values[known] - expected[known])
        if name in ROUNDING:
            assert difference < 1e-12, name
        else:
            assert difference <= 1e-5 * np.linalg.norm(expected[known]), name


def test_a_run_with_earlier_defaults_can_be_stopped_again():
    shutil.copytree(DATA / "format-1/default-grid", "old")
    settings = "old/deck.toml", "checkpoint.file=old/checkpoint.h5", "checkpoint.every_iterations=1"
    run(*settings, "solver.iterations=9", restart="auto")
    assert "after iteration 9" in run(*settings, "solver.iterations=10", restart="auto").stdout
    assert distance(read(), read(file="old/result.h5")) < 1e-5
