"""Known answers from STIR 6.3.1."""
import re
from pathlib import Path

import numpy as np
import pytest
from rings import save_events
from support import (DATA, distance, expect_refusal, full_speed, needs_data, read, recko, run, save,
                     write_deck)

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
                      solver={"iterations": 3, "subsets": 7, "initial": 1.0,
                              "unseen_by_subset": "zero"})


def test_forward_projection():
    run(write_deck(job="pet-simulate", scanner={"like": STIR / "prompts.hs"},
                   phantom={"file": STIR / "phantom.hv"}, simulation={"noise": False}))
    assert distance(read("counts"), stir("fwd_1ray.s")) < 1e-4


def test_mlem(deck):
    run(deck, "solver.algorithm=mlem", "solver.iterations=20")
    assert distance(read(), stir("mlem_20.v")) < 1e-4
    assert distance(read("sensitivity"), stir("sensitivity.v")) < 1e-4
    assert np.all(np.diff(read("history/log_likelihood")) > 0)


@full_speed
@pytest.mark.parametrize("setting", ["matrix.symmetry=true", "matrix.symmetry=false",
                                     "matrix.layout=plain", "matrix.layout=matrix-free"])
def test_osem(deck, setting):
    done = run(deck, setting)
    assert distance(read(), stir("osem_21.v")) < 1e-4
    assert ("fewer are used (xy, z)" in done.stdout) == (setting == "matrix.symmetry=true")


@full_speed
def test_five_rays_in_a_bin(deck):
    run(deck, "solver.algorithm=mlem", "solver.iterations=20", "matrix.rays=5")
    assert distance(read(), stir("mlem_5ray_20.v")) < 1e-4


def test_attenuation_factors(deck):
    run(deck, "data.multiplicative=", f"data.attenuation={STIR / 'mumap.hv'}",
        "output.corrections=true")
    assert np.allclose(read("multiplicative"), stir("attenuation_factors.s"), rtol=1e-4, atol=0)


@full_speed
def test_twelve_subsets_need_not_divide_the_views(deck):
    assert "OSEM with 12 subsets" in run(deck, "solver.subsets=12", "solver.iterations=2").stdout
    assert len(read("history/image_sum")) == 2 and distance(read(), stir("mlem_20.v")) < 0.1


def timed_header(bins, swapped=False, more=""):
    header = (STIR / "prompts.hs").read_text().replace("prompts.s", "timed.s")
    if swapped:
        header = re.sub(r"\[([23])\]", lambda m: f"[{5 - int(m[1])}]", header)
    Path("timed.hs").write_text(header.replace("number of dimensions := 4", f"""
        number of dimensions := 5
        matrix axis label [5] := timing positions
        !matrix size [5] := {bins}
        TOF mashing factor := 2
        Size of unmashed TOF time bins (ps) := 150
        TOF timing resolution (ps) := 200
        {more}"""))
    return "timed.hs"


@pytest.mark.parametrize("bins, swapped", [(1, False), (1, True), (5, False), (5, True)])
def test_time_of_flight_bins_sum_to_the_plain_projection(bins, swapped):
    run(write_deck(job="pet-simulate", scanner={"like": timed_header(bins, swapped)},
                   phantom={"file": STIR / "phantom.hv"}, simulation={"noise": False},
                   output={"export": ["out.hs"]}))
    segments = np.split(stir("fwd_1ray.s"), np.cumsum(AXIAL)[:-1] * 56 * 55)
    plain = np.concatenate([s.reshape(56, -1, 55).swapaxes(0, int(swapped)).ravel()
                            for s in segments])
    assert distance(read("counts").reshape(bins, -1).sum(axis=0), plain) < 1e-5
    geometry = [line for name in ("out.hs", "timed.hs")
                for line in recko("info", name).stdout.splitlines() if "geometry" in line]
    assert geometry[0] == geometry[1] and ("5 time-of-flight bins" in geometry[0]) == (bins == 5)


@full_speed
def test_time_of_flight_sinograms_reconstruct_in_any_order_of_bins(deck):
    run(deck, "job=pet-simulate", "data.prompts=", f"scanner.like={timed_header(5)}",
        f"phantom.file={STIR / 'phantom.hv'}", "simulation.noise=false", "output.file=timed.h5")
    read("counts", "timed.h5").reshape(5, -1)[[2, 1, 3, 0, 4]].tofile("timed.s")
    timed_header(5, more="TOF bin order := {0, -1, 1, -2, 2}")
    run(deck, "data.prompts=timed.h5", "output.file=first.h5", "matrix.symmetry=false")
    run(deck, "data.prompts=timed.hs")
    assert distance(read(), read(file="first.h5")) < 1e-5
    assert distance(read(), stir("phantom.v")) < 0.15


def test_events_take_their_corrections_from_sinograms(deck):
    """Lines from crystal to crystal differ a little from the sinogram's."""
    d = np.repeat(np.arange(-5, 6), np.array(AXIAL) * 56 * 55)
    view, axial, t = np.concatenate([np.indices((56, n, 55)).reshape(3, -1) for n in AXIAL], axis=1)
    t -= 27
    first = (axial + np.maximum(0, -d)) * 112 + (view + t // 2) % 112
    second = (axial + np.maximum(0, d)) * 112 + (view - (t + 1) // 2 + 56) % 112
    efficiency = np.random.default_rng(1).uniform(0.5, 1.5, 672)
    save("crystals.h5", efficiencies=efficiency)
    run(deck, "data.efficiencies=crystals.h5", "output.corrections=true", "solver.iterations=1")
    assert distance(read("multiplicative"),
                    stir("mult.s") * efficiency[first] * efficiency[second]) < 1e-6
    save_events(second, first, counts=stir("prompts.s"))
    common = ["matrix.model=ray", "matrix.fov_radius_mm=58", "solver.subsets=1",
              "solver.iterations=10", "output.filter_fwhm_mm=8"]
    run(deck, *common, "output.file=bins.h5")
    run(deck, *common, "data.events=events.h5", f"scanner.like={STIR / 'prompts.hs'}")
    assert distance(read(), read(file="bins.h5")) < 0.06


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
    ("stir_headers/Utahscat600k_ca_seg4.hs", 0, "radius 380 mm"),
    ("stir_headers/PET_TOF_Interfile_header_Signa_PETMR.hs", 0, "27 time-of-flight bins of 88.9"),
    ("stir_headers/mMR_sinogram.s.hdr", 0, "354033792 bins (121 segments"),
])
def test_other_headers_are_described_or_refused(name, status, words):
    done = recko("info", DATA / "pet" / name, status=status)
    assert words in done.stdout + done.stderr
