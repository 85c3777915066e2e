"""Known answers from STIR 6.3.1."""
import re
from pathlib import Path

import numpy as np
import pytest
from support import DATA, distance, expect_refusal, needs_data, read, recko, run, write_deck

pytestmark = needs_data
STIR = DATA / "pet" / "stir_reference"
AXIAL = [1, 2, 3, 4, 5, 6, 5, 4, 3, 2, 1]


def stir(name):
    return np.fromfile(STIR / name, "<f4")


@pytest.fixture
def deck():
    data = {"prompts": STIR / "prompts.hs", "multiplicative": STIR / "mult.hs",
            "additive": STIR / "additive.hs"}
    return write_deck(data=data, image={"like": STIR / "phantom.hv"}, matrix={"model": "stir"},
                      solver={"iterations": 3, "subsets": 7, "initial": 1.0})


def test_forward_projection():
    run(write_deck(job="pet-simulate", scanner={"like": STIR / "prompts.hs"},
                   phantom={"file": STIR / "phantom.hv"}, simulation={"noise": False}))
    assert distance(read("counts"), stir("fwd_1ray.s")) < 1e-4


def test_mlem(deck):
    run(deck, "solver.algorithm=mlem", "solver.iterations=20")
    assert distance(read(), stir("mlem_20.v")) < 1e-4
    assert distance(read("sensitivity"), stir("sensitivity.v")) < 1e-4
    assert np.all(np.diff(read("history/log_likelihood")) > 0)


@pytest.mark.parametrize("setting", ["matrix.symmetry=true", "matrix.symmetry=false",
                                     "matrix.layout=plain"])
def test_osem(deck, setting):
    done = run(deck, setting)
    assert distance(read(), stir("osem_21.v")) < 1e-4
    assert ("fewer are used (xy, z)" in done.stdout) == (setting == "matrix.symmetry=true")


def test_a_stored_matrix_gives_stirs_osem_too(deck):
    run(deck, "job=pet-matrix", "output.file=a.h5")
    run(deck, "matrix.file=a.h5")
    assert distance(read(), stir("osem_21.v")) < 1e-4


def test_rim_voxels_that_a_subset_misses_can_be_kept(deck):
    run(deck, "solver.unseen_by_subset=keep")
    assert np.array_equal(read() > 0, read("sensitivity") > 0)
    assert np.count_nonzero(read()) > np.count_nonzero(stir("osem_21.v"))


def test_data_in_another_order_give_the_same_image(deck):
    """The factors are big-endian, with views and axial positions swapped, and segments reversed."""
    segments = np.split(stir("mult.s"), np.cumsum(AXIAL)[:-1] * 56 * 55)
    turned = [s.reshape(56, -1, 55).transpose(1, 0, 2).ravel() for s in reversed(segments)]
    np.concatenate(turned).astype(">f4").tofile("mult.s")
    header = (STIR / "mult.hs").read_text().replace("LITTLEENDIAN", "BIGENDIAN")
    header = re.sub(r"\[([23])\]", lambda m: f"[{5 - int(m[1])}]", header)
    Path("mult.hs").write_text(header.replace("-5,-4,-3,-2,-1,0,1,2,3,4,5",
                                              "5,4,3,2,1,0,-1,-2,-3,-4,-5"))
    run(deck, "data.multiplicative=mult.hs")
    assert distance(read(), stir("osem_21.v")) < 1e-4


@pytest.mark.parametrize("name, data", [("prompts.hs", "prompts.s"), ("phantom.hv", "phantom.v")])
def test_interfile_survives_a_round_trip(name, data):
    recko("convert", STIR / name, "between.h5")
    recko("convert", "between.h5", name)
    assert Path(data).read_bytes() == (STIR / data).read_bytes()
    assert recko("info", name).stdout == recko("info", STIR / name).stdout


def test_negative_counts_are_refused():
    deck = write_deck(data={"prompts": DATA / "pet/stir_smalllong/smalllong.hs"})
    expect_refusal(run(deck, status=3), "smalllong.hs", "is negative")


@pytest.mark.parametrize("name, status, words", [
    ("stir_smalllong/smalllong.hs", 0, "sum 102736."),
    ("stir_images/test_image_PM_QP_6.hv", 0, "centred at (-2.2206, -2.2206, 0) mm"),
    ("stir_headers/template_span11.hs", 0, "72557856 bins"),
    ("stir_headers/Utahscat600k_ca_seg4.hs", 0, "radius unknown"),
    ("stir_headers/PET_TOF_Interfile_header_Signa_PETMR.hs", 3, "time-of-flight"),
    ("stir_headers/mMR_sinogram.s.hdr", 3, "Siemens"),
])
def test_other_headers_are_described_or_refused(name, status, words):
    done = recko("info", DATA / "pet" / name, status=status)
    assert words in done.stdout + done.stderr
