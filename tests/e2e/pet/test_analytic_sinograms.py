"""Sinograms that NumPy makes from formulas, in STIR's geometry, and the images that they give."""
from pathlib import Path

import h5py
import nibabel
import numpy as np
import pytest
import scipy.special
from rings import MM_PER_PS, centroid
from support import distance, read, run, save, write_deck

CRYSTALS, RADIUS, VIEWS, POSITIONS, RINGS, PITCH = 192, 100, 96, 81, 3, 4
BINS, BIN_PS, FWHM_PS = 9, 150, 200

# A line is (s cos(phi) + u sin(phi), s sin(phi) - u cos(phi)), and its first detector has u > 0.
PHI = np.pi * np.arange(VIEWS)[:, None, None] / VIEWS
S = RADIUS * np.sin(np.pi * (np.arange(POSITIONS) - POSITIONS // 2) / CRYSTALS)


def line_integrals(x, y, sigma, peaks):
    """Of a Gaussian with a peak in each ring's plane, as [view][ring][position]."""
    aside = S - x * np.cos(PHI) - y * np.sin(PHI)
    return np.c_[peaks] * np.sqrt(2 * np.pi) * sigma * np.exp(-aside**2 / (2 * sigma**2))


def deck_for(counts, span=1, more="", **sections):
    counts.astype("<f4").tofile("scan.s")
    timing = f"""matrix axis label [5] := timing positions
        matrix size [5] := {BINS}
        TOF mashing factor := 1
        size of unmashed TOF time bins (ps) := {BIN_PS}
        TOF timing resolution (ps) := {FWHM_PS}""" if counts.ndim == 4 else ""
    Path("scan.hs").write_text(f"""!INTERFILE :=
        name of data file := scan.s
        imagedata byte order := LITTLEENDIAN
        applied corrections := {{None}}
        number format := float
        number of bytes per pixel := 4
        number of dimensions := {counts.ndim + 1}
        {timing}
        matrix axis label [4] := segment
        matrix size [4] := 1
        matrix axis label [3] := view
        matrix size [3] := {VIEWS}
        matrix axis label [2] := axial coordinate
        matrix size [2] := {{{counts.shape[-2]}}}
        matrix axis label [1] := tangential coordinate
        matrix size [1] := {POSITIONS}
        minimum ring difference per segment := {{{-(span // 2)}}}
        maximum ring difference per segment := {{{span // 2}}}
        number of rings := {RINGS}
        number of detectors per ring := {CRYSTALS}
        inner ring diameter (cm) := {RADIUS / 5}
        average depth of interaction (cm) := 0
        distance between rings (cm) := {PITCH / 10}
        view offset (degrees) := 0
        {more}
        !END OF INTERFILE :=
        """)
    return write_deck(sections={
        "data": {"prompts": "scan.hs"}, "matrix": {"model": "ray"},
        "image": {"shape": [51, 51, RINGS], "voxel_size_mm": [2, 2, PITCH]}, **sections})


def gaussian(x, y, sigma, peaks):
    """On the result's grid."""
    with h5py.File("result.h5") as f:
        origin, size = f["image"].attrs["origin_mm"], f["image"].attrs["voxel_size_mm"]
        k, j, i = np.indices(f["image"].shape)
    squares = (origin[0] + i * size[0] - x)**2 + (origin[1] + j * size[1] - y)**2
    return np.array(peaks)[k] * np.exp(-squares / (2 * sigma**2))


def test_fbp_gives_two_sources_their_values_and_places():
    sources = [(22, -10, 6, [10, 20, 40]), (-8, 24, 8, [15, 5, 0])]
    run(deck_for(sum(line_integrals(*source) for source in sources),
                 solver={"algorithm": "fbp"}, fbp={"window": "none"}))
    true = sum(gaussian(*source) for source in sources)
    # Interpolating between lines 1.6 mm apart blurs by about 1%.
    assert distance(read(), true) < 0.02
    assert read().sum(axis=(1, 2)) == pytest.approx(true.sum(axis=(1, 2)), rel=0.01)


@pytest.mark.parametrize("symmetry", ["true", "false"])
def test_the_last_time_of_flight_bin_lies_nearest_the_first_detector(symmetry):
    source = x, y, sigma, _ = 22, -10, 4, [10, 10, 10]
    edges = (np.arange(BINS + 1) - BINS / 2)[:, None, None, None] * BIN_PS * MM_PER_PS
    spread = np.hypot(sigma, FWHM_PS * MM_PER_PS / 2.35482)
    along = x * np.sin(PHI) - y * np.cos(PHI)
    shares = np.diff(scipy.special.ndtr((edges - along) / spread), axis=0)
    run(deck_for(shares * line_integrals(*source), solver={"iterations": 4, "subsets": 8}),
        f"matrix.symmetry={symmetry}")
    # With the other sign the counts of a view would lie up to 48 mm from the source.
    assert np.allclose(centroid(), [x, y, 0], atol=0.2)
    assert distance(read(), gaussian(*source)) < 0.05


@pytest.mark.parametrize("pairs, factors", [([1, 2, 1, 2, 1], False), ([1, 2, 1, 2, 1], True),
                                            ([1] * 5, False)])
def test_planes_of_several_ring_pairs_are_no_brighter(pairs, factors):
    deck = deck_for(line_integrals(5, 0, 12, pairs), span=3, matrix={},
                    image={"shape": [51, 51, 5], "voxel_size_mm": [2, 2, PITCH / 2]})
    save("factors.h5", multiplicative=np.ones((VIEWS, 5, POSITIONS)).ravel()
         * np.tile(np.repeat(pairs, POSITIONS), VIEWS))
    run(deck, *(["data.multiplicative=factors.h5"] if factors else []))
    planes = read().sum(axis=(1, 2))
    assert planes[1:4] == pytest.approx([planes[2]] * 3, rel=0.1)


def test_the_corners_of_a_mu_map_attenuate():
    mu = np.zeros((51, 51, RINGS), "f4")
    mu[25, 25], mu[:5, :5] = 0.096, 0.096
    affine = nibabel.affines.from_matvec(np.diag([2, 2, PITCH]), [-50, -50, -PITCH])
    nibabel.Nifti1Image(mu, affine).to_filename("mu.nii")
    deck = deck_for(line_integrals(0, 0, 8, [9] * RINGS), matrix={}, solver={"iterations": 1},
                    data={"prompts": "scan.hs", "attenuation": "mu.nii"},
                    output={"corrections": True})
    for settings, mm in (([], 12), (["data.attenuation_rule=stir"], 2)):
        run(deck, *settings)
        diagonal = read("multiplicative").reshape(VIEWS, RINGS, -1)[3 * VIEWS // 4, 1, 40]
        assert -np.log(diagonal) == pytest.approx(0.0096 * mm * 2**0.5, rel=0.01)


def test_the_header_gives_the_half_life_and_the_patients_position():
    deck = deck_for(line_integrals(22, -10, 6, [10] * RINGS), more="""
        patient orientation := head_in
        patient rotation := supine
        radionuclide halflife (sec) [1] := 100
        image relative start time (sec) [1] := 100
        image duration (sec) [1] := 100""", output={"export": ["image.nii"]})

    def peak():
        image = nibabel.load("image.nii")
        place = np.unravel_index(image.get_fdata().argmax(), image.shape)
        return list(nibabel.affines.apply_affine(image.affine, place)[:2])

    run(deck, "calibration.from_file=false", "image.patient_position=none", "output.file=plain.h5")
    assert peak() == [22, -10]
    run(deck)
    assert peak() == [-22, 10]
    assert distance(read() * 25 / np.log(2), read(file="plain.h5")) < 1e-5
