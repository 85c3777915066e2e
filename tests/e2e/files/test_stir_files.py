"""Blocks, frames and named scanners, in files that STIR wrote."""
import json
from pathlib import Path

import h5py
import numpy as np
from rings import centroid
from support import ROOT, distance, expect_refusal, read, recko, run, write_deck

FILES = ROOT / "tests/data/stir"
SOURCE = [9, -6, 2.5]


def deck_for(prompts):
    return write_deck(data={"prompts": prompts}, solver={"iterations": 15},
                      image={"shape": [25, 25, 7], "voxel_size_mm": [1.5, 1.5, 2.5]})


def test_a_source_in_a_scanner_of_blocks():
    run(deck_for(FILES / "blocks.hs"), "output.file=first.h5")
    assert np.linalg.norm(centroid("first.h5") - SOURCE) < 0.1
    recko("convert", FILES / "blocks.hs", "x.h5")
    recko("convert", "x.h5", "x.hs")
    run(deck_for("x.hs"))
    assert distance(read(), read(file="first.h5")) < 1e-6
    expect_refusal(run("deck.toml", "matrix.model=stir", status=2), "scanner of blocks")


def test_frames_in_a_list_of_headers_or_in_one_file():
    run(deck_for(FILES / "frames.txt"), "output.file=listed.h5")
    early, late = read(file="listed.h5")
    assert distance(late, 3 * early) < 1e-5
    assert list(read("frames/start_s", "listed.h5")) == [0, 20]
    Path("blocks.s").write_bytes((FILES / "blocks.s").read_bytes() * 2)
    Path("x.hs").write_text((FILES / "blocks.hs").read_text().replace(
        "number of time frames := 1",
        "number of time frames := 2\nimage duration (sec)[2] := 30\nimage scaling factor[2] := 3"))
    run(deck_for("x.hs"))
    assert distance(read(), [early, late]) < 1e-5
    assert list(read("frames/start_s")) == [0, 10] and list(read("frames/duration_s")) == [10, 30]


def test_a_dynamic_image_keeps_its_times():
    recko("convert", FILES / "dynamic.hv", "x.h5")
    assert np.linalg.norm(centroid("x.h5", frame=1) - SOURCE) < 0.01
    assert distance(read(file="x.h5")[1], 3 * read(file="x.h5")[0]) < 1e-6
    recko("convert", "x.h5", "x.nii")
    fields = json.loads(Path("x.json").read_text())
    assert (fields["FrameTimesStart"], fields["FrameDuration"]) == ([0, 20], [10, 30])


def test_a_scanner_that_is_only_named():
    whole = (FILES / "named.hs").read_text()
    start, end = whole.index("Scanner parameters"), whole.index("End scanner")
    np.zeros(16 * 24 * 15, "f4").tofile("named.s")
    found = []
    for text in (whole, whole[:start] + whole[end:]):
        Path("x.hs").write_text(text)
        recko("convert", "x.hs", "x.h5", "--force")
        with h5py.File("x.h5") as f:
            found.append({key: str(value) for key, value in f["geometry"].attrs.items()})
    assert found[0] == found[1] and found[1]["radius_mm"] == "389.5"
